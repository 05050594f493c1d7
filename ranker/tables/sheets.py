"""From a file's bytes to rows of cells, within limits."""

import csv
import io
import json
import logging
import os
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ranker.tables import xlsx_worker
from ranker.tables.problems import Problem, TableError

log = logging.getLogger(__name__)

FAILED = 1  # the exit status after an uncaught exception
MB = 2**20
MAX_BYTES = 200 * MB
MAX_LINE = 2_000_000
MAX_XLSX_UNPACKED = 200 * MB
MAX_XLSX_TEXT = 100 * MB
MAX_XLSX_CELLS = 10_000_000
MAX_XLSX_MEMORY = 600 * MB
MAX_XLSX_SECONDS = 60
SEPARATORS = ",;\t|"
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
# Refused, because a short Western file can pass for one of these, and either guess might garble its names.
DOUBTFUL = ["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5"]

SAVE_AS = 'Save it as an Excel workbook (.xlsx) or as "CSV UTF-8".'
NOT_TEXT = f"This is not text in a known encoding, so its letters cannot be read for certain. {SAVE_AS}"
DAMAGED = f"The workbook is damaged or incomplete. {SAVE_AS}"
TOO_LARGE = (
    f"The workbook is too large: the limits are {MAX_XLSX_UNPACKED // MB} MB unpacked, {MAX_XLSX_TEXT // MB} MB of "
    f"text and {MAX_XLSX_CELLS:,} cells, empty ones included. Delete stray cells far from the table, or save it as CSV."
)
OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (.xls) or a workbook with a password",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "a compressed archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"<?xml": "XML",
    b"<": "XML or a web page",
    b"{": "JSON",
    b"[{": "JSON",
    b"[\n": "JSON",
}

# A workbook's numbers stay numbers, so that their decimal mark is never in doubt.
Cell = str | float

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


@dataclass(frozen=True)
class Sheet:
    """One place where the table may be: a worksheet, or a text file split by one separator."""

    rows: Callable[[], Iterator[list[Cell]]]
    name: str = ""
    separator: str = ""


def sheets_of(data: bytes) -> list[Sheet]:
    if len(data) > MAX_BYTES:
        raise TableError(f"The file is larger than {MAX_BYTES // MB} MB. Split it into several.")
    if data.startswith(b"PK\x03\x04"):
        return _worksheets(data)
    for start, kind in OTHER_FORMATS.items():
        if data.startswith(start):
            raise TableError(f"This is {kind}, which cannot be imported. {SAVE_AS}")
    import chardet  # Late, so that web processes start without it.

    found = chardet.detect(data, include_encodings=ENCODINGS + DOUBTFUL, max_bytes=MAX_BYTES, compat_names=False)
    if (encoding := found["encoding"]) not in ENCODINGS:
        raise TableError(NOT_TEXT)
    return [Sheet(partial(_text_rows, data, encoding, separator), separator=separator) for separator in SEPARATORS]


def _lines(data: bytes, encoding: str) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    while line := stream.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise csv.Error("field larger than field limit")
        yield line


def _text_rows(data: bytes, encoding: str, separator: str) -> Iterator[list[Cell]]:
    done = 0
    try:
        # Strict, or a quote that is never closed would swallow the rows after it.
        for cells in csv.reader(_lines(data, encoding), delimiter=separator, skipinitialspace=True, strict=True):
            done += 1
            yield cells  # type: ignore[misc]
    except UnicodeError:
        raise TableError(NOT_TEXT) from None
    except csv.Error as error:
        if "field limit" in str(error):
            message = f"The row is longer than {MAX_LINE:,} characters, or a quotation mark is never closed."
        else:
            message = 'A quotation mark is misplaced or never closed. Inside a quoted cell, write it twice ("").'
        raise TableError(Problem(message, done + 1)) from None


def _check_archive(data: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise TableError(f"This is an archive or a document, but not an Excel workbook. {SAVE_AS}")
            if sum(member.file_size for member in archive.infolist()) > MAX_XLSX_UNPACKED:
                raise TableError(TOO_LARGE)
            for member in archive.infolist():
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise TableError(DAMAGED)
                # The declared size may be untrue, so read on to the real end.
                left, member.file_size = member.file_size, sys.maxsize
                with archive.open(member) as stream:
                    while chunk := stream.read(MB):
                        left -= len(chunk)
                        if left < 0:
                            raise TableError(TOO_LARGE)
    except TableError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise TableError(DAMAGED) from None


def _worksheets(data: bytes) -> list[Sheet]:
    _check_archive(data)
    limits = (MAX_XLSX_MEMORY, MAX_XLSX_TEXT, MAX_XLSX_CELLS)
    command = [sys.executable, "-P", xlsx_worker.__file__, *map(str, limits)]
    # A web server that embeds Python may have found its packages by other means than the executable would.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        result = subprocess.run(command, input=data, env=environment, capture_output=True, timeout=MAX_XLSX_SECONDS)
    except subprocess.TimeoutExpired:
        raise TableError(TOO_LARGE) from None
    if result.returncode == FAILED:
        log.warning("Could not read a workbook: %s", result.stderr[-1000:].decode(errors="replace"))
        raise TableError(DAMAGED)
    if result.returncode:  # It said so itself, or it was aborted for lack of memory.
        raise TableError(TOO_LARGE)
    lines_by_sheet: dict[str, list[bytes]] = {}
    for line in io.BytesIO(result.stdout):
        if line.startswith(b'"'):
            lines = lines_by_sheet[json.loads(line)] = []
        else:
            lines.append(line)
    return [Sheet(partial(_json_rows, lines), name) for name, lines in lines_by_sheet.items()]


def _json_rows(lines: list[bytes]) -> Iterator[list[Cell]]:
    return map(json.loads, lines)
