"""Tables that a spreadsheet opens as text, and that the reader takes back unchanged."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Protocol

from ranker.tables.numbers import doubtful_mark
from ranker.tables.values import FORMULA_STARTS

Rows = Iterable[Sequence[object]]


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


def write_csv(stream: Writable, rows: Rows) -> None:
    """For programs: no byte-order mark. Floats keep every digit, and None is blank."""
    # Ending rows with "\r\n" is also what makes the csv module quote a cell that contains either.
    csv.writer(stream).writerows([_guarded(cell) for cell in row] for row in rows)


def csv_bytes(rows: Rows) -> bytes:
    """For spreadsheets: without the byte-order mark, Excel garbles accents."""
    stream = io.StringIO(newline="")
    write_csv(stream, rows)
    return stream.getvalue().encode("utf-8-sig")


def xlsx_bytes(rows: Rows) -> bytes:
    """A workbook, in which even a SKU such as 007 stays text. The first row is the header."""
    import xlsxwriter  # Late, so that web processes start without it.

    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"constant_memory": True, "nan_inf_to_errors": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # Never a formula or a link.
        sheet.freeze_panes(1, 0)
        bold = workbook.add_format({"bold": True})
        for index, row in enumerate(rows):
            if index == 0:
                sheet.set_column(0, len(row) - 1, 20)
            sheet.write_row(index, 0, row, None if index else bold)
    return stream.getvalue()


def _guarded(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip("'").startswith(FORMULA_STARTS):
        return "'" + cell
    if isinstance(cell, float) and doubtful_mark(repr(cell)):
        return f"{cell!r}0"  # 1.2340 cannot be taken for a thousand and more.
    return cell
