import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.db import connection
from django.template import RequestContext, Template
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, chisquare

from ranker import api
from ranker.experiments import assignment, fold, hooks, lifecycle, periods, refresh
from ranker.experiments.analysis import Analysis, Verdict
from ranker.models import Experiment, GoalEvent, Participant, RankingSettings, Rule
from ranker.serving.live import live
from ranker.stats.mixture import BINS, bin_of
from ranker.stats.types import DAY
from ranker.tracking.visit import Visit
from tests.experiments.support import add_visitors, banner_on, create, exposures, look, totals
from tests.helpers import Shopper, catch_up, item, make_products, refreshed

pytestmark = pytest.mark.django_db
NAMED = [{"name": "old"}, {"name": "new"}]


@pytest.fixture(autouse=True)
def products(db):
    make_products(60)


def set_shares(experiment, *shares):
    for variant, share in zip(experiment.variants.all(), shares, strict=True):
        variant.share = share
        variant.save()
    lifecycle.edited(experiment)
    catch_up()


def shopper_with(banner):
    return next(shopper for shopper in (Shopper() for _ in range(200)) if banner_on(shopper.open()) == banner)


def test_a_visitor_keeps_their_variant_when_the_split_changes():
    experiment = create()
    regulars = [shopper_with("Grey offer") for _ in range(5)]
    set_shares(experiment, 1, 1_000)
    assert {banner_on(look(shopper)) for shopper in regulars} == {"Grey offer"}
    assert [banner_on(Shopper().open()) for _ in range(10)].count("Green offer") >= 9
    # They count in the period that assigned them, or its split would look broken.
    refreshed()
    assert periods.study_of(experiment).tally.visitors.tolist() == [[5, 0], [0, 0]]


def test_a_visitor_counts_once_and_only_after_seeing_it(shopper):
    experiment = create()
    shopper.open()
    assert totals(experiment) == (0, 0, 0)
    for _ in range(3):
        look(shopper)
        assert totals(experiment) == (1, 0, 0)


def test_assignment_adds_no_sql_to_the_homepage(shopper, django_assert_num_queries):
    create()
    lifecycle.start_holdout()
    catch_up()
    shopper.open()
    live._due = float("inf")
    with django_assert_num_queries(0):
        page = Shopper().open()
    assert len(exposures(page)) == 2
    assert "private" in page.response["Cache-Control"]


def test_100000_ids_are_split_as_planned_and_independently_over_two_experiments_and_the_holdout():
    create(salt=1)
    create("named", NAMED, salt=2)
    Experiment.objects.filter(id=lifecycle.start_holdout().id).update(salt=3)
    catch_up()
    trials = list(live.current(time.time()).plan.experiments.by_salt.values())
    arms = np.array([[trial.draw(f"{number:032x}") for trial in trials] for number in range(100_000)])

    def independence(columns):
        return chi2_contingency(np.bincount(columns @ [4, 2, 1], minlength=8).reshape(2, 2, 2) + 1e-9).pvalue

    assert independence(arms) > 0.001
    assert independence(arms[:, [0, 0, 2]]) < 1e-9
    assert chisquare(np.bincount(arms[:, 2]), [20_000, 80_000]).pvalue > 0.001


def test_without_consent_there_is_the_baseline_the_usual_order_no_cookie_and_no_row():
    create()
    lifecycle.start_holdout(percent=90)
    catch_up()
    refuser = Shopper(**{"sec-gpc": "1"})
    pages = [look(refuser) for _ in range(5)]
    assert {banner_on(page) for page in pages} == {"Grey offer"}
    assert len({tuple(page.skus) for page in pages}) == 5
    assert not refuser.client.cookies
    assert not Participant.objects.exists()


def test_crawlers_and_staff_are_not_counted(admin_user):
    experiment, staff = create(), Shopper()
    staff.client.force_login(admin_user)
    look(staff)
    look(Shopper("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"))
    assert totals(experiment) == (0, 0, 0)


def test_another_visitors_token_or_an_old_one_is_refused(shopper, monkeypatch):
    experiment, other = create(), Shopper()
    other.open()
    (token,) = exposures(shopper.open())
    assert other.send({"exposure": token}).status_code == 403
    assert shopper.send({"exposure": shopper.client.cookies[assignment.COOKIE].value}).status_code == 403
    later = time.time() + 2 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert shopper.send({"exposure": token}).status_code == 410
    assert totals(experiment) == (0, 0, 0)


def test_any_damage_to_the_cookie_leaves_a_fixed_split_as_it_was(rf):
    create("named", NAMED)
    roster, visitor = live.current(time.time()).plan.experiments, "a" * 32

    @given(st.text(max_size=80))
    def check(cookie):
        request = rf.get("/")
        request.COOKIES[assignment.COOKIE] = cookie
        choice = hooks.choose(Visit(request, True, visitor), roster, "named")
        assert choice.name == NAMED[roster.by_key["named"].draw(visitor)]["name"]

    check()


def test_a_full_cookie_forgets_a_finished_experiment_before_a_running_one(shopper, monkeypatch):
    monkeypatch.setattr(assignment, "MAX_REMEMBERED", 2)
    holdout = lifecycle.start_holdout()
    for _ in range(3):
        experiment = create()
        shopper.open()
        lifecycle.end(experiment)
    catch_up()
    assert set(shopper.open().response.wsgi_request.endcap_variants) == {holdout.salt, experiment.salt}


def test_purchases_count_once_net_of_refunds_and_only_after_the_first_sight(shopper, monkeypatch):
    experiment = create()
    shopper.open()
    with monkeypatch.context() as patch:
        earlier = time.time() - 60
        patch.setattr(time, "time", lambda: earlier)
        shopper.buy("P0001", revenue=500)
    look(shopper)
    assert totals(experiment) == (1, 0, 0)
    first, second = shopper.buy("P0001", revenue=30), shopper.buy("P0002", revenue=12.5)
    assert totals(experiment) == (1, 1, 42.5)
    api.record_refund(line_id=first, refund_id="part", amount=10)
    api.record_refund(line_id=second)
    assert totals(experiment) == (1, 1, 20)
    assert periods.study_of(experiment).tally.revenue_squares.sum() == 400
    api.record_refund(line_id=first)
    assert totals(experiment) == (1, 0, 0)


def test_a_report_that_arrives_after_the_order_still_matches(shopper):
    experiment = create()
    (token,) = exposures(shopper.open())
    shopper.buy("P0001")
    assert totals(experiment) == (0, 0, 0)
    shopper.send({"exposure": token})
    assert totals(experiment) == (1, 1, 10)


def test_a_visitors_time_is_the_longest_report_of_their_first_page(shopper):
    experiment = create()
    first, second = (exposures(shopper.open())[0] for _ in range(2))
    steps = [(second, 500, 500), (first, None, np.nan), (first, 0, 0), (first, 32_400, 32_400), (first, 3, 32_400)]
    for token, seconds, expected in [*steps, (second, 900, 32_400)]:
        shopper.send({"exposure": token, "seconds": seconds})
        refreshed()
        times = periods.study_of(experiment, with_times=True).times.sum(axis=(0, 1))
        assert times.tolist() == np.bincount([bin_of(expected)], minlength=BINS + 1).tolist()


def test_a_named_goal_counts_once_however_it_is_spelled_and_a_purchase_does_not(shopper):
    experiment, buyer = create(goal="sign-up"), Shopper()
    look(shopper)
    look(buyer)
    buyer.buy("P0001")
    assert api.record_goal(buyer.id, "something else")
    assert totals(experiment) == (2, 0, 0)
    assert not GoalEvent.objects.exists()
    for name in ("Sign up", "sign_up"):
        assert api.record_goal(shopper.id, name)
        assert totals(experiment) == (2, 1, 0)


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


def test_pausing_takes_the_banner_down_and_resuming_brings_back_the_same_one():
    experiment = create()
    shopper = shopper_with("Green offer")
    look(shopper)
    lifecycle.pause(experiment)
    catch_up()
    assert banner_on(look(Shopper())) is None
    shopper.buy("P0001")
    assert totals(experiment) == (1, 1, 10)
    assert Experiment.objects.get().visitors == 1
    lifecycle.start(experiment)
    set_shares(experiment, 1_000, 1)
    assert banner_on(shopper.open()) == "Green offer"


def test_a_kept_winner_goes_to_everyone_and_later_orders_do_not_change_the_result(shopper):
    experiment = create()
    look(shopper)
    lifecycle.keep(experiment, 1)
    shopper.buy("P0001")
    assert totals(experiment) == (1, 0, 0)
    pages = [Shopper().open() for _ in range(8)]
    assert {(banner_on(page), *exposures(page)) for page in pages} == {("Green offer",)}
    lifecycle.keep(experiment, None)
    catch_up()
    assert banner_on(shopper.open()) is None


def test_steps_that_make_no_sense_are_refused():
    first, second = create(), create(name="Second", start=False)
    with pytest.raises(lifecycle.NotNow, match="already testing the banner"):
        lifecycle.start(second)
    with pytest.raises(lifecycle.NotNow, match="because it is a draft"):
        lifecycle.keep(second, 0)
    lifecycle.end(Experiment.objects.get(id=first.id))
    with pytest.raises(lifecycle.NotNow, match="because it is ended"):
        lifecycle.start(first)
    with pytest.raises(lifecycle.NotNow, match="needs 2 to 20 variants"):
        lifecycle.start(create("named", NAMED[:1], start=False))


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


def test_keeping_a_standard_order_changes_the_setting():
    lifecycle.keep(lifecycle.start_holdout("own"), 0)
    assert RankingSettings.read().order == "own"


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


def test_thompson_allocation_moves_to_the_leader_and_keeps_a_floor():
    experiment = create(allocation="thompson")
    add_visitors(experiment, (500, 10), (500, 50))
    refreshed(time.time() + refresh.MIN_PERIOD_SECONDS + 1)
    assert periods.study_of(experiment).tally.shares == pytest.approx(np.array([[0.5, 0.5], [0.1, 0.9]]))
    assert [banner_on(Shopper().open()) for _ in range(60)].count("Green offer") > 42
    assert Experiment.objects.get().verdict.startswith("“Green” wins")


def test_priors_steer_the_first_split_but_make_no_winner():
    priors = [{"name": name, "prior_percent": percent, "prior_worth": 5_000} for name, percent in (("a", 2), ("b", 6))]
    experiment = create("named", priors, allocation="thompson")
    add_visitors(experiment, (10, 0), (90, 5))
    analysis = Analysis(periods.study_of(experiment))
    assert analysis.study.tally.shares[0] == pytest.approx([0.1, 0.9])
    assert analysis.means == pytest.approx([100 / 5_010, 305 / 5_090])
    assert analysis.verdict is Verdict.TOO_EARLY


def test_a_window_forgets_old_days_and_a_winner_that_has_faded_is_withheld():
    experiment, now = create(window_days=3), time.time()
    add_visitors(experiment, (9_000, 900), (9_000, 300))
    refreshed(now + 2 * DAY)
    add_visitors(experiment, (1_000, 30), (1_000, 60))
    assert Analysis(periods.study_of(experiment, now + 4 * DAY)).winner == 0
    later = Analysis(periods.study_of(experiment, now + 6 * DAY))
    assert later.means == pytest.approx([31 / 1_002, 61 / 1_002])
    assert later.verdict is Verdict.CHANGED


def test_erasing_a_visitor_removes_their_rows_and_keeps_the_totals(shopper):
    experiment = create()
    create("named", NAMED, goal="sign-up")
    look(shopper)
    shopper.buy("P0001")
    api.record_goal(shopper.id, "sign-up")
    api.erase_visitor(shopper.id)
    assert not Participant.objects.exists()
    assert not GoalEvent.objects.exists()
    assert totals(experiment) == (1, 1, 10)


def test_a_visitor_who_returns_after_their_row_is_pruned_keeps_their_variant_and_is_not_counted_again(
    shopper, monkeypatch
):
    experiment = create()
    banner = banner_on(look(shopper))
    shopper.buy("P0001")
    later = time.time() + 32 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert totals(experiment) == (1, 1, 10)
    assert not Participant.objects.exists()
    assert banner_on(look(shopper)) == banner
    assert totals(experiment) == (1, 1, 10)


def test_a_report_for_a_deleted_experiment_is_dropped(shopper):
    create()
    (token,) = exposures(shopper.open())
    lifecycle.delete(Experiment.objects.all())
    assert shopper.send({"exposure": token}).status_code == 200
    assert not Participant.objects.exists()


def test_a_fold_that_dies_half_way_loses_and_doubles_nothing(monkeypatch):
    experiment = create()
    for _ in range(5):
        look(Shopper())
    monkeypatch.setattr(fold, "BATCH", 2)
    with monkeypatch.context() as patch:
        patch.setattr(fold, "execute_rows", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            fold.fold()
    assert totals(experiment) == (5, 0, 0)


@pytest.mark.django_db(transaction=True)
def test_reports_and_refreshes_at_once_count_each_visitor_once():
    experiment = create()

    def visit(_):
        try:
            shopper = Shopper()
            look(shopper, 2)
            refresh.refresh(time.time())
            look(shopper, 9)
            shopper.buy("P0001")
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(visit, range(24)))
    assert totals(experiment) == (24, 24, 240)
