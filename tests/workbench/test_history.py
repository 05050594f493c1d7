import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ranker.merchandising import priors
from ranker.merchandising.priors import Subject, set_priors
from ranker.models import Change, Prior, RankingSettings, Rule, Total
from tests.helpers import item, make_products, refreshed
from tests.workbench.desk import ADMIN, add_rule, homepage, text


@pytest.fixture(autouse=True)
def products(desk):
    make_products(60)


def undo(desk, change=None):
    return text(desk.post(f"{ADMIN}change/{(change or Change.objects.latest('id')).id}/change/", follow=True))


def rates():
    return dict(Prior.objects.values_list("item", "rate"))


def test_history_names_who_did_what_even_after_their_account_goes(desk, admin_client, merchandiser):
    add_rule(desk, "hide", "P0003", note="Recall")
    merchandiser.delete()
    listed = text(admin_client.get(f"{ADMIN}change/"))
    assert "Added a rule for Product 3 (P0003): Hide, until removed (Recall)" in listed and "mer ·" in listed


def test_adding_changing_and_removing_a_rule_are_each_undone(desk):
    add_rule(desk, "pin", "P0003", slot=1, ends_0="2100-01-01")
    added = Rule.objects.values().get()
    desk.post(f"{ADMIN}rule/{added['id']}/change/", {"kind": "hide", "category": "Coats"})
    desk.post(f"{ADMIN}rule/{added['id']}/delete/")
    adding, changing, removing = Change.objects.order_by("id")
    assert "2100, for Product 3 (P0003) Hide" in text(desk.get(f"{ADMIN}change/{changing.id}/change/"))
    undo(desk, removing)
    assert "P0003" not in homepage()
    undo(desk, changing)
    assert Rule.objects.values().get() == added and homepage()[0] == "P0003"
    undo(desk, adding)
    assert not Rule.objects.exists()


def test_undo_refuses_to_lose_a_later_change_even_to_the_same_value(desk):
    first = set_priors([(Subject(0), (0.001, 100))])
    for rate in (0.002, 0.001):
        set_priors([(Subject(0), (rate, 100))])
        assert "Undo this change" not in text(desk.get(f"{ADMIN}change/{first.id}/change/"))
        assert "changed again since, so nothing was undone" in undo(desk, first)
        assert rates() == {0: rate}


def test_undo_notices_a_change_made_outside_the_admin(desk):
    change = set_priors([(Subject(0), (0.001, 100))])
    Prior.objects.update(rate=0.5)
    assert "nothing was undone" in undo(desk, change)


def test_undoing_a_bulk_change_keeps_what_was_changed_since_and_says_so(desk):
    set_priors([(Subject(0), (0.009, 100))])
    bulk = set_priors([(Subject(place), (0.001, 100)) for place in range(5)])
    set_priors([(Subject(3), (0.003, 100))])
    assert "Undoing puts back only the rest" in text(desk.get(f"{ADMIN}change/{bulk.id}/change/"))
    assert "changed again since: 1 prior" in undo(desk, bulk)
    assert rates() == {0: 0.009, 3: 0.003}


def test_an_undo_happens_once_and_can_itself_be_undone(desk):
    change = set_priors([(Subject(0), (0.001, 100))])
    undo(desk, change)
    assert "already been undone" in undo(desk, change)
    undo(desk)
    assert rates() == {0: 0.001}


SUBJECTS = st.sampled_from([Subject(0), Subject(1), Subject(category="Hats"), Subject(brand="Hats")])
BELIEFS = st.none() | st.tuples(st.floats(1e-9, 0.99), st.floats(1, 1e6))


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(st.lists(st.dictionaries(SUBJECTS, BELIEFS), max_size=4))
def test_undoing_every_change_in_turn_passes_back_through_every_state(steps):
    def state():
        return set(Prior.objects.values_list("item", "category", "brand", "rate", "worth"))

    trail = [(state(), set_priors(step.items())) for step in steps]
    for before, change in reversed(trail):
        if change:
            assert not priors.store.undo(change, None).kept
        assert state() == before


def test_one_switch_falls_back_to_bestsellers_and_undo_brings_ranking_back(desk):
    Total.objects.bulk_create(Total(item=item(f"P{number:04}"), units=number) for number in range(60))
    refreshed()
    assert "Ranking is switched off" in text(
        desk.post(f"{ADMIN}dashboard/switch/", {"order": "bestsellers"}, follow=True)
    )
    assert homepage() == [f"P{number:04}" for number in range(59, 11, -1)]
    assert "On page 2, at place 60." in text(desk.get(f"{ADMIN}item/0/change/"))
    undo(desk)
    assert homepage() != homepage()


def test_an_old_settings_tab_saves_only_what_was_changed_in_it(desk):
    opened = {"order": "ranked", "objective": "sales", "model": "default", "default_rate": 2, "default_worth": 1000}
    desk.post(f"{ADMIN}dashboard/switch/", {"order": "bestsellers"})
    form = opened | {f"initial-{name}": value for name, value in opened.items()}
    desk.post(f"{ADMIN}rankingsettings/", form | {"objective": "margin", "model": "textbook", "window_days": 14})
    saved = RankingSettings.read()
    assert (saved.order, saved.objective, saved.model, saved.window_days) == ("bestsellers", "margin", "textbook", 14)
    assert "No cost is known for 60 products" in text(desk.get(f"{ADMIN}dashboard/"))
