"""A script that turns the workbook on standard input into JSON lines: a sheet's name, then its rows.

It runs in a process of its own because a few kilobytes can describe billions of cells, or repeat one long
string in each, and the parser aborts its process when memory runs out.
"""

import io
import json
import sys

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

TOO_LARGE = 4


def convert(max_memory: int, max_text: int, max_cells: int) -> int:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        allowed = resource.getrlimit(resource.RLIMIT_AS)[0]
        if not 0 < allowed < max_memory:
            resource.setrlimit(resource.RLIMIT_AS, (max_memory, max_memory))
    # Dates, times and errors such as #N/A become the text that a CSV would hold.
    encode = json.JSONEncoder(ensure_ascii=False, default=lambda cell: str(getattr(cell, "value", cell))).encode
    write = sys.stdout.buffer.write
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.end is None:
            continue
        max_cells -= (sheet.end[0] + 1) * (sheet.end[1] + 1)
        if max_cells < 0:
            return TOO_LARGE
        write(encode(about.name).encode() + b"\n")
        for row in sheet.iter_rows(preserve_errors=True):
            max_text -= write(encode(row).encode() + b"\n")
            if max_text < 0:
                return TOO_LARGE
    return 0


if __name__ == "__main__":
    try:
        sys.exit(convert(*map(int, sys.argv[1:])))
    except (CalamineError, MemoryError) as error:
        sys.exit(TOO_LARGE if isinstance(error, MemoryError) or "limit exceeded" in str(error) else repr(error))
