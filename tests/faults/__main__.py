import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.faults import faults
from tests.faults.run import run, serving
from tests.services import Missing

SCHEDULES = {"postgresql": faults.ON_POSTGRESQL, "sqlite": faults.ON_SQLITE}
# Two beats at the short run's one second would hold SQLite's write lock most of the time on a busy machine.
REFRESH_SECONDS = "5"
say = partial(print, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description="Checks that faults lose nothing.")
    parser.add_argument("--database", choices=SCHEDULES, help="default: both")
    parser.add_argument("--page-views", type=int, default=50_000, help="at least this many (default: 50,000)")
    parser.add_argument("--orders", type=int, default=1_000, help="at least this many (default: 1,000)")
    options = parser.parse_args()
    if min(options.page_views, options.orders) < 1:
        parser.error("--page-views and --orders must be at least 1")
    for database in [options.database] if options.database else SCHEDULES:
        folder = Path(tempfile.mkdtemp(prefix="endcap-faults-"))
        say(f"On {database}. If the run fails, its logs stay in {folder}.")
        try:
            with serving(folder, database == "postgresql", ENDCAP_REFRESH_SECONDS=REFRESH_SECONDS) as site:
                found = run(site, SCHEDULES[database], options.page_views, options.orders, say)
        except Missing as error:
            sys.exit(f"{error}. Install PostgreSQL and Redis, or pass --database sqlite.")
        if found:
            sys.exit("\n".join(found))
        shutil.rmtree(folder)
    say("Every count equals the ledger.")


main()
