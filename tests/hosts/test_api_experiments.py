"""Named variants, banners and goals through the JSON API, with no browser."""

import pytest
from django.db import connection

from ranker.experiments import lifecycle
from ranker.models import GoalEvent
from ranker.serving.live import live
from tests.experiments.support import NAMED, create, set_shares, totals
from tests.helpers import catch_up, forget
from tests.hosts.test_api import FrontEnd, broken

pytestmark = pytest.mark.django_db


def variant(front, **query):
    return front.get("variant", **{"key": "named"} | query).json()


def test_a_variant_follows_the_experiments_life_and_is_never_cached():
    front = FrontEnd()
    assert variant(front) == {"name": "", "exposure": None, "memo": None}
    experiment = create("named", NAMED, start=False)
    assert variant(front) == {"name": "old", "exposure": None, "memo": None}
    assert "private" in front.get("variant", key="named")["Cache-Control"]
    lifecycle.start(experiment)
    catch_up()
    assert {variant(FrontEnd())["name"] for _ in range(30)} == {"old", "new"}
    lifecycle.keep(experiment, 1)
    catch_up()
    assert variant(front) == {"name": "new", "exposure": None, "memo": None}
    assert front.get("variant").json()["error"].startswith("key: ")


def test_one_memo_keeps_a_variant_and_a_banner_with_no_sql_and_no_cookie(django_assert_num_queries):
    experiments, front = (create("named", NAMED), create()), FrontEnd()
    first = variant(front)
    second = front.get("banner", memo=first["memo"]).json()
    for experiment, was_first in zip(experiments, (first["name"] == "old", "Grey" in second["html"]), strict=True):
        set_shares(experiment, *((1, 1_000) if was_first else (1_000, 1)))
    variant(front)
    live._due = float("inf")
    with django_assert_num_queries(0):
        assert variant(front, memo=second["memo"])["name"] == first["name"]
        assert front.get("banner", memo=second["memo"]).json()["banner"] == second["banner"]
    assert not front.client.cookies


@pytest.mark.parametrize("sender", ["browser", "server"])
def test_a_goal_sent_three_times_is_one_conversion(server, sender):
    experiment, front, idle = create("named", NAMED, goal="sign-up"), FrontEnd(), FrontEnd()
    for each in (front, idle):
        assert each.send({"exposure": variant(each)["exposure"]}) == ["stored"]
    for _ in range(3):
        if sender == "browser":
            assert front.send({"goal": "Sign up"}, {"goal": "other"}, {"goal": 7}) == ["stored", "stored", "malformed"]
        else:
            answers = [server("goals", visitor=front.id, name=name).json() for name in ("Sign up", "other")]
            assert answers == [{"stored": True}, {"stored": False}]
    assert set(GoalEvent.objects.values_list("name", flat=True)) == {"sign-up"}
    assert totals(experiment) == (2, 1, 0)


def test_a_banner_comes_as_safe_parts_and_as_html():
    bad = {"text": "<b>Sale</b>", "link": "javascript:alert(1)", "colour": "#ffffff"}
    lifecycle.keep(create(variants=[{"name": "a"}, {"name": "b", **bad}]), 1)
    catch_up()
    answer = FrontEnd().get("banner").json()
    assert answer["banner"] == {"text": "<b>Sale</b>", "link": "", "colour": "#ffffff", "ink": "#000"}
    assert "&lt;b&gt;Sale" in answer["html"] and "javascript" not in answer["html"]


def test_a_visitor_who_gets_no_banner_is_counted_too():
    front = FrontEnd()
    assert front.get("banner").json() == {"html": "", "banner": None, "exposure": None, "memo": None}
    experiment = create(variants=[{"name": "a"}, {"name": "b"}])
    answer = front.get("banner").json()
    assert answer["banner"] is None and answer["exposure"] in answer["html"]
    front.send({"exposure": answer["exposure"]})
    assert totals(experiment) == (1, 0, 0)


def test_without_consent_there_is_the_baseline_and_no_goal():
    create("named", NAMED, goal="sign-up")
    for front in (FrontEnd(**{"sec-gpc": "1"}) for _ in range(8)):
        assert variant(front) == {"name": "old", "exposure": None, "memo": None}
        assert front.send({"goal": "sign-up"}) == ["no_consent"]
    assert not GoalEvent.objects.exists()


def test_a_goal_that_cannot_be_stored_asks_to_be_sent_again(shopper):
    create(goal="sign-up")
    shopper.open()
    with connection.execute_wrapper(broken):
        for _ in ("warm", "cold"):
            assert shopper.send({"goal": "sign-up"}).status_code == 503
            assert FrontEnd().post({"goal": "sign-up"}).status_code == 503
            forget()
