"""What goes wrong. Each fault takes the site and its shoppers, and leaves the mending to the product."""

import shutil
import time
from contextlib import ExitStack

import psycopg
from redis import Redis

from tests.faults.browser import Browser
from tests.faults.site import PATIENCE
from tests.faults.traps import caught
from tests.shop.servers import wait_until

OUTAGE_SECONDS = 4  # several of a web process's checks for a newer ranking
PAGES = 20
SQLITE_PATIENCE = 30  # seconds that the shop's writers wait for a lock


def trap(site, step):
    return caught(site.folder / "traps", step)


def kill_after(site, step):
    with trap(site, step) as pid:
        site.kill(pid)


def assert_homepage_is_served(site):
    """Every request to every server, for the length of an outage, gets a full ranked page."""
    until, orders = time.monotonic() + OUTAGE_SECONDS, []
    while time.monotonic() < until or len(orders) < PAGES:
        for port in site.ports:
            page = Browser([port]).request("/")
            assert (page.status, len(page.skus), bool(page.token)) == (200, 48, True), "The homepage failed"
            assert Browser([port]).healthy(), "A server that serves pages says that it is unhealthy"
            orders.append(tuple(page.skus))
        time.sleep(0.05)
    assert len(set(orders)) == len(orders), "A page was not drawn afresh"


def kill_a_web_process_between_a_beacon_and_its_answer(site, shoppers):
    kill_after(site, "beacon-stored")


def kill_a_web_process_in_mid_checkout(site, shoppers):
    kill_after(site, "sale-written")


def kill_a_web_process_between_an_order_and_its_answer(site, shoppers):
    kill_after(site, "order-committed")


def kill_a_worker_in_mid_fold(site, shoppers):
    kill_after(site, "views-folded")


def kill_a_worker_as_it_publishes(site, shoppers):
    kill_after(site, "snapshot-written")


def kill_both_beats(site, shoppers):
    beats = [pid for pid, command in site.descendants().items() if command.endswith(" beat")]
    assert len(beats) == 2
    site.kill(*beats)


def flush_redis(site, shoppers):
    with Redis.from_url(site.redis.url) as redis:
        redis.flushall()


def stop_redis(site, shoppers):
    site.redis.close()
    try:
        assert_homepage_is_served(site)
        shoppers.wait_for(0, orders=shoppers.ledger["orders", ""] + 2)
    finally:
        site.redis.start()


def delete_the_embedded_broker(site, shoppers):
    shutil.rmtree((site.home / "broker").rename(site.home / "deleted"))
    assert_homepage_is_served(site)


def crash_postgresql_in_mid_checkout(site, shoppers):
    with trap(site, "sale-written"):
        site.postgres.stop()
    try:
        assert_homepage_is_served(site)
        assert [problem["name"] for problem in site.status()["problems"]] == ["database"]
    finally:
        site.postgres.start()


def stall_the_database(site, shoppers):
    """It neither answers nor refuses, as under a long import or migration. Beacons must not take every thread."""
    with shoppers.only_browsing(), site.connect() as database:
        wait_until(lambda: _lock(site, database), PATIENCE)
        started = time.monotonic()
        for port in site.ports:
            # On PostgreSQL, the one request that checks for a newer ranking waits for the database.
            browser, served = Browser([port], timeout=3), 0
            while served < PAGES or time.monotonic() - started < OUTAGE_SECONDS:
                assert time.monotonic() - started < SQLITE_PATIENCE, "The homepage waited for the database"
                served += browser.attempt("/") is not None
                time.sleep(0.1)


def _lock(site, database):
    try:
        database.execute("BEGIN; LOCK ranker_head, ranker_pageview" if site.postgres else "BEGIN IMMEDIATE")
    except psycopg.errors.DeadlockDetected:
        database.execute("ROLLBACK")
        return False
    return True


def corrupt_the_newest_snapshot(site, shoppers):
    """With every refresh held back, so that a process which starts meanwhile has to cope with it."""
    with ExitStack() as held:
        for _ in range(4):  # two workers of two threads
            held.enter_context(trap(site, "refresh-begun"))
        newest = site.newest_snapshot()
        site.sql(f"UPDATE ranker_storedsnapshot SET data = substr(data, 1, 900) WHERE id = {newest}")
        kill_after(site, "beacon-stored")
        site.wait_for_servers()
        assert newest - 1 in served_snapshots(site)
        assert_homepage_is_served(site)
        assert "damaged" in [problem["name"] for problem in site.status()["problems"]]


def corrupt_the_evidence(site, shoppers):
    site.sql("UPDATE ranker_learning SET evidence = substr(evidence, 1, 900)")
    wait_until(lambda: "evidence is damaged" in "".join(site.logs().values()), PATIENCE)


def served_snapshots(site):
    pages = [Browser([port]).attempt("/") for port in site.ports]
    return [page.snapshot if page else -1 for page in pages]


def wait_for_recovery(site):
    """Until every server draws from a snapshot that was begun after now, and both workers and beats are running."""
    # Up to four refreshes may be under way, and each publishes once.
    wanted = site.newest_snapshot() + 5
    wait_until(lambda: min(served_snapshots(site)) >= wanted, PATIENCE)
    wait_until(lambda: sum(" celery " in command for command in site.descendants().values()) == 4, PATIENCE)


EVERYWHERE = [
    kill_a_web_process_between_a_beacon_and_its_answer,
    kill_a_worker_in_mid_fold,
    kill_a_web_process_in_mid_checkout,
    kill_a_worker_as_it_publishes,
    kill_a_web_process_between_an_order_and_its_answer,
    kill_both_beats,
    stall_the_database,
    corrupt_the_newest_snapshot,
    corrupt_the_evidence,
]
ON_POSTGRESQL = [flush_redis, stop_redis, crash_postgresql_in_mid_checkout, *EVERYWHERE]
ON_SQLITE = [delete_the_embedded_broker, *EVERYWHERE]
