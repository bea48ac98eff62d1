import contextlib
import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common import limits
from common.errors import Refusal
from common.tables.reading import read_records, read_tables
from common.tables.writing import csv_lines
from common.text import fold, parse_number
from tests.common.table_files import as_strict, as_text, as_workbook, rewritten, saved

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)
cell = st.from_regex(r'[a-zA-Z0-9]([a-z0-9éüñ ,;"\n]{0,8}[a-z0-9])?', fullmatch=True)
body = st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=6)
HEADER = ("case", "reader", "diagnosis")


def read_table(data, name):
    return read_tables(data, name)[0]


def cells(data):
    return [row.cells for row in read_table(data, "table").rows]


@seeded
@given(
    rows=body,
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from([[], [["Reader study"], []], [["Reader study", "", ""]]]),
)
def test_any_way_of_saving_gives_the_same_records(
    rows, separator, encoding, newline, quoting, above
):
    data = as_text([*above, HEADER, *rows, ["", "", ""]], separator, encoding, newline, quoting)
    records = read_records(data, "table", HEADER)
    assert [tuple(record[key] for key in HEADER) for record in records] == rows
    assert records[0].row == len(above) + 2


@settings(seeded, max_examples=15)
@given(body)
def test_a_workbook_reads_like_text(rows):
    assert cells(as_workbook([HEADER, *rows])) == [HEADER, *rows]


@seeded
@given(
    st.one_of(st.binary(max_size=200), st.text('sep=,;"\r\n\t\\]^1', max_size=30).map(str.encode))
)
def test_any_bytes_give_rows_or_a_refusal(data):
    with contextlib.suppress(Refusal):
        assert all(row[-1] for row in cells(data))


@seeded
@given(st.data())
def test_a_damaged_workbook_is_refused_or_read_as_it_was(data):
    book = bytearray(as_workbook([HEADER, ("a", "b", "c")]))
    book[data.draw(st.integers(4, 4000))] ^= 0x55
    with contextlib.suppress(Refusal):
        assert cells(bytes(book)) == [HEADER, ("a", "b", "c")]


@pytest.mark.parametrize(
    "data",
    [
        b"sep=;\r\ncase;size\r\na;1,5\r\n",
        b'case , size\r "a" , "1,5" \r',
        "case\tsize\n\u200ba\xa0\t1,5".encode(),
        "case;size\n\x1b\x07\x07\x07\x07a;1,5\u200b".encode(),
        b'case;size\n="a";1,5\n\x1a',
    ],
)
def test_leftovers_of_other_programs_are_dropped(data):
    assert cells(data) == [("case", "size"), ("a", "1,5")]


def test_workbook_cells_read_as_they_show():
    book = openpyxl.Workbook()
    book.active.append([12.0, 1.25, True, 7])
    book.active["D1"].number_format = "000"
    assert cells(saved(book)) == [("12", "1.25", "TRUE", "007")]


def test_a_strict_workbook_reads_like_any_other():
    assert cells(as_strict(as_workbook([HEADER, ("a", "b", 1)]))) == [HEADER, ("a", "b", "1")]


@pytest.mark.parametrize("result", ["<v/>", "", "<v>0</v>"])
def test_a_formula_without_its_result_is_refused_only_where_it_is_needed(result):
    book = as_workbook([HEADER, ("a", "b", "=B2"), ("Total", "=COUNTA(B2)")])
    book = rewritten(book, ("<v ?/>|<v></v>", result))
    assert len(read_records(book, "table", HEADER[:2])) == 1
    with pytest.raises(Refusal, match=r"row 2, column C: .* Open the workbook"):
        read_records(book, "table", HEADER)


@pytest.mark.parametrize("result", ["b", ""])
def test_a_formula_reads_as_its_result(result):
    stored = ("><f>B2</f>.*?</c>", f' t="str"><f>B2</f><v>{result}</v></c>')
    book = rewritten(as_workbook([HEADER, ("a", "b", "=B2")]), stored)
    assert read_records(book, "table", HEADER)[0]["diagnosis"] == result


@pytest.mark.parametrize(
    "text",
    [
        'case,dx,note\na,x,"flat\nb,y,\nc,x,about 5"\nd,y,',
        'case,dx,note\r\na,x,"flat, pale\r\nb,y,raised, 5"',
        'case,dx,note\n"a,x,\nb,y,\nc",x,',
        'case;dx;note\na;"x;\nb;y;\nc;x;5"',
        'case, dx, note\na, x, "flat\nb, y, 5"',
        'case,dx,note\na, x, "flat\nb, y, 5"',
        'case,dx,size,note\na,x,1,"flat\nb,y,2\nc,x,3,5"',
        'case\n"a\nb\nc"',
    ],
)
def test_stray_quotation_marks_swallow_no_rows(text):
    with pytest.raises(Refusal, match="row 2: a quotation mark opens a cell that takes in"):
        cells(text.encode())


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text",
    ["Dark cells.\nNo goblets, no crypts, no lumen.", "Size 1,5 mm\n\n- a; b; c\n- d", "a\r\nb"],
)
def test_a_cell_may_have_several_lines(text, separator, column):
    row = ["a", "b", "c"]
    row[column] = text
    assert cells(as_text([HEADER, row], separator))[1][column] == text.replace("\r", "")


def test_records_come_from_the_sheet_that_has_the_columns():
    data = as_workbook([["Notes"]], [["Case ID", "Remark"], ["a", "b"]])
    (record,) = read_records(data, "table", {"case": ["case id"]}, ["subtype"])
    assert record.values == {"case": "a", "subtype": ""}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b'case,reader\na,"open\nb,c\n', "row 2: a cell starts with a quotation mark"),
        (b"case,reader\na,Smith, J\n", "row 2: “J” in column C has no heading"),
        (b"case,Case,reader\na,b,c\n", "columns A and B both stand for “case”"),
        (b"case,colour\na,b\n", "no column “reader”"),
        (b"\xd0\xcf\x11\xe0 old", "old .xls"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01", "not a table"),
    ],
)
def test_refusals_name_the_cause(data, message):
    with pytest.raises(Refusal, match=message):
        read_records(data, "table", ["case", "reader"])


@pytest.mark.parametrize("save", [as_text, as_workbook])
@pytest.mark.parametrize("limit", ["BYTES", "ROWS", "COLUMNS", "CELLS"])
def test_limits(monkeypatch, save, limit):
    monkeypatch.setattr(limits, f"MAX_TABLE_{limit}", 2)
    with pytest.raises(Refusal, match="Split it"):
        read_table(save([HEADER] * 3), "table")


@pytest.mark.parametrize("form", [r"\g<0>", "<c/>", "<c><v>1</v></c>", "<x:c/>", "<c\n/>"])
def test_a_workbooks_cells_are_counted_before_it_is_parsed(monkeypatch, form):
    book = rewritten(as_workbook([HEADER] * 1000), ("<c .*?</c>", form))
    monkeypatch.setattr(limits, "MAX_WORKBOOK_CELLS", 2999)
    monkeypatch.delattr(openpyxl, "load_workbook")
    with pytest.raises(Refusal, match="more than 2,999 cells"):
        read_table(book, "table")


def test_a_workbook_that_unpacks_too_far_is_not_opened(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKBOOK_UNPACKED_BYTES", 2**20)
    file = io.BytesIO(as_workbook([HEADER]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2**21)
    with pytest.raises(Refusal, match="unpacks to more than 1 MB"):
        read_table(file.getvalue(), "table")


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,5", "", 1.5),
        ("0,125", "", 0.125),
        ("1.234", "", 1.234),
        ("1.234", ",", 1234),
        ("1,234", ".", 1234),
        ("1.234,5", "", 1234.5),
        ("1\u202f234,5", "", 1234.5),
        ("−2,5E-3", "", -0.0025),
        (".5", "", 0.5),
    ],
)
def test_numbers(text, mark, number):
    assert parse_number(text, mark) == number


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1,234", "1.2.3", "1_0", "e5", "."])
def test_what_is_not_one_number(text):
    with pytest.raises(ValueError, match=r"number|decimal"):
        parse_number(text)


def test_fold():
    assert fold(" No–Resection\xa0 A ") == "no-resection a"
    assert fold("12.0") == "12" != fold("12.10")


def test_written_cells_are_no_formulas_and_read_back():
    row = ("=1+1", "@x", "-a", "+b", "-0.5")
    text = "".join(csv_lines([row, (-1.5, None, 2)]))
    assert text == "'=1+1,'@x,'-a,'+b,-0.5\r\n-1.5,,2\r\n"
    assert cells(text.encode())[0] == row
