"""What each kind of variant shows: banners, names and orders."""

import pytest
from django.template import RequestContext, Template

from ranker.experiments import assignment, lifecycle, periods
from ranker.models import RankingSettings, Rule
from tests.experiments.support import NAMED, banner_on, create, exposures, look, shopper_with
from tests.helpers import Shopper, catch_up, item, refreshed

pytestmark = pytest.mark.usefixtures("products")


def test_a_template_branches_on_a_name_and_marks_where_it_is_seen(rf):
    template = Template(
        '{% load endcap_experiments %}{% choose_variant "named" as v %}{{ v.name }}|{{ v.marker }}|{% endcap_banner %}'
    )

    def render():
        catch_up()
        return template.render(RequestContext(rf.get("/"))).split("|")

    assert render() == ["", "", ""]
    experiment = create("named", NAMED, start=False)
    assert render() == ["old", "", ""]
    lifecycle.start(experiment)
    assert {render()[0] for _ in range(30)} == {"old", "new"}
    assert render()[1].startswith('<div data-endcap-exposure="')
    lifecycle.keep(experiment, 1)
    create()
    assert render()[:2] == ["new", ""]
    assert "offer" in render()[2]


def test_banner_text_and_links_stay_inert(shopper):
    bad = {"text": "<script>alert(1)</script>", "link": "javascript:alert(1)", "colour": '"><b x'}
    create(variants=[{"name": "a", **bad}, {"name": "b", **bad}])
    page = shopper.open()
    assert banner_on(page) == "&lt;script&gt;alert(1)&lt;/script&gt;"
    assert b"javascript:" not in page.response.content
    assert b"<b x" not in page.response.content


def test_a_variant_without_a_banner_is_counted_too():
    experiment = create(variants=[{"name": "None"}, {"name": "Offer", "text": "Offer"}])
    look(shopper_with(None))
    look(shopper_with("Offer"))
    refreshed()
    assert periods.study_of(experiment).tally.visitors.tolist() == [[1, 1]]


def test_a_preview_link_shows_a_drafts_variant_and_counts_nothing(shopper):
    experiment = create(start=False)
    page = shopper.open("/?" + assignment.preview_query(experiment.salt, 1))
    assert (banner_on(page), exposures(page)) == ("Green offer", [])
    assert banner_on(shopper.open(f"/?{assignment.PREVIEW}=1")) is None


def test_the_holdout_gets_bestsellers_without_hidden_products_and_the_rest_get_the_ranking(shopper):
    shopper.open()
    for sku, units in (("P0050", 9), ("P0040", 5), ("P0030", 3)):
        shopper.buy(sku, units)
    Rule.objects.create(kind="hide", item=item("P0040"))
    lifecycle.start_holdout(percent=50)
    refreshed()
    held = 0
    for visitor in (Shopper() for _ in range(30)):
        first, again = visitor.open().skus, visitor.open().skus
        assert "P0040" not in first
        assert first != again or first[:2] == ["P0050", "P0030"]
        held += first == again
    assert 3 < held < 27


def test_a_manual_order_paginates_and_can_be_kept(shopper):
    manual = {"name": "Mine", "order": "manual", "skus": "P0033\n P0007 \nP0033"}
    experiment = create("ranking", [{"name": "Ranked"}, manual])
    lifecycle.keep(experiment, 1)
    refreshed()
    page = shopper.open()
    assert page.skus[:2] == ["P0033", "P0007"]
    assert len({*page.skus, *shopper.open(page.next).skus}) == 60


def test_the_switch_to_bestsellers_overrules_a_holdout(shopper):
    lifecycle.start_holdout(percent=5)
    RankingSettings(order="bestsellers").save()
    refreshed()
    page = shopper.open()
    assert (page.skus, exposures(page)) == (shopper.open().skus, [])


def test_in_observe_only_mode_a_holdout_rolls_the_ranking_out(settings):
    settings.ENDCAP_OBSERVE_ONLY = True
    lifecycle.start_holdout("own", 50)
    refreshed()
    assert 1 < len({tuple(Shopper().open().skus) for _ in range(30)}) < 30
