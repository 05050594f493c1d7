"""Run the web server, a Celery worker and beat as children of one command, and keep them running."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings

# A slow admin page should not hold up shoppers. More threads than this only contend for the interpreter.
WEB_THREADS = 4
TUNING = {
    # Each process would otherwise start a thread for every core, for arrays too small to gain from it.
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would otherwise keep the memory of each old snapshot's arrays, in each thread.
    "MALLOC_MMAP_THRESHOLD_": "524288",
}
STOP_SECONDS = 10
LONGEST_PAUSE_SECONDS = 30
PR_SET_PDEATHSIG = 1


@dataclass
class Child:
    name: str
    arguments: list[str]
    # A job is finished once it exits with 0. Anything else is started again.
    is_job: bool = False
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    due_at: float = 0
    pause: float = 0

    def start(self, environment: dict[str, str]) -> None:
        # In its own session, a child gets one signal from us and none from the terminal.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", *self.arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )
        self.started_at = time.monotonic()

    def clear(self) -> None:
        """Kill what is left of the child and of its own children."""
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def postpone(self) -> None:
        """Wait longer after each quick death, so that a child that cannot start does not spin."""
        died_quickly = time.monotonic() - self.started_at < 10
        self.pause = min(self.pause * 2 + 0.5, LONGEST_PAUSE_SECONDS) if died_quickly else 0
        self.due_at = time.monotonic() + self.pause


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def children(host: str, port: int, workers: int) -> list[Child]:
    web = (
        "granian --interface wsgi --no-ws --log-level warning --respawn-failed-workers --workers-kill-timeout 5 "
        f"--blocking-threads {WEB_THREADS} --workers {workers} --port {port} --host {host} shop.wsgi:application"
    )
    celery = ["celery", "--quiet", "--app", "shop.celery"]
    worker = "worker --pool threads --concurrency 2 --without-gossip --without-mingle --without-heartbeat"
    return [
        Child("web server", web.split()),
        Child("Celery worker", [*celery, *worker.split()]),
        Child("Celery beat", [*celery, "beat"]),
        Child("catalogue sync", ["django", "sync_catalogue", "--verbosity", "0"], is_job=True),
    ]


def free_address(host: str, port: int) -> str:
    """The IP address of `host`. Raises OSError if the port is taken, as Granian would silently share it."""
    family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    with socket.create_server((str(address[0]), port), family=family):
        return str(address[0])


def supervise(
    running: list[Child], overrides: dict[str, str], each_turn: Callable[[], None], warn: Callable[[str], None]
) -> None:
    """Keep the children running until SIGINT, SIGTERM or SIGHUP, then stop them."""
    environment = TUNING | dict(os.environ) | overrides
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(settings.PACKAGE.parent), os.getenv("PYTHONPATH")]))
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup asks for SIGHUP to be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, frame: received.append(number))
    try:
        while not received:
            for child in running:
                _tend(child, environment, warn)
            each_turn()
            time.sleep(0.1)
    finally:
        _stop(running)


def _tend(child: Child, environment: dict[str, str], warn: Callable[[str], None]) -> None:
    if child.process is None:
        if time.monotonic() >= child.due_at:
            child.start(environment)
    elif (code := child.process.poll()) is not None:
        child.clear()
        if child.is_job and code == 0:
            child.due_at = float("inf")
        else:
            child.postpone()
            warn(f"The {child.name} stopped with status {code}. Starting it again in {child.pause:g} s.")


def _stop(running: list[Child]) -> None:
    processes = [child.process for child in running if child.process]
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, deadline - time.monotonic()))
    for child in running:
        child.clear()
