"""Who gets which variant, and keeps it."""

import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, chisquare

from ranker.experiments import assignment, hooks, lifecycle, periods, refresh
from ranker.experiments.analysis import Analysis, Verdict
from ranker.models import Experiment, Participant
from ranker.serving.live import live
from ranker.tracking.visit import Visit
from tests.experiments.support import NAMED, add_visitors, banner_on, create, exposures, look, set_shares, shopper_with
from tests.helpers import Shopper, catch_up, refreshed

pytestmark = pytest.mark.usefixtures("products")


def test_a_visitor_keeps_their_variant_when_the_split_changes():
    experiment = create()
    regulars = [shopper_with("Grey offer") for _ in range(5)]
    set_shares(experiment, 1, 1_000)
    assert {banner_on(look(shopper)) for shopper in regulars} == {"Grey offer"}
    assert [banner_on(Shopper().open()) for _ in range(10)].count("Green offer") >= 9
    # They count in the period that assigned them, or its split would look broken.
    refreshed()
    assert periods.study_of(experiment).tally.visitors.tolist() == [[5, 0], [0, 0]]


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
