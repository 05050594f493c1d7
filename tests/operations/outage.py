from contextlib import contextmanager

from django.db import OperationalError, connection

from ranker.serving.live import live


@contextmanager
def database_down():
    def refuse(*_):
        raise OperationalError("the database is down")

    with connection.execute_wrapper(refuse):
        live._due = 0.0
        yield
