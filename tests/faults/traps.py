"""Stops a real process at a chosen step, so that a fault lands in mid-checkout every time and not by luck.

A trap is a file. The first process to finish the step renames it to hold its own id, and waits until it is removed.
"""

import os
import secrets
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from django.apps import AppConfig

from tests.faults.site import PATIENCE
from tests.shop.servers import wait_until

WEB_STEPS = {
    "beacon-stored": "ranker.tracking.beacon:execute_all",
    "sale-written": "ranker.tracking.sales:store_sale",
    "order-committed": "shop.views.buying:place_order",
}
WORKER_STEPS = {
    "refresh-begun": "ranker.learning.refresh:reconcile_if_due",
    "views-folded": "ranker.learning.fold_views:_mark",
    "snapshot-written": "ranker.models:StoredFigures.save",
}


@contextmanager
def caught(folder, step):
    """Gives the id of the process that is waiting just after the step, and lets it go on at the end."""
    earlier = set(folder.glob(f"{step}.*"))
    (folder / step).touch()
    (sprung,) = wait_until(lambda: set(folder.glob(f"{step}.*")) - earlier, PATIENCE)
    try:
        yield int(sprung.suffix[1:])
    finally:
        sprung.unlink()


class TrapsConfig(AppConfig):
    name = "tests.faults"

    def ready(self):
        folder = Path(os.environ["FAULTS_TRAPS"])
        for step, target in (WORKER_STEPS if "worker" in sys.argv else WEB_STEPS).items():
            _after(target, lambda result, trap=folder / step: _spring(trap) or result)
        if os.environ.get("FAULTS_COUNT_DUPLICATES"):
            # Each report now names a page of its own, and each submission a basket of its own.
            _after("ranker.tracking.beacon:read_slate", lambda slate: slate._replace(page=secrets.randbits(63)))
            _after("shop.basket:Basket.of", lambda basket: type(basket)(basket.owner, entries=basket.entries))


def _after(target, then):
    module, _, path = target.partition(":")
    parent, _, name = path.rpartition(".")
    owner = resolve_name(f"{module}:{parent}")
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **kwargs: then(original(*args, **kwargs)))


def _spring(trap):
    sprung = trap.with_suffix(f".{threading.get_ident()}.{os.getpid()}")
    try:
        trap.rename(sprung)
    except FileNotFoundError:
        return
    while sprung.exists():
        time.sleep(0.02)
