"""Tracking, folding and refreshing, on PostgreSQL."""

from benchmarks import visits
from benchmarks.bench_shop import Bench, bench_shop
from benchmarks.figures import heading, row
from benchmarks.load import Visit, drive, get
from benchmarks.pages import measure, rates
from tests.services import Missing

PAGE_VIEWS = 100_000


def accept(bench: Bench, count: int) -> float:
    """Seconds for the beacons alone; their pages are fetched first."""
    beacons: list[bytes] = []

    def fetch() -> Visit:
        beacons.append(visits.beacon_for((yield get("/"))))

    def report() -> Visit:
        yield beacons.pop()

    drive(bench.port, fetch, 600, most=count)
    return drive(bench.port, report, 600, most=len(beacons)).seconds


def pairs(bench: Bench, name: str) -> None:
    ours, textbook = rates((bench, visits.page_and_beacon), textbook=(bench, visits.textbook_page_and_beacon))
    row(name, ours, textbook, least=4)


def measure_loop(bench: Bench) -> None:
    heading("The loop: one web process, PostgreSQL, 1,000 products")
    short = bench.job("time_refresh", 1_000)
    bench.job("add_history", 225_000)
    row("Refresh, seconds: 250,000 page views against 25,000", bench.job("time_refresh", 1_000), short, most=1.5)
    accepted = accept(bench, PAGE_VIEWS)
    views, folded = bench.job("time_fold")
    row(f"Folding {views:,} page views, seconds, against accepting", folded, accepted, most=0.1)
    row("Bytes stored for a page view", bench.job("stored_bytes"))
    page = measure(bench, visits.page("/"), 1)
    row("Bytes of a homepage, uncompressed", page.received / len(page.latencies))
    ours, textbook = rates((bench, visits.page("/")), textbook=(bench, visits.page("/textbook")))
    row("Homepages a second", ours, textbook, least=10)
    pairs(bench, "Page plus beacon, pairs a second")
    bench.job("switch_everything_on")
    pairs(bench, "  with rules and two experiments")


def run() -> None:
    try:
        with bench_shop(1_000, postgres=True) as bench:
            measure_loop(bench)
    except Missing as error:
        print(f"\nThe loop was NOT measured, as it needs PostgreSQL: {error}")


if __name__ == "__main__":
    run()
