"""A first page as shoppers would get it at a chosen time. It records nothing and sets no cookie."""

import time

from ranker.conf import conf
from ranker.serving.live import State, live
from ranker.serving.plan import Plan, describe
from ranker.serving.rank import ORDERS, Listing, fill, start


def state_at(at: float) -> State:
    """Today's catalogue and estimates under the rules that hold at that time."""
    now = live.current(time.time(), check=True)
    return State(now.head, now.shelf, now.snapshot, Plan(now.plan.id, describe(since=at)), at)


def first_page(state: State, at: float, category: str | None = None) -> list[int]:
    """The item ids of one draw."""
    cursor = start(state, ORDERS.index(state.plan.order), at)
    return fill(state, state.plan, state.edition, Listing(conf().page_size, category), cursor).items
