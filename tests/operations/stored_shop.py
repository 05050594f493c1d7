"""A small SQLite shop as a released version stored it, which every later version must open whole.

`python -m tests.operations.stored_shop` writes it anew. Do that only when the migrations themselves start afresh:
made by the code that it is tested against, it proves nothing about an upgrade.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.faults.site import Site

SQL = Path(__file__).with_suffix(".sql")
# What its maker knew: the made-up secrets, a shopper's cookies, and the figures before and after one more refresh.
FACTS = Path(__file__).with_suffix(".json")


def facts():
    return json.loads(FACTS.read_text())


def unpack(home):
    """Makes `home` the folder of that shop, not yet migrated."""
    home.mkdir(parents=True)
    (home / "secret_key").write_text(facts()["secret_key"])
    with closing(sqlite3.connect(home / "endcap.sqlite3")) as database:
        database.executescript(SQL.read_text(encoding="utf-8"))


def tables(database):
    """Each table's rows, as dicts."""
    found = {}
    for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        cursor = database.execute(f"SELECT * FROM {name}")
        found[name] = [dict(zip([column[0] for column in cursor.description], row, strict=True)) for row in cursor]
    return found


def reading(site, name):
    return json.loads(site.python(f"from tests.operations.readings import {name}, show; show({name}())"))


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), ENDCAP_SECRET_KEY="made-up-for-the-stored-shop", ENDCAP_ALLOWED_HOSTS="testserver")
        site.manage("migrate")
        made = site.python("import tests.operations.filling as filling; filling.main()")
        with site.connect() as database:
            if empty := [name for name, rows in tables(database).items() if not rows]:
                raise SystemExit(f"tests/operations/filling.py puts no row in {', '.join(empty)}.")
            dump = "\n".join(database.iterdump()) + "\n"
        refreshed = reading(site, "refreshed")
    SQL.write_text(dump, encoding="utf-8")
    known = json.loads(made) | {"refreshed": refreshed}
    FACTS.write_text("{\n" + ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in known.items()) + "\n}\n")
    print(f"Wrote {SQL.name} ({len(dump):,} bytes) and {FACTS.name}.")


if __name__ == "__main__":
    main()
