"""Reads an experiment that ran elsewhere: a table with one row for each visitor."""

import math
import re
import unicodedata
from array import array
from operator import itemgetter
from os import PathLike

import numpy as np
from tqdm import tqdm

from ranker.experiments.analysis import Study
from ranker.stats.ab import accidental
from ranker.stats.ab.tally import MAX_VARIANTS, Tally
from ranker.stats.mixture import in_whole_seconds
from ranker.stats.types import Floats, Ints
from ranker.tables import Layout, Row, Table, TableError, read_table

BASELINE_NAMES = ("control", "baseline", "original", "default", "a", "0")
CLOCK_TIME = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d(?:\.\d+)?)")


def read_study(
    source: bytes | str | PathLike[str],
    variant: str,
    converted: str,
    seconds: str = "",
    baseline: str = "",
    split: str = "",
    progress: bool = False,
) -> Study:
    """`variant`, `converted` and `seconds` are headings. Raises TableError, which says what is wrong and where."""
    columns = {"variant": [variant], "converted": [converted]} | ({"seconds": [seconds]} if seconds else {})
    table = read_table(source, Layout("experiment", columns, required=list(columns)))
    if len(set(table.positions.values())) < len(columns):
        raise TableError("The variant, the outcome and the time must be in different columns.")
    names, groups, times = _read_rows(table, progress)
    if len(names) < 2:
        has = f'only "{names[0]}"' if names else "no rows"
        raise TableError(f'An experiment needs two variants or more, and column "{variant}" has {has}.')

    counts = accidental.count(groups // 2, groups % 2 == 1, times, len(names))
    by_outcome = counts.sum(axis=2).round()
    visitors, conversions = by_outcome.sum(axis=1), by_outcome[:, 1]
    first = _place(baseline, names) if baseline else _usual_baseline(names, conversions / visitors)
    order = sorted(range(len(names)), key=lambda i: (i != first, names[i].casefold()))
    tally = Tally.of(visitors[order], conversions[order], _planned(split, names)[order])
    return Study([names[i] for i in order], tally, counts[order] if seconds else None, in_whole_seconds(times))


def _read_rows(table: Table, progress: bool) -> tuple[list[str], Ints, Floats]:
    """The variants' names and, for each visitor, twice their variant plus their outcome, and their time."""
    names: list[str] = []
    groups, times = array("q"), array("d")
    # A million rows spell their variant and outcome in a handful of ways, so each spelling is read once.
    spelling_of, read = itemgetter(table.positions["variant"], table.positions["converted"]), {}
    timed = "seconds" in table
    for row in tqdm(table, total=table.size, unit=" rows", delay=1, leave=False, disable=None if progress else True):
        spelling = spelling_of(row.cells)
        if spelling not in read:
            name, outcome = row.text("variant", required=True, max_length=100), row.boolean("converted", required=True)
            if not name or outcome is None:
                continue
            read[spelling] = 2 * _admit(name, names, table) + outcome
        groups.append(read[spelling])
        times.append(_seconds(row) if timed else math.nan)
    return names, np.array(groups), np.array(times)


def _admit(name: str, names: list[str], table: Table) -> int:
    """Names that differ only in case, width or a closing full stop are one variant, spelled as it first was."""
    if _plain(name) not in map(_plain, names):
        names.append(name)
    if len(names) > MAX_VARIANTS:
        raise TableError(
            f'Column "{table.heading("variant")}" has more than {MAX_VARIANTS} different values. '
            "Is it the column that names each visitor's variant?"
        )
    return _place(name, names)


def _seconds(row: Row) -> float:
    text = row.text("seconds")
    if ":" in text and (clock := CLOCK_TIME.fullmatch(text)):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
    # Data frames write a missing number as NaN.
    value = None if not text or text.lower() == "nan" else row.number("seconds")
    if value is not None and value < 0:
        row.reject("seconds", "A time cannot be negative. Leave the cell blank if it is unknown.")
    return math.nan if value is None else value


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().removesuffix(".").casefold()


def _place(name: str, names: list[str]) -> int:
    try:
        return [*map(_plain, names)].index(_plain(name))
    except ValueError:
        raise TableError(f'The file has no variant "{name.strip()}". It has: {", ".join(sorted(names))}.') from None


def _usual_baseline(names: list[str], rates: Floats) -> int:
    """One that is named like a control, or else the weakest, so that differences read as gains."""
    folded = [*map(_plain, names)]
    weakest = min(range(len(names)), key=lambda i: (rates[i], folded[i]))
    return next((folded.index(name) for name in BASELINE_NAMES if name in folded), weakest)


def _planned(split: str, names: list[str]) -> Floats:
    if not split.strip():
        return np.ones(len(names))
    example = ", ".join(f"{name}={100 // len(names)}" for name in sorted(names))
    problem = TableError(f"The planned split needs a share above zero for every variant, such as {example}.")
    shares = np.zeros(len(names))
    for part in filter(str.strip, split.split(",")):
        name, _, text = part.rpartition("=")
        try:
            share = float(text.strip().removesuffix("%"))
        except ValueError:
            raise problem from None
        if not name.strip():
            raise problem
        shares[_place(name, names)] = share
    if not ((shares > 1e-6) & (shares < 1e12)).all():
        raise problem
    return shares
