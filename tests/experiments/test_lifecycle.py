"""Pausing, ending, keeping a winner and deleting."""

import pytest

from ranker.experiments import lifecycle
from ranker.models import Experiment, Participant, RankingSettings
from tests.experiments.support import NAMED, banner_on, create, exposures, look, set_shares, shopper_with, totals
from tests.helpers import Shopper, catch_up

pytestmark = pytest.mark.usefixtures("products")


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


def test_keeping_a_standard_order_changes_the_setting():
    lifecycle.keep(lifecycle.start_holdout("own"), 0)
    assert RankingSettings.read().order == "own"


def test_a_report_for_a_deleted_experiment_is_dropped(shopper):
    create()
    (token,) = exposures(shopper.open())
    lifecycle.delete(Experiment.objects.all())
    assert shopper.send({"exposure": token}).status_code == 200
    assert not Participant.objects.exists()
