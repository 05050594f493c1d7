"""Keeps beacons from taking every thread of a web process while the database stalls, which would stop its pages."""

import threading
import time

from django.db import OperationalError

WRITERS = 2
PATIENCE = 2.0  # seconds without any write beginning, after which the database counts as stalled


class Turns:
    """`with turn:` waits for as long as other writes keep finishing, and otherwise raises `OperationalError`."""

    def __init__(self) -> None:
        self.free = threading.Semaphore(WRITERS)
        self.began = 0.0

    def __enter__(self) -> None:
        while not self.free.acquire(blocking=False):
            left = self.began + PATIENCE - time.monotonic()
            if left <= 0:
                raise OperationalError("Earlier events are still waiting for the database.")
            if self.free.acquire(timeout=left):
                break
        self.began = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self.free.release()


turn = Turns()
