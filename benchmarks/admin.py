"""Each admin page's time and queries, for a merchandiser in a large simulated shop on a throwaway SQLite database.

Run `python -m benchmarks.admin [PRODUCTS]`.
"""

import subprocess
import sys
import tempfile

from benchmarks.bench_shop import Bench

JOB = "import django; django.setup(); from benchmarks import admin_pages as it; it.prepare({}); it.measure()"


def run(products: int = 100_000) -> None:
    with tempfile.TemporaryDirectory(prefix="endcap-bench-") as home:
        subprocess.run([sys.executable, "-c", JOB.format(products)], env=Bench(home, "").environment, check=True)


if __name__ == "__main__":
    run(*map(int, sys.argv[1:]))
