import pytest
from django.test import Client

from ranker.models import ApiKey
from tests.hosts.guides import Reader, build_wheel


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def reader(tmp_path, wheel):
    return Reader(tmp_path, wheel)


@pytest.fixture
def server(db):
    """The shop's own server, with a key."""
    client = Client(enforce_csrf_checks=True, headers={"authorization": f"Bearer {ApiKey(name='Checkout').issue()}"})

    def call(path, **body):
        return client.post(f"/api/{path}", body, content_type="application/json")

    call.client = client
    return call
