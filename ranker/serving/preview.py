"""Pages as shoppers would get them at a chosen time. Nothing is recorded, and no cookie is set."""

import time

from ranker.conf import conf
from ranker.serving.live import State, live
from ranker.serving.plan import Plan, describe
from ranker.serving.rank import ORDERS, Filled, Listing, fill, start


def state_at(at: float) -> State:
    """Today's catalogue and estimates under the rules that hold at that time. Shoppers are never served from it."""
    now = live.current(time.time(), check=True)
    return State(now.head, now.shelf, now.snapshot, Plan(now.plan.id, describe(since=at)), at)


def page_of(state: State, at: float, category: str | None, seed: int, number: int) -> Filled:
    """One page of the seed's draw, which is empty beyond the last."""
    cursor = start(state, ORDERS.index(state.plan.order), at)
    listing = Listing(conf().page_size, category)
    page = fill(state, state.plan, state.edition, listing, cursor._replace(seed=seed))
    for _ in range(number - 1):
        page = fill(state, state.plan, state.edition, listing, page.next) if page.next else Filled([], None)
    return page
