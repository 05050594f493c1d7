"""A throwaway PostgreSQL and Redis on loopback, for CI, the benchmarks and the fault run.

`python -m tests.services COMMAND...` runs a command with DATABASE_URL and CELERY_BROKER_URL pointing at them.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self


class Missing(RuntimeError):
    pass


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port: int, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port), 1).close()
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def program(name: str) -> str:
    # Debian keeps PostgreSQL's own programs off the PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := (str(debian[-1]) if debian else shutil.which(name)):
        return found
    raise Missing(f"{name} is not installed")


class Service:
    def start(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Postgres(Service):
    def __init__(self) -> None:
        program("initdb")
        self.port, password = free_port(), secrets.token_hex(12)
        self.url = f"postgres://endcap:{password}@127.0.0.1:{self.port}/postgres"
        self.folder = Path(tempfile.mkdtemp(prefix="endcap-postgres-"))
        (self.folder / "password").write_text(password)
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.run("initdb", "-U", "endcap", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")

    def run(self, name: str, *arguments: str, check: bool = True) -> None:
        command = [program(name), "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=check, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self.run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self, check: bool = True) -> None:
        """As a crash would: the next start replays the write-ahead log."""
        self.run("pg_ctl", "stop", "-w", "-m", "immediate", check=check)

    def close(self) -> None:
        self.stop(check=False)
        shutil.rmtree(self.folder)


class Redis(Service):
    def __init__(self) -> None:
        self.program, self.port = program("redis-server"), free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self) -> None:
        command = [self.program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        wait_for_port(self.port)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


if __name__ == "__main__":
    with Postgres() as postgres, Redis() as redis:
        urls = {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": redis.url}
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | urls))
