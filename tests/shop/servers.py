"""A real `serve` or `demo`, in a home of its own."""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from tests.services import free_port

CHECKOUT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(CHECKOUT / "manage.py")]


def clean_environment(**extra):
    """As on a new machine: nothing of the test run's database, broker or settings."""
    ours = ("ENDCAP_", "DJANGO_", "DATABASE_URL", "CELERY_", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | extra


def manage(folder, *arguments, **environment):
    options = {"cwd": folder, "env": clean_environment(**environment), "capture_output": True, "text": True}
    return subprocess.run([*MANAGE, *arguments], timeout=120, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gave up waiting"
        time.sleep(0.1)
    return result


def process_table():
    """Each live process's parent and command line."""
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,stat=,args="], text=True)
    rows = (line.split(None, 3) for line in listing.splitlines())
    return {int(pid): (int(parent), command) for pid, parent, state, command in rows if not state.startswith("Z")}


class Server:
    def __init__(self, command, folder, environment):
        self.port = free_port()
        self.process = subprocess.Popen(
            [*command, "--port", str(self.port), "--workers", "1"],
            cwd=folder,
            env=clean_environment(**environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.output = ""
        self._lines = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(None)

    def wait_for(self, text):
        while text not in self.output:
            line = self._lines.get(timeout=180)
            assert line is not None, self.output
            self.output += line

    def get(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
            return response.read().decode()

    def descendants(self):
        table, found = process_table(), {self.process.pid: ""}
        for _ in range(3):
            found |= {pid: command for pid, (parent, command) in table.items() if parent in found}
        return {pid: command for pid, command in found.items() if pid != self.process.pid}

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)


@contextmanager
def running(command, folder, **environment):
    server = Server(command, folder, environment)
    try:
        server.wait_for("Press Ctrl-C")
        yield server
    finally:
        server.stop()
