"""Finding the header: below any title or comments, under any separator, on any worksheet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ranker.tables.layout import Layout, simplified
from ranker.tables.problems import Problem, TableError, quoted
from ranker.tables.sheets import Cell, Sheet
from ranker.tables.values import text_of

ROWS_SEARCHED = 50
MAX_COLUMNS = 2000


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    layout: Layout
    row: int
    cells: list[Cell]
    positions: dict[str, int]

    @property
    def headings(self) -> list[str]:
        return [text_of(cell) for cell in self.cells]

    @property
    def missing(self) -> list[str]:
        return [field for field in self.layout.required if field not in self.positions]


def find_header(sheets: Sequence[Sheet], layouts: Sequence[Layout]) -> Header:
    """The first row with all the required columns of a layout; the earlier layout wins."""
    found: list[Header] = []
    near: list[Header] = []
    broken: list[TableError] = []
    for sheet in sheets:
        try:
            for header in _candidates(sheet, layouts):
                if not header.missing:
                    found.append(header)
                    break
                near.append(header)
        except TableError as error:  # Quotes look misplaced under the wrong separator.
            broken.append(error)
    if not found:
        raise broken[0] if broken and not any(header.positions for header in near) else _not_found(near)
    if len(found) > 1 and found[0].sheet.name:
        names = " and ".join(quoted(header.sheet.name) for header in found[:3])
        raise TableError(f"The sheets {names} each hold such a table. Keep one, and hide or delete the rest.")
    _check_repeats(found[0])
    return found[0]


def _candidates(sheet: Sheet, layouts: Sequence[Layout]) -> Iterator[Header]:
    for number, cells in enumerate(islice(sheet.rows(), ROWS_SEARCHED), 1):
        if len(cells) > MAX_COLUMNS:
            raise TableError(Problem(f"There are more than {MAX_COLUMNS:,} columns.", number))
        headings = [simplified(text_of(cell)) for cell in cells]
        if any(headings):
            yield from (Header(sheet, layout, number, cells, layout.positions(headings)) for layout in layouts)


def _check_repeats(header: Header) -> None:
    headings = [simplified(heading) for heading in header.headings]
    for position in header.positions.values():
        if headings.count(headings[position]) > 1:
            message = "Two columns have this heading. Rename or delete one."
            raise TableError(Problem(message, header.row, header.headings[position]))


def _not_found(near: list[Header]) -> TableError:
    if not near:
        return TableError("The file is empty.")
    best = max(near, key=lambda header: (bool(header.positions), -len(header.missing), len(header.positions)))
    if not best.positions:
        widest = max(near, key=lambda header: len(header.cells))
        best = [header for header in near if header.cells is widest.cells][-1]
    wanted = " or ".join(quoted(best.layout.columns[field][0]) for field in best.missing)
    seen = ", ".join(quoted(heading) for heading in best.headings[:20] if heading)
    return TableError(f"No column is headed {wanted}. Row {best.row} has {seen}.")
