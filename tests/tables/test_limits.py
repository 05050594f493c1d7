import pytest

from benchmarks import workbooks
from ranker.tables import MAX_BYTES, Layout, TableError, read_table

LAYOUT = Layout("test", {"sku": ["sku"]}, ["sku"], max_rows=1_000)


def test_a_workbook_that_unpacks_past_the_limit_is_refused_whatever_size_it_declares():
    content = workbooks.inflating(210)
    assert len(content) < 2**20
    for declared in (content, workbooks.understated(content)):
        with pytest.raises(TableError, match="too large"):
            read_table(declared, LAYOUT)


@pytest.mark.parametrize("content", [workbooks.sparse(), workbooks.sparse("K1048576"), workbooks.repeating()], ids=len)
def test_a_small_workbook_that_would_fill_the_memory_is_refused(content):
    with pytest.raises(TableError, match="too large"):
        read_table(content, LAYOUT)


def test_a_workbook_with_broken_contents_is_called_damaged():
    with pytest.raises(TableError, match="damaged"):
        read_table(workbooks.workbook({workbooks.SHEET: [workbooks.OPEN, b"<row><c"]}), LAYOUT)


def test_size_rows_columns_and_line_length_have_stated_limits(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert len(list(read_table(b"sku\n" + b"A\n" * 1_000, LAYOUT))) == 1_000
    for source, message in [
        (tmp_path / "huge.csv", "200 MB"),
        (tmp_path / "absent.csv", "No such file"),
        (b"sku\n" + b"A\n" * 1_001, "1,000 rows"),
        (b"sku" + b",a" * 2_000, "2,000 columns"),
        (b"sku\n" + b"a," * 1_000_001, "2,000,000 characters"),
    ]:
        with pytest.raises(TableError, match=message):
            read_table(source, LAYOUT)


def test_reading_stops_after_a_hundred_problems():
    with pytest.raises(TableError, match="stopped after 100") as raised:
        [row.number("sku") for row in read_table(b"sku\n" + b"A\n" * 500, LAYOUT)]
    assert len(raised.value.problems) == 101
