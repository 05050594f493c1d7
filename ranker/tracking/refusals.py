"""Why a beacon counted for nothing, and the daily tally of that."""

import logging
import threading
import time
from collections import Counter

from ranker.clock import date_of
from ranker.db import add_counts, savepoint
from ranker.models import LeftOut
from ranker.tracking.turns import turn

log = logging.getLogger(__name__)
Reason = LeftOut.Reason

# Traffic that is merely not counted gets a 200, so that it has no cause to try again.
STATUS = {
    Reason.NO_COOKIE: 403,
    Reason.BAD_TOKEN: 403,
    Reason.EXPIRED: 410,
    Reason.MALFORMED: 400,
    Reason.TOO_FAST: 429,
}
FLUSH_SECONDS = 1.0


class Refused(Exception):
    def __init__(self, reason: LeftOut.Reason, detail: str = "") -> None:
        super().__init__(detail or str(reason.label))
        self.reason = reason
        self.status = STATUS.get(reason, 200)


class Tally:
    """Written at most once a second, so that a flood of bad beacons is not a flood of writes."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.due = 0.0
        self.lock = threading.Lock()

    def add(self, refusal: Refused) -> None:
        with self.lock:
            self.counts[refusal.reason.value] += 1
        self.flush()

    def flush(self) -> None:
        if not self.counts or time.monotonic() < self.due:
            return
        with self.lock:
            counts, self.counts, self.due = self.counts, Counter(), time.monotonic() + FLUSH_SECONDS
        reasons = sorted(counts)  # one locking order for all processes
        keys = {"day": [date_of(time.time()).isoformat()] * len(reasons), "reason": reasons}
        try:
            with turn, savepoint():
                add_counts(LeftOut, keys, {"beacons": [counts[reason] for reason in reasons]})
        except Exception as error:
            log.warning("Could not store the count of refused beacons: %r", error)
            with self.lock:
                self.counts.update(counts)


tally = Tally()
