"""A throwaway shop of a given size, and one web process serving it as `serve` would."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from shop.processes import TUNING, children
from tests.services import Postgres, free_port, wait_for_port

ROOT = Path(__file__).resolve().parent.parent
JOB = "import django, json; django.setup(); from benchmarks import jobs; print(json.dumps(jobs.{}(*{})))"


class Bench:
    def __init__(self, home: str, database_url: str) -> None:
        self.environment = os.environ | {
            "ENDCAP_HOME": home,
            "DATABASE_URL": database_url,
            "DJANGO_SETTINGS_MODULE": "benchmarks.settings",
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": str(ROOT),
        }
        self.port = free_port()
        self.category = ""

    def start_job(self, name: str, *arguments: int, nice: int = 0) -> subprocess.Popen[bytes]:
        command = ["nice", "-n", str(nice), sys.executable, "-c", JOB.format(name, arguments)]
        return subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE)

    def job(self, name: str, *arguments: int) -> Any:
        return result_of(self.start_job(name, *arguments))

    def serve(self, stack: ExitStack) -> None:
        command = [sys.executable, "-m", *children("127.0.0.1", self.port, workers=1)[0].arguments]
        self.server = subprocess.Popen(command, env=TUNING | self.environment)
        stack.callback(self.server.wait)
        stack.callback(self.server.terminate)
        wait_for_port(self.port)

    def megabytes(self) -> float:
        """The resident size of the server's worker, which is the larger of its children."""
        table = subprocess.check_output(["ps", "-A", "-o", "ppid=,rss="], text=True)
        return (
            max(int(rss) for parent, rss in map(str.split, table.splitlines()) if int(parent) == self.server.pid) / 1024
        )


def result_of(job: subprocess.Popen[bytes]) -> Any:
    output, _ = job.communicate()
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, job.args)
    return json.loads(output)


@contextmanager
def bench_shop(products: int, postgres: bool = False) -> Iterator[Bench]:
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="endcap-bench-"))
        bench = Bench(home, stack.enter_context(Postgres()).url if postgres else "")
        bench.category = bench.job("fill", products)
        bench.serve(stack)
        yield bench
