"""The fault run with every fault and little traffic."""

import pytest

from tests.faults import faults
from tests.faults.run import run, serving
from tests.services import Missing, program

pytestmark = pytest.mark.slow


def test_faults_lose_nothing_on_postgresql(tmp_path):
    try:
        program("initdb"), program("redis-server")
    except Missing as error:
        pytest.skip(str(error))
    with serving(tmp_path, postgresql=True) as site:
        assert run(site, faults.ON_POSTGRESQL, page_views=1_000, orders=40) == []


def test_faults_lose_nothing_on_sqlite(tmp_path):
    # The others take the same path through the code on either database.
    particular = [
        faults.delete_the_embedded_broker,
        faults.kill_a_web_process_in_mid_checkout,
        faults.kill_a_worker_in_mid_fold,
        faults.stall_the_database,
    ]
    with serving(tmp_path, postgresql=False) as site:
        assert run(site, particular, page_views=1_000, orders=40) == []


def test_the_run_fails_when_duplicates_are_counted(tmp_path):
    with serving(tmp_path, postgresql=False, servers=1, FAULTS_COUNT_DUPLICATES="1") as site:
        found = run(site, [], page_views=200, orders=30)
    for figure in ("page views:", "views of P", "clicks of P", "orders:", "units of P", "revenue of P"):
        assert any(line.startswith(figure) for line in found), figure
