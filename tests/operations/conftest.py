import itertools

import psycopg
import pytest

from tests.services import Missing, Postgres, Redis

_names = (f"shop{number}" for number in itertools.count())


class Database:
    """A new, empty database on the session's PostgreSQL."""

    def __init__(self, server):
        name = next(_names)
        with psycopg.connect(server.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        self.url = f"{server.url.rpartition('/')[0]}/{name}"


def _running(service):
    try:
        with service() as running:
            yield running
    except Missing as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def postgres_server():
    yield from _running(Postgres)


@pytest.fixture
def new_database(postgres_server):
    return lambda: Database(postgres_server)


@pytest.fixture
def redis():
    yield from _running(Redis)
