"""A table's rows, read cell by cell, with every problem kept by row and column."""

import datetime
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from itertools import islice
from os import PathLike
from typing import TypeVar

from ranker.tables import numbers, values
from ranker.tables.header import Header, find_header
from ranker.tables.layout import Layout
from ranker.tables.problems import MAX_PROBLEMS, Problem, TableError, quoted
from ranker.tables.sheets import MAX_BYTES, Cell, sheets_of

T = TypeVar("T")

ROWS_FOR_HABITS = 100_000
TOTALS = frozenset(
    spelling + colon
    for word in ("total", "totals", "grand total", "sum")
    for spelling in (word, word.upper(), word.title(), word.capitalize())
    for colon in ("", ":")
)
SPREADSHEET_ERRORS = frozenset(("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"))
ROUNDED_BY_EXCEL = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+")
COMMENT = re.compile(r"#(?:[ #-]|$)|```")


def read_table(source: bytes | str | PathLike[str], *layouts: Layout) -> "Table":
    """Open a file, given as its content or its path, in the first of the layouts that fits it."""
    if not isinstance(source, bytes):
        try:
            with open(source, "rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise TableError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return Table(find_header(sheets_of(source), layouts))


class Table:
    """Iterate for the rows that hold data. The loop ends with a TableError if any of them had a problem."""

    def __init__(self, header: Header) -> None:
        self.layout = header.layout
        self.headings = header.headings
        self.positions = header.positions
        self.separator = header.sheet.separator
        self.problems: list[Problem] = []
        self.totals_rows: list[int] = []
        self.currencies: set[str] = set()
        self._header = header
        self._habits: dict[str, numbers.Habits] = {}
        self.size = sum(1 for _ in islice(self._body(), self.layout.max_rows + 1))
        if self.size > self.layout.max_rows:
            raise TableError(f"The file has more than {self.layout.max_rows:,} rows. Split it into several.")

    def __contains__(self, field: str) -> bool:
        return field in self.positions

    def __iter__(self) -> Iterator["Row"]:
        width = len(self.headings)
        first_width = 0
        for number, cells in enumerate(self._body(), self._header.row + 1):
            if not self._is_data(number, cells):
                continue
            first_width = first_width or len(cells)
            if len(cells) > width and (len(cells) != first_width or not _is_blank(cells[width:])):
                advice = f"Put quotation marks around any cell that contains {quoted(self.separator)}."
                self.reject(number, "", f"The row has {len(cells)} cells and the header has {width}. {advice}")
                continue
            if len(cells) < width:
                cells += [""] * (width - len(cells))
            yield Row(self, number, cells)
        self.check()

    @property
    def unused_headings(self) -> list[str]:
        used = set(self.positions.values())
        return [heading for position, heading in enumerate(self.headings) if heading and position not in used]

    def heading(self, field: str) -> str:
        return self.headings[self.positions[field]] if field in self.positions else ""

    def reject(self, row: int, field: str, message: str) -> None:
        column = self.heading(field)
        # What else seems wrong with a bad cell follows from the first problem.
        if column and any((known.row, known.column) == (row, column) for known in self.problems):
            return
        self.problems.append(Problem(message, row, column))
        if len(self.problems) >= MAX_PROBLEMS:
            raise TableError(*self.problems, f"Reading stopped after {MAX_PROBLEMS} problems.")

    def check(self) -> None:
        """Raise the problems so far. Call it after rejecting rows outside the loop."""
        if self.problems:
            raise TableError(*sorted(self.problems, key=lambda problem: problem.row or 0))

    def habits(self, field: str) -> numbers.Habits:
        if field not in self._habits:
            position = self.positions[field]
            cells = (row[position] for row in islice(self._body(), ROWS_FOR_HABITS) if position < len(row))
            texts = (values.digits_of(values.text_of(cell)) for cell in cells if isinstance(cell, str))
            self._habits[field] = numbers.Habits.of(texts, self.separator)
        return self._habits[field]

    def _body(self) -> Iterator[list[Cell]]:
        return islice(self._header.sheet.rows(), self._header.row, None)

    def _is_data(self, number: int, cells: list[Cell]) -> bool:
        if _is_blank(cells) or cells == self._header.cells:
            return False
        first = cells[0]
        if isinstance(first, str) and COMMENT.match(first) and _is_blank(cells[1:]):
            return False
        if not TOTALS.isdisjoint(cells) and (first in TOTALS or first == ""):
            words = [cell for cell in cells if isinstance(cell, str) and any(map(str.isalpha, cell))]
            if len(words) == 1:
                self.totals_rows.append(number)
                return False
        return True


def _is_blank(cells: list[Cell]) -> bool:
    for cell in cells:  # noqa: SIM110 (a generator costs more than the rest of the row)
        if not isinstance(cell, str) or cell.strip():
            return False
    return True


class Row:
    """A blank cell, or a column that the file lacks, gives "" or None. So does a bad cell, which is also reported."""

    __slots__ = ("cells", "index", "table")

    def __init__(self, table: Table, index: int, cells: list[Cell]) -> None:
        self.table = table
        self.index = index
        self.cells = cells

    def reject(self, field: str, message: str) -> None:
        self.table.reject(self.index, field, message)

    def text(self, field: str, *, required: bool = False, max_length: int | None = None) -> str:
        position = self.table.positions.get(field)
        cell = "" if position is None else self.cells[position]
        text = "" if cell == "" else values.text_of(cell)
        if not text and required:
            self.reject(field, "This cell is blank, and needs a value.")
        elif text in SPREADSHEET_ERRORS:
            self.reject(field, f"A formula failed with {text}.")
            return ""
        elif max_length and len(text) > max_length:
            self.reject(field, f"{quoted(text)} has {len(text):,} characters, and the limit is {max_length:,}.")
        return text

    def key(self, field: str, *, required: bool = True, max_length: int | None = None) -> str:
        """An identifier such as a SKU: trimmed, and otherwise exactly as typed."""
        text = self.text(field, required=required, max_length=max_length)
        if ROUNDED_BY_EXCEL.fullmatch(text):
            self.reject(field, f"A spreadsheet has rounded this code to {text}. Format the column as text.")
        elif not text.isprintable():
            self.reject(field, f"{quoted(text)} contains a line break or an invisible character.")
        return text

    def number(self, field: str, *, required: bool = False) -> float | None:
        """A finite number, of either sign."""
        return self._read(field, required, self._number)

    def integer(self, field: str, *, required: bool = False) -> int | None:
        """A whole number, of either sign."""
        return self._read(field, required, self._integer)

    def price(self, field: str, *, required: bool = False) -> Decimal | None:
        """An amount of zero or more, to the cent, with or without its currency."""
        return self._read(field, required, self._price)

    def boolean(self, field: str, *, required: bool = False, words: Mapping[str, bool] | None = None) -> bool | None:
        """Yes or no in its usual spellings, or in further `words` (lower case, without spaces)."""
        return self._read(field, required, lambda _, text: values.boolean_of(text, words or {}))

    def date(self, field: str, *, required: bool = False) -> datetime.date | None:
        return self._read(field, required, lambda _, text: values.date_of(text))

    def _read(self, field: str, required: bool, parse: Callable[[str, str], T]) -> T | None:
        if not required and field not in self.table.positions:
            return None
        text = self.text(field, required=required)
        if not text or (not required and text.lower() in values.BLANKS):
            return None
        try:
            return parse(field, values.digits_of(text))
        except ValueError as error:
            self.reject(field, str(error))
            return None

    def _habits(self, field: str) -> numbers.Habits | None:
        return self.table.habits(field) if isinstance(self.cells[self.table.positions[field]], str) else None

    def _number(self, field: str, text: str) -> float:
        return numbers.number_of(text, lambda: self._habits(field))

    def _integer(self, field: str, text: str) -> int:
        return numbers.integer_of(text, lambda: self._habits(field))

    def _price(self, field: str, text: str) -> Decimal:
        amount, currency = numbers.split_currency(text)
        if currency:
            self.table.currencies.add(currency)
        return numbers.price_of(amount, lambda: self._habits(field))
