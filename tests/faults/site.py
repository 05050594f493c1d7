"""One shop's processes and database, seen from outside."""

import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import psycopg

from tests.faults.browser import Browser
from tests.services import free_port
from tests.shop.servers import CHECKOUT, MANAGE, clean_environment, process_table, wait_until

# Waits end as soon as their condition holds, so this matters only to a run that fails.
PATIENCE = 180
STOCK = 1_000_000
OPEN_SHOP = """
from ranker.experiments import lifecycle
from ranker.models import Experiment
from shop.models import Product
from django.core.management import call_command

call_command("migrate", verbosity=0)
Product.objects.bulk_create(
    Product(pk=n, sku=f"P{{n}}", name=f"Product {{n}}", price=n % 90 + 1, category=f"C{{n % 3}}", stock={stock})
    for n in range(1, {products} + 1)
)
banner = Experiment.objects.create(name="Banner", key="banner")
for name in ("Grey", "Green"):
    banner.variants.create(name=name, text=name)
lifecycle.start(banner)
call_command("refresh_ranking", verbosity=0)
"""


class Site:
    """Without `postgres` and `redis`, it runs on the embedded SQLite and folder of messages."""

    def __init__(self, folder, postgres=None, redis=None, **variables):
        self.folder, self.postgres, self.redis = folder, postgres, redis
        self.home = folder / "var"
        self.processes, self.ports = [], []
        self.environment = clean_environment(
            ENDCAP_HOME=str(self.home),
            ENDCAP_REFRESH_SECONDS="1",
            DATABASE_URL=postgres.url if postgres else "",
            CELERY_BROKER_URL=redis.url if redis else "",
            PYTHONPATH=str(CHECKOUT),
            OPENBLAS_NUM_THREADS="1",
        )
        self.environment |= variables

    def __enter__(self):
        return self

    def __exit__(self, *_):
        started = self.descendants()
        for process in self.processes:
            process.kill()
            process.wait()
        for pid in started:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def manage(self, *arguments, check=True):
        options = {"cwd": self.folder, "env": self.environment, "capture_output": True, "text": True}
        done = subprocess.run([*MANAGE, *arguments], timeout=PATIENCE, **options)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def python(self, code):
        return self.manage("shell", "--verbosity", "0", "--command", code)

    def open_shop(self, products):
        """Products P1, P2, ... in categories C0 to C2, a running banner test, and a first snapshot."""
        self.python(OPEN_SHOP.format(products=products, stock=STOCK))

    def status(self):
        return json.loads(self.manage("ranking_status", "--json", check=False))

    def start(self, command):
        with (self.folder / f"process-{len(self.processes)}.log").open("w") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=self.environment, **options))
        return self.processes[-1]

    def new_port(self):
        self.ports.append(free_port())
        return self.ports[-1]

    def wait_for_servers(self):
        for port in self.ports:
            wait_until(lambda port=port: Browser([port]).healthy(), PATIENCE)

    def logs(self):
        return {path.name: path.read_text() for path in sorted(self.folder.glob("process-*.log"))}

    def descendants(self):
        """The command line of each process that this site started, however indirectly."""
        table = process_table()
        found = {process.pid for process in self.processes if process.poll() is None}
        while more := {pid for pid, (parent, _) in table.items() if parent in found} - found:
            found |= more
        return {pid: table[pid][1] for pid in found if pid in table}

    def kill(self, *pids):
        assert set(pids) <= self.descendants().keys()
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def connect(self):
        if self.postgres:
            return closing(psycopg.connect(self.postgres.url, autocommit=True))
        return closing(sqlite3.connect(self.home / "endcap.sqlite3", timeout=PATIENCE, isolation_level=None))

    def sql(self, statement):
        with self.connect() as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def newest_snapshot(self):
        return self.sql("SELECT snapshot FROM ranker_head")[0][0]
