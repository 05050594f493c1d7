"""Small workbooks that stand for gigabytes."""

import io
import struct
import zipfile

from ranker.tables import xlsx_bytes

SHEET = "xl/worksheets/sheet1.xml"
OPEN = b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
CLOSE = b"</sheetData></worksheet>"


def workbook(parts: dict[str, list[bytes]]) -> bytes:
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(xlsx_bytes([["sku"]]))) as sound,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in sound.namelist():
            if name not in parts:
                archive.writestr(name, sound.read(name))
        for name, chunks in parts.items():
            with archive.open(name, "w") as member:
                for chunk in chunks:
                    member.write(chunk)
    return stream.getvalue()


def inflating(megabytes: int) -> bytes:
    return workbook({SHEET: [OPEN, *[b" " * 2**20] * megabytes, CLOSE]})


def understated(inflating_workbook: bytes) -> bytes:
    """The archive's directory claims that the sheet is small."""
    content = bytearray(inflating_workbook)
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 1000)
    return bytes(content)


def sparse(far_cell: str = "XFD1048576") -> bytes:
    cells = f'<row><c r="A1"><v>1</v></c></row><row><c r="{far_cell}"><v>1</v></c></row>'
    return workbook({SHEET: [OPEN, cells.encode(), CLOSE]})


def repeating() -> bytes:
    """One long text, which each of many cells refers to."""
    rows = b'<row><c t="s"><v>0</v></c></row>' * 100_000
    strings = b"<sst><si><t>" + b"x" * 32_000 + b"</t></si></sst>"
    return workbook({SHEET: [OPEN, rows, CLOSE], "xl/sharedStrings.xml": [strings]})
