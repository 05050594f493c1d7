"""The one reader and writer of tables (CSV, TSV, XLSX). It needs neither Django nor a database."""

from ranker.tables.layout import Layout
from ranker.tables.problems import Problem, TableError, quoted
from ranker.tables.reader import Row, Table, read_table
from ranker.tables.sheets import MAX_BYTES
from ranker.tables.writer import Rows, csv_bytes, write_csv, xlsx_bytes

__all__ = [
    "MAX_BYTES",
    "Layout",
    "Problem",
    "Row",
    "Rows",
    "Table",
    "TableError",
    "csv_bytes",
    "quoted",
    "read_table",
    "write_csv",
    "xlsx_bytes",
]
