"""The storefront over real HTTP, against the textbook page and across catalogue sizes."""

import itertools
import statistics
from collections.abc import Callable
from urllib.parse import quote

from benchmarks import visits
from benchmarks.bench_shop import Bench, bench_shop, result_of
from benchmarks.figures import heading, row
from benchmarks.load import Result, Visit, drive, get

ROUNDS = 5
SECONDS = 1.0
CHURN_SECONDS = 15
Load = tuple[Bench, Callable[[], Visit]]


def measure(bench: Bench, visit: Callable[[], Visit], seconds: float, at_once: int = 0) -> Result:
    result = drive(bench.port, visit, seconds, at_once=at_once)
    if result.failed:
        print(f"({result.failed:,} visits failed, and are not counted)")
    return result


def rates(*loads: Load, textbook: Load | None = None) -> list[float]:
    """Each one's median over several rounds. They take turns, so a slow spell of the machine hits all alike.

    `textbook` comes last. Threads contend in it, so it also gets one connection, and is credited with the better rate.
    """
    turns = [(*load, 0) for load in loads] + ([(*textbook, 0), (*textbook, 1)] if textbook else [])
    for bench, visit, at_once in turns:
        drive(bench.port, visit, 60, most=16, at_once=at_once)
    rounds = [[measure(bench, visit, SECONDS, at_once).rate for bench, visit, at_once in turns] for _ in range(ROUNDS)]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    return [*medians[:-2], max(medians[-2:])] if textbook else medians


def deep_page(bench: Bench, number: int) -> Callable[[], Visit]:
    links: list[str] = []
    drive(bench.port, lambda: visits.walk(number, links), 60, most=50)
    requests = itertools.cycle(map(get, links))

    def visit() -> Visit:
        yield next(requests)

    return visit


def homepages(small: Bench, large: Bench) -> None:
    home, api = visits.page("/"), visits.page(f"/api/rank?visitor={'a' * 32}")
    loads = (small, home), (small, visits.page("/empty")), (small, api), (large, home)
    ours, empty, headless, at_size, textbook = rates(*loads, textbook=(small, visits.page("/textbook")))
    row("Homepage, 1,000 products, against the textbook page", ours, textbook, least=10)
    row("  against an empty view", ours, empty)
    row("/api/rank, against the homepage", headless, ours, least=1)
    row("Homepage, 100,000 products, against 1,000", at_size, ours, least=0.7)
    row("  against the textbook page", at_size, measure(large, visits.page("/textbook"), 3, at_once=1).rate, least=10)


def other_pages(small: Bench, large: Bench) -> None:
    kinds: dict[str, Callable[[Bench], Callable[[], Visit]]] = {
        "Category page": lambda bench: visits.page(f"/category/{quote(bench.category)}/"),
        "Page 2": lambda bench: deep_page(bench, 2),
        "Page 20": lambda bench: deep_page(bench, 20),
        "/api/rank": lambda bench: visits.page(f"/api/rank?visitor={'a' * 32}"),
        "Product page": lambda bench: visits.page("/products/500/"),
        "Purchase, five requests": lambda bench: visits.purchase,
    }
    for name, kind in kinds.items():
        row(name, *rates((large, kind(large)), (small, kind(small))))


def churn(bench: Bench, name: str) -> None:
    quiet = measure(bench, visits.page("/"), CHURN_SECONDS / 3)
    # These belong on other cores. Here they yield to the web process and the load.
    jobs = [bench.start_job(job, CHURN_SECONDS + 10, nice=19) for job in ("publish", "edit")]
    try:
        drive(bench.port, visits.page("/"), 8, at_once=1)
        busy = measure(bench, visits.page("/"), CHURN_SECONDS)
    finally:
        snapshots, edits = map(result_of, jobs)
    row(f"{name}: {snapshots} snapshots, {3 * edits} edits", busy.milliseconds(99), quiet.milliseconds(99), most=3)
    row("  slowest request", busy.milliseconds(100), quiet.milliseconds(100))


def run() -> None:
    with bench_shop(1_000) as small, bench_shop(100_000) as large:
        heading("Requests a second: one web process, SQLite, default settings")
        homepages(small, large)
        heading("The same with pins, a boost, a burial, a hide, a banner test and a holdout")
        for bench in (small, large):
            bench.job("switch_everything_on")
        homepages(small, large)
        heading("Other pages a second, at 100,000 products against 1,000")
        other_pages(small, large)
        heading("Homepage p99 in milliseconds during changes, against quiet")
        churn(small, "1,000 products")
        churn(large, "100,000 products")
        heading("Megabytes of the web process, after all of the above")
        row("1,000 products", small.megabytes())
        row("100,000 products", large.megabytes(), most=300)


if __name__ == "__main__":
    run()
