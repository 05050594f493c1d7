"""The stored shop survives an upgrade, a backup and restore, and the move to PostgreSQL, by the manual's commands."""

import shutil

import pytest

from tests.faults.site import Site
from tests.operations import manual, stored_shop
from tests.operations.stored_shop import reading

pytestmark = pytest.mark.slow

KNOWN = stored_shop.facts()


@pytest.fixture
def old(tmp_path):
    site = Site(tmp_path, ENDCAP_ALLOWED_HOSTS="testserver")
    stored_shop.unpack(site.home)
    return site


@pytest.fixture
def site(old):
    old.manage("migrate")
    return old


def on_postgresql(site, database):
    return Site(site.folder, database, ENDCAP_ALLOWED_HOSTS="testserver")


def assert_carries_on(site):
    found = reading(site, "carry_on")
    # Sums of floats may differ in their last digit from one machine to another.
    assert found["stored"].pop("evidence") == pytest.approx(KNOWN["stored"]["evidence"])
    assert found["stored"] == {name: value for name, value in KNOWN["stored"].items() if name != "evidence"}
    assert found["refreshed"] == KNOWN["refreshed"]
    assert (found["order_page"], found["api_key"]) == (200, "Checkout server")
    assert found["homepage"][0] == "P0000"
    assert sorted(found["homepage"]) == ["007", *(f"P{number:04}" for number in range(7))]
    assert found["new_product"] == {"item": len(KNOWN["stored"]["alpha"]), "sales": 1}


def test_migrations_keep_every_stored_value(old):
    with old.connect() as database:
        before = stored_shop.tables(database)
    old.manage("migrate")
    with old.connect() as database:
        after = stored_shop.tables(database)
    # Rows and columns may be added. A migration that moves or rewrites one must say here what becomes of it.
    del before["sqlite_sequence"]
    for table, rows in before.items():
        kept = [{column: row[column] for column in rows[0]} for row in after[table]]
        assert [row for row in rows if row not in kept] == [], table
    assert_carries_on(old)


def test_a_sqlite_backup_holds_the_latest_writes_and_replaces_later_ones(site):
    with site.connect() as running:
        running.execute("UPDATE shop_product SET description = 'Only in the write-ahead log'")
        manual.shell(site, manual.block("operations.md", "VACUUM INTO"))
        rows = reading(site, "rows")
        running.execute("DELETE FROM ranker_total")
        # As a crash leaves it.
        shutil.copytree(site.home, site.folder / "crashed")
    shutil.rmtree(site.home)
    (site.folder / "crashed").rename(site.home)
    (site.home / "secret_key").unlink()
    assert (site.home / "endcap.sqlite3-wal").stat().st_size

    manual.shell(site, manual.block("operations.md", "cp -p backup/"))
    assert reading(site, "rows") == rows
    assert_carries_on(site)


def test_a_shop_moves_to_postgresql_and_its_backup_is_restored(site, new_database):
    rows = reading(site, "rows")
    moved = on_postgresql(site, new_database())
    output = manual.shell(moved, manual.block("operations.md", "move_from_sqlite") + 'echo "$ENDCAP_SECRET_KEY"')
    assert reading(moved, "rows") == reading(site, "rows") == rows
    with pytest.raises(AssertionError, match=r"Nothing was moved\. The PostgreSQL database already has rows"):
        moved.manage("move_from_sqlite")

    manual.shell(moved, manual.block("operations.md", "pg_dump"))
    shutil.rmtree(site.home)
    restored = on_postgresql(site, new_database())
    manual.shell(restored, manual.block("operations.md", "pg_restore"))
    assert reading(restored, "rows") == rows
    for each in (moved, restored):
        each.environment["ENDCAP_SECRET_KEY"] = output.splitlines()[-1]
        assert_carries_on(each)


def test_a_move_that_cannot_be_made_says_why_and_copies_nothing(site, new_database):
    moved = on_postgresql(site, new_database())
    (site.folder / "notes.txt").write_text("Not a database. " * 100)
    (site.folder / "empty.sqlite3").touch()
    site.sql("UPDATE shop_order SET phone = printf('%41d', 1) WHERE id = 3")
    for where, arguments, cause in [
        (site, [], "Set DATABASE_URL"),
        (moved, ["missing.sqlite3"], "no SQLite file at missing"),
        (moved, ["notes.txt"], "not a database"),
        (moved, ["empty.sqlite3"], "not a shop of this version"),
        (moved, [], "refuses a row of shop_order: value too long(?s:.*)column phone"),
    ]:
        with pytest.raises(AssertionError, match=rf"^CommandError: Nothing was moved\. .*{cause}"):
            where.manage("move_from_sqlite", *arguments)
    assert moved.sql("SELECT count(*) FROM shop_product") == [(0,)]
    site.sql("UPDATE shop_order SET phone = ''")
    moved.manage("move_from_sqlite")
    assert moved.sql("SELECT count(*) FROM shop_order") == site.sql("SELECT count(*) FROM shop_order")
