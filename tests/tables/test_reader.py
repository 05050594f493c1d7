import datetime
import io
from decimal import Decimal

import pytest
import xlsxwriter

from ranker.tables import Layout, TableError, read_table, xlsx_bytes

LAYOUT = Layout("test", {"sku": ["sku", "code"], "name": ["name"], "price": ["price"]}, ["sku", "price"])
CLEAN = "sku,name,price\n007,Café crème,12.50\nB2,Sofa,1250\n"
WANTED = [("007", "Café crème", Decimal("12.50")), ("B2", "Sofa", Decimal(1250))]


def products(content):
    table = read_table(content.encode() if isinstance(content, str) else content, LAYOUT)
    return [(row.key("sku"), row.text("name"), row.price("price", required=True)) for row in table]


def column(kind, *cells, separator=";"):
    text = f"sku{separator}price\n" + "".join(f'A{separator}"{cell}"\n' for cell in cells)
    return [getattr(row, kind)("price") for row in read_table(text.encode(), LAYOUT)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", ",,\n"),
        "sep=;\nsku;name;price\n007;Café crème;12,50\nB2;Sofa;1.250,00\n",
        "Spring prices, 2025\n\n" + CLEAN + "\n,,\n# end\nTotal,,1262.50\n",
        'Price (EUR), NAME ,Code\n€12.50,Café crème,"=""007"""\nPrice (EUR), NAME ,Code\n"1 250 €",Sofa,B2\xa0\n',
        xlsx_bytes([["Title"], [], [None, "sku", "name", "price"], [None, *WANTED[0]], [None, *WANTED[1]]]),
    ],
    ids=lambda content: repr(content[:30]),
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    assert products(content) == WANTED


@pytest.mark.parametrize("names", [["Müller Kaffeetasse", "Stühle weiß"], ["Men\u2019s tee", "Crêpière à poignée"]])
def test_a_western_file_from_excel_keeps_its_accents(names):
    text = "sku;name;price\n" + "".join(f"A;{name};1\n" for name in names)
    assert [name for _, name, _ in products(text.encode("cp1252"))] == names


@pytest.mark.parametrize(
    ("name", "encoding"), [("Чайник белый", "cp1251"), ("Łóżko dziecięce", "cp1250"), ("白色陶瓷马克杯", "gb18030")]
)
def test_another_code_page_is_refused_and_not_garbled(name, encoding):
    with pytest.raises(TableError, match="CSV UTF-8"):
        products(f"sku,name,price\nA,{name},5\n".encode(encoding))


@pytest.mark.parametrize(
    ("cell", "price"),
    [
        ("12,50", "12.50"),
        ("1,250.5", "1250.50"),
        ("1'250.00", "1250"),
        ("1\u202f250,00", "1250"),
        ("1,25,000.00", "125000"),
        ("352 AED", "352"),
        ("US$ 9.99", "9.99"),
        ("$.99", "0.99"),
        ("Rs.99", "99"),
        ("12,- Kč", "12"),
        ("٣٥٢", "352"),
        ("19.9900", "19.99"),
        ("1.5E+02", "150"),
    ],
)
def test_prices_are_read_in_their_usual_spellings(cell, price):
    assert column("price", cell) == [Decimal(price)]


@pytest.mark.parametrize(
    "cell",
    ["-5", "(5.00)", "$-5", "-$5", "5-10", "2 for 5", "5k", "12%", "NaN", "inf", "1e999", "1.2.3", "1_0", "free"],
)
def test_what_is_not_one_price_is_refused(cell):
    with pytest.raises(TableError, match='Row 2, column "price"'):
        column("price", cell)


@pytest.mark.parametrize("cells", [["1,250"], ["1.250"], ["1,250", "12,50"], ["1,250", "12.50"], ["$1,250", "980"]])
def test_an_ambiguous_price_is_refused_with_its_row(cells):
    with pytest.raises(TableError, match=r"Row 2.*ambiguous.*1250 or 1.25\."):
        column("price", *cells)


def test_the_rest_of_a_column_settles_a_doubtful_mark():
    assert column("price", "1,250", "2,300.50") == [1250, Decimal("2300.50")]
    assert column("number", "1,250", "0,5") == [1.25, 0.5]
    assert column("number", "1,250", "0.5") == [1250, 0.5]
    assert column("number", "1.250", separator=",") == [1.25]
    assert column("integer", "1,250", "2,000", "7") == [1250, 2000, 7]
    assert column("integer", "1.250", "2.000", separator="\t") == [1250, 2000]
    assert column("integer", "5.000", "0.000") == [5, 0]
    for kind, cells in [("integer", ["5.000", "12.000"]), ("number", ["1.000", "200"])]:
        with pytest.raises(TableError, match="ambiguous"):
            column(kind, *cells, separator=",")


def test_a_workbook_s_numbers_are_never_ambiguous():
    (row,) = read_table(xlsx_bytes([["sku", "price"], [8500000001, 1.125]]), LAYOUT)
    assert (row.key("sku"), row.number("price")) == ("8500000001", 1.125)


def test_yes_no_and_dates_are_read_unless_in_doubt():
    assert column("boolean", "TRUE", "no", "1", "") == [True, False, True, None]
    assert set(column("date", "2025-03-04", "2025-03-04 0:00:00", "4 March 2025")) == {datetime.date(2025, 3, 4)}
    assert set(column("date", "31/03/2025", "3/31/2025", "31.03.2025")) == {datetime.date(2025, 3, 31)}
    for kind, cell in [("boolean", "maybe"), ("date", "03/04/2025"), ("date", "March 4"), ("date", "soon")]:
        with pytest.raises(TableError, match=cell):
            column(kind, cell)


def test_every_problem_is_reported_by_the_row_that_a_spreadsheet_shows():
    with pytest.raises(TableError) as raised:
        products('Title\nSKU,name,Price\n,"two\nlines",1\n\n8.5E+11,b,x\nC,#N/A,\n')
    places = [(problem.row, problem.column) for problem in raised.value.problems]
    assert places == [(3, "SKU"), (5, "SKU"), (5, "Price"), (6, "name"), (6, "Price")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("sku,name,amount\nA,b,1\n", 'No column is headed "price". Row 1 has "sku", "name", "amount"'),
        ("sku,price,Price\nA,1,2\n", "Two columns"),
        ("sku,name,price\nA,Mug,12,50\n", "Row 2: The row has 4 cells"),
        ("sku,price,name\nA,1,Mug\nB,12,50,\n", "Row 3: The row has 4 cells"),
        ('sku,price,name\nA,1,"Mug\nB,2,Cup\n', "Row 2: A quotation mark"),
        ('{"sku": "A"}', "JSON"),
        ("<rss></rss>", "XML"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"old Excel file"),
        (b"PK\x03\x04broken", "damaged"),
        (bytes(range(256)) * 4, "not text"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_file_that_cannot_be_read_gets_its_cause_named(content, message):
    with pytest.raises(TableError, match=message):
        products(content)


def test_the_table_is_found_on_any_visible_sheet_but_only_one():
    def workbook(hide):
        stream = io.BytesIO()
        with xlsxwriter.Workbook(stream) as book:
            book.add_worksheet("Notes").write(0, 0, "Read me")
            for name in ("Old", "New"):
                sheet = book.add_worksheet(name)
                sheet.write_row(0, 0, ["sku", "price"])
                sheet.write_row(1, 0, [name, 1])
            if hide:
                book.get_worksheet_by_name("Old").hide()
        return stream.getvalue()

    assert products(workbook(hide=True)) == [("New", "", 1)]
    with pytest.raises(TableError, match='"Old" and "New"'):
        products(workbook(hide=False))


def test_a_cell_is_blamed_once():
    with pytest.raises(TableError) as refusal:
        for row in read_table(b"sku,price\nA,cheap\n", LAYOUT):
            if row.price("price") is None:
                row.reject("price", "It needs a price.")
    assert [problem.message for problem in refusal.value.problems] == ['"cheap" is not a number.']
