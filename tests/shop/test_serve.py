import os
import re
import signal
import socket
import sqlite3
from contextlib import closing

import pytest

from tests.shop.servers import MANAGE, manage, process_table, running, wait_until

pytestmark = pytest.mark.slow


def query(folder, sql):
    with closing(sqlite3.connect(folder / "var" / "endcap.sqlite3", timeout=30)) as database, database:
        return database.execute(sql).fetchall()


def wait_for_a_refresh(folder):
    before = query(folder, "SELECT max(refreshed_at) FROM ranker_head")
    wait_until(lambda: query(folder, "SELECT max(refreshed_at) FROM ranker_head") != before)


def test_serve_runs_everything_restarts_the_dead_and_leaves_nothing_behind(tmp_path):
    with running([*MANAGE, "serve"], tmp_path, ENDCAP_REFRESH_SECONDS="1") as server:
        assert "Nothing on the shelves" in server.get("/")
        assert all(server.get(f"/static/{name}") for name in ["shop/shop.css", "ranker/track.js", "admin/css/base.css"])
        wait_for_a_refresh(tmp_path)

        first = server.descendants()
        for pid, command in first.items():
            if "granian" in command or "celery" in command:
                os.kill(pid, signal.SIGKILL)
        for name in ["web server", "Celery worker", "Celery beat"]:
            server.wait_for(f"The {name} stopped")
        wait_for_a_refresh(tmp_path)
        wait_until(lambda: answers(server))

        second = server.descendants()
        assert server.stop(signal.SIGINT) == 0
        server.wait_for("Stopped.")
    assert not (first.keys() | second.keys()) & process_table().keys()
    assert "Traceback" not in server.output
    assert len(list((tmp_path / "var/broker/queue").iterdir())) < 5
    assert [path.name for path in tmp_path.iterdir()] == ["var"]
    assert (tmp_path / "var/secret_key").stat().st_mode & 0o077 == 0


def answers(server):
    try:
        return server.get("/")
    except OSError:
        return None


def test_a_taken_port_is_a_clear_error(tmp_path):
    # Granian's own sockets can be shared like this one.
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        result = manage(tmp_path, "serve", "--port", str(taken.getsockname()[1]))
    assert result.returncode == 1
    assert "already in use. Try another --port" in result.stderr


def test_the_demo_restarts_as_it_was_and_refuses_a_real_shop(tmp_path):
    passwords = []
    for stop in [signal.SIGTERM, signal.SIGKILL if os.uname().sysname == "Linux" else signal.SIGTERM]:
        with running([*MANAGE, "demo", "--products", "60"], tmp_path) as server:
            page = server.get("/")
            assert page.count("data-product=") == 48
            assert "simulated" in page
            passwords.append(re.search(r"Password: (\w{16})\n", server.output)[1])
            started = server.descendants().keys()
            server.stop(stop)
        wait_until(lambda started=started: not started & process_table().keys())
    assert passwords[0] == passwords[1]
    assert query(tmp_path, "SELECT count(*) FROM shop_product") == [(60,)]
    assert query(tmp_path, "SELECT count(*) > 0 FROM ranker_total") == [(1,)]

    query(tmp_path, "UPDATE shop_product SET simulated = 0")
    result = manage(tmp_path, "demo", "--port", str(server.port))
    assert result.returncode == 1
    assert "holds a real shop" in result.stderr


def test_the_deployment_check_is_clean_with_production_settings(tmp_path):
    arguments = ["check", "--deploy", "--fail-level", "WARNING"]
    result = manage(tmp_path, *arguments, ENDCAP_HTTPS="1", ENDCAP_ALLOWED_HOSTS="shop.example.com")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "name", ["ENDCAP_HTTPS", "ENDCAP_REFRESH_SECONDS", "ENDCAP_CURRENCY", "ENDCAP_TIME_ZONE", "DATABASE_URL"]
)
def test_a_bad_variable_is_named_without_a_traceback(tmp_path, name):
    result = manage(tmp_path, "serve", **{name: "nonsense"})
    assert result.returncode == 1
    assert name in result.stderr
    assert "Traceback" not in result.stderr


def test_a_new_shop_is_ranked_without_waiting_for_the_first_interval(tmp_path):
    with running([*MANAGE, "serve"], tmp_path, ENDCAP_REFRESH_SECONDS="3600"):
        wait_until(lambda: query(tmp_path, "SELECT count(*) FROM ranker_head WHERE refreshed_at > 0") == [(1,)])
