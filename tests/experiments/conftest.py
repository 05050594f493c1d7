import pytest

from tests.helpers import make_products


@pytest.fixture
def products(db):
    make_products(60)
