"""Time and memory of the file commands, each run as a user would run it, on a new SQLite shop.

Run `python -m benchmarks.importing [PRODUCTS]`.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import workbooks
from ranker.tables import csv_bytes, xlsx_bytes

ROOT = Path(__file__).resolve().parent.parent
# Linux reports a child's peak as at least its parent's size, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys
if cap := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
code = subprocess.run([sys.executable, *sys.argv[2:]], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""
BLURB = "Made from solid oak and finished by hand, with a café-brown oil that brings out the grain. " * 2
Table = Iterator[Sequence[object]]


def plain(products: int, price: int = 10) -> Table:
    yield ["sku", "name", "price", "category", "brand", "stock", "cost", "image", "description"]
    for n in range(products):
        labels = (f"Category {n % 200}", f"Brand {n % 900}")
        yield [f"S{n:07}", f"Oak stool {n}", price + n % 5000 / 100, *labels, n % 40, 4.5, f"/p/{n}.jpg", f"{BLURB}{n}"]


def shopify(products: int) -> Table:
    yield ["Handle", "Title", "Body (HTML)", "Type", "Option1 Value", "Variant Inventory Qty", "Variant Price"]
    for n in range(products):
        yield [f"stool-{n}", f"Oak stool {n}", f"<p><b>{n}</b> {BLURB}</p>", f"Type {n % 200}", "Low", n % 9, "49.00"]
        yield [f"stool-{n}", "", "", "", "High", n % 7, "59.00"]


def priors(products: int) -> Table:
    yield ["sku", "sales per 1000 views", "worth views"]
    yield from ([f"S{n:07}", 1 + n % 90 / 10, 200] for n in range(products))


def history(products: int) -> Table:
    yield ["sku", "views", "sales"]
    yield from ([f"S{n:07}", 50 + n % 3000, n % 11] for n in range(products))


def command(home: Path, *arguments: object, cap: int = 0) -> tuple[str, float, float, float]:
    """What it wrote to standard error if it failed; then seconds, CPU seconds and peak megabytes."""
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    environment |= {"ENDCAP_HOME": str(home), "DJANGO_SETTINGS_MODULE": "shop.settings", "OPENBLAS_NUM_THREADS": "1"}
    started = time.perf_counter()
    line = [sys.executable, "-c", MEASURE, *map(str, (cap, ROOT / "manage.py", *arguments))]
    result = subprocess.run(line, env=environment, capture_output=True, text=True, check=True)
    code, cpu, megabytes = map(float, result.stdout.split())
    return (result.stderr or "failed") if code else "", time.perf_counter() - started, cpu, megabytes


def run(products: int = 100_000) -> bool:
    """Prints each figure beside its target. Returns whether all were met."""
    met = True
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table")

        def measure(label: str, shop: str, name: str, content: bytes = b"", *, refused: bool = False) -> None:
            nonlocal met
            home = Path(folder, shop)
            if not home.exists():
                command(home, "migrate")
            file.write_bytes(content)
            error, seconds, cpu, megabytes = command(home, name, *[file] * bool(content), cap=2**30 * refused)
            if ("too large" not in error) if refused else error:
                raise RuntimeError(f"{label}: {error or 'it was not refused'}")
            if refused:  # An upload meets a process that is already running.
                _, start_up, start_up_cpu, _ = command(home, name, Path(folder, "absent"))
                seconds, cpu = max(seconds - start_up, 0), max(cpu - start_up_cpu, 0)
            most_seconds, most_megabytes = (2, 1024) if refused else (30, 500)
            passed = seconds < most_seconds and megabytes < most_megabytes
            met &= passed
            target = f"target {most_seconds} s, {most_megabytes} MB: {'met' if passed else 'MISSED'}"
            print(f"{label:<44}{seconds:6.1f} s ({cpu:4.1f} CPU){megabytes:6.0f} MB   {target}", flush=True)

        print(f"Files of {products:,} products, start-up and the ranker's copy included")
        measure("Plain CSV, a tenth of the size", "tenth", "import_products", csv_bytes(plain(products // 10)))
        measure("Plain CSV", "plain", "import_products", csv_bytes(plain(products)))
        measure("The same again", "plain", "import_products", csv_bytes(plain(products)))
        measure("Every price changed", "plain", "import_products", csv_bytes(plain(products, price=11)))
        measure("Plain XLSX", "excel", "import_products", xlsx_bytes(plain(products)))
        measure("Shopify, two variants each", "shopify", "import_products", csv_bytes(shopify(products)))
        measure("Priors", "plain", "import_priors", csv_bytes(priors(products)))
        measure("History", "plain", "import_history", csv_bytes(history(products)))
        measure("Export of the ranking", "plain", "export_ranking")
        print("Small workbooks that must be refused, under a 1 GB cap, less start-up")
        inflating = workbooks.inflating(1_500)
        for label, content in {
            "Unpacks to 1.5 GB": inflating,
            "The same, declaring 1 kB": workbooks.understated(inflating),
            "Two cells, 17 billion apart": workbooks.sparse(),
            "Two cells, 80 million apart": workbooks.sparse("BZ1048576"),
            "One text repeated to 3 GB": workbooks.repeating(),
        }.items():
            measure(label, "tenth", "import_products", content, refused=True)
    return met


if __name__ == "__main__":
    sys.exit(not run(*map(int, sys.argv[1:])))
