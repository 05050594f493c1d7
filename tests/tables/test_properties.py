import contextlib
import csv
import io
import math
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from ranker.tables import Layout, TableError, csv_bytes, read_table, xlsx_bytes
from ranker.tables.values import BLANKS

LAYOUT = Layout("test", {"sku": ["sku"], "value": ["value"]}, ["sku", "value"])
quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)
ALPHABET = "abé漢Z019 ,;|\t\n\"'=+-@"
texts = st.text(ALPHABET, max_size=12).map(str.strip)


@quick
@given(st.lists(texts, min_size=1, max_size=5))
def test_exported_text_is_never_a_formula_and_comes_back_unchanged(cells):
    content = csv_bytes([["sku", "value"], *(["A", cell] for cell in cells)])
    assert content.startswith(b"\xef\xbb\xbf")
    written = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert not any(row[1].startswith(("=", "+", "-", "@")) for row in written)
    assert [row.text("value") for row in read_table(content, LAYOUT)] == cells


def test_an_exported_workbook_keeps_text_as_text():
    cells = ["007", "=1+1", "{=1+1}", "https://example.com/", "1E5", "-3", "é"]
    content = xlsx_bytes([["sku", "value"], *(["A", cell] for cell in cells)])
    assert [row.cells[1] for row in read_table(content, LAYOUT)] == cells


@quick
@given(st.floats(-1e14, 1e14) | st.integers(0, 10**6).map(lambda number: number / 1000))
def test_an_exported_number_comes_back_exactly(number):
    (row,) = read_table(csv_bytes([["sku", "value"], ["A", number]]), LAYOUT)
    assert row.number("value") == number


@quick
@given(
    st.integers(0, 10**11),
    st.sampled_from([",.", ".,", " ,", "\xa0,", "'.", "_.", "_,"]),
    st.sampled_from(["{}", "${}", "{} €", "{} AED", "CHF {}"]),
    st.sampled_from(",;\t|"),
)
def test_a_price_reads_the_same_in_every_country_s_spelling(cents, marks, pattern, separator):
    price = Decimal(cents) / 100
    spelled = f"{price:,.2f}".translate(str.maketrans(",.", marks)).replace("_", "")
    (row,) = read_table(f'sku{separator}value\nA{separator}"{pattern.format(spelled)}"\n'.encode(), LAYOUT)
    assert row.price("value") == price


@quick
@given(st.text("0123456789.,-+eE $€'٣²%/:TZ", max_size=24) | st.text(max_size=12))
def test_any_cell_gives_a_sound_value_or_a_problem(cell):
    with contextlib.suppress(TableError):
        for row in read_table(csv_bytes([["sku", "value"], ["A", cell]]), LAYOUT):
            assert math.isfinite(row.number("value") or 0)
            assert (row.price("value") or 0) >= 0
            assert isinstance(row.integer("value") or 0, int)
            row.boolean("value"), row.date("value"), row.key("value")
            assert row.table.problems or row.text("value").lower() in BLANKS


@quick
@given(st.sampled_from([b"", b"sku,value\n", b"PK\x03\x04", b"\xff\xfe"]), st.binary(max_size=200))
def test_any_bytes_give_rows_or_a_table_error(start, rest):
    with contextlib.suppress(TableError):
        assert all("\0" not in row.text("value") for row in read_table(start + rest, LAYOUT))


@settings(quick, max_examples=40)
@given(st.integers(0, 4_500), st.binary(min_size=1, max_size=4))
def test_a_damaged_workbook_gives_the_right_rows_or_a_table_error(place, damage):
    content = bytearray(xlsx_bytes([["sku", "value"], ["A", 1]]))
    content[-place - len(damage) - 1 : -place - 1] = damage
    with contextlib.suppress(TableError):
        assert [row.text("value") for row in read_table(bytes(content), LAYOUT)] == ["1"]
