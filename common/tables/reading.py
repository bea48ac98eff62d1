"""Reading CSV and XLSX tables, for manifests, features, ratings and rosters."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from common import limits
from common.errors import Refusal
from common.tables.delimited import delimited_rows
from common.tables.workbooks import Sheet, workbook_sheets
from common.text import fold, listed, quoted, tidy, words

HEADER_SEARCH_ROWS = 50

# Column names, alone or each with the other headings that it may go by, best first.
Columns = Sequence[str] | Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    cells: tuple[str, ...]
    width: int  # with the trailing empty cells

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """A sheet's non-empty rows, without their trailing empty cells."""

    name: str
    sheet: str
    rows: tuple[Row, ...]
    uncalculated: Sequence[tuple[int, int]] = ()  # row and column of formulas with no result
    hidden_sheets: Sequence[str] = ()  # of its workbook; they are not read


@dataclass(frozen=True, slots=True)
class Record:
    """A row by column name. An optional column that the file lacks is empty."""

    row: int
    values: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.values[column]


def read_file(path: Path) -> bytes:
    """Read a table's bytes, stopping just past the size that `read_tables` refuses."""
    try:
        with path.open("rb") as file:
            return file.read(limits.MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from error


def read_tables(data: bytes, name: str) -> list[Table]:
    """Read a text file's table or a workbook's sheets. The content decides which, not the name."""
    if len(data) > limits.MAX_TABLE_BYTES:
        raise Refusal(f"{name} is larger than {limits.MAX_TABLE_BYTES // 2**20} MB. Split it.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal(
            f"{name} is an old .xls workbook or has a password. Save it as plain .xlsx or CSV."
        )
    sheets: list[Sheet]
    if data.startswith(b"PK\x03\x04"):
        sheets, hidden = workbook_sheets(data, name)
    else:
        sheets, hidden = [("", delimited_rows(data, name))], []
    tables, cells_read = [], 0
    for title, sheet in sheets:
        rows, uncalculated = [], []
        for number, raw in enumerate(sheet, 1):
            cells_read += len(raw) or 1
            _check_size(name, number, len(raw), cells_read)
            cells = [tidy(cell) if cell else "" for cell in raw]
            if None in raw:
                uncalculated += [(number, at) for at, cell in enumerate(raw) if cell is None]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(number, tuple(cells), len(raw)))
        tables.append(Table(name, title, tuple(rows), uncalculated, hidden))
    if not any(table.rows for table in tables):
        _refuse_uncalculated(tables)
        raise Refusal(f"{name} is empty. {hidden_sheets_message(tables)}".rstrip())
    return [table for table in tables if table.rows]


def read_records(data: bytes, name: str, required: Columns, optional: Columns = ()) -> list[Record]:
    """Return the rows below the first header that has every required column."""
    table, header, columns = find_header(read_tables(data, name), required, optional)
    absent = dict.fromkeys(optional, "")
    return [
        Record(row.number, absent | {key: row.cell(column) for key, column in columns.items()})
        for row in body_rows(table, header, columns.values())
    ]


def find_header(
    tables: Sequence[Table], required: Columns, optional: Columns = ()
) -> tuple[Table, Row, dict[str, int]]:
    """Find the sheet and header row with the wanted columns, and the position of each."""
    wanted = _headings(required) | _headings(optional)
    candidates = [
        (table, row, _positions(row, wanted))
        for table in tables
        for row in table.rows[:HEADER_SEARCH_ROWS]
    ]
    # A title row may hold one of the names, but seldom as many cells as the header.
    table, header, positions = max(
        candidates,
        key=lambda found: (
            sum(key in found[2] for key in required),
            len(found[1].cells) > 1,
        ),
    )
    if missing := [key for key in required if key not in positions]:
        _refuse_uncalculated(tables)
        raise Refusal(
            f"{table.name} has no column {' or '.join(map(quoted, missing))}. "
            f"Row {header.number} has {', '.join(map(quoted, header.cells[:8]))}. "
            f"Head the columns {', '.join(required)}. {hidden_sheets_message(tables)}".rstrip()
        )
    for key, (first, *others) in positions.items():
        if others:
            raise Refusal(
                f"{table.name}, row {header.number}: columns {column_letter(first)} and "
                f"{column_letter(others[0])} both stand for {quoted(key)}. Rename or remove one."
            )
    return table, header, {key: columns[0] for key, columns in positions.items()}


def body_rows(table: Table, header: Row, used: Collection[int] | None = None) -> Iterator[Row]:
    """Yield the rows below the header, less comments, totals and repeats of the header.

    `used` are the columns that will be read, if not all.
    """
    totals = {row.number for row in table.rows if _is_total(row)}
    for number, column in table.uncalculated:
        if number > header.number and number not in totals and (used is None or column in used):
            raise Refusal(uncalculated_message(table, number, column))
    for row in table.rows:
        if row.number <= header.number or row.cells == header.cells:
            continue
        if row.cells[0].startswith("# ") and len(row.cells) < len(header.cells):
            continue
        if row.number in totals:
            continue
        # In a workbook such a cell is a note in the margin; in text the cells may have shifted.
        if len(row.cells) > header.width and not table.sheet:
            raise Refusal(
                f"{table.name}, row {row.number}: {quoted(row.cells[-1])} in column "
                f"{column_letter(len(row.cells) - 1)} has no heading. Give that column one, or "
                "put quotation marks around any cell that contains the separator."
            )
        yield row


def uncalculated_message(table: Table, row: int, column: int) -> str:
    return (
        f"{table.name}, row {row}, column {column_letter(column)}: the result of the formula is "
        "not in the file. Open the workbook in Excel or LibreOffice, save it, and use that copy."
    )


def hidden_sheets_message(tables: Sequence[Table]) -> str:
    """Return a sentence that names the workbook's hidden sheets, or "" if it has none."""
    if not (hidden := tables[0].hidden_sheets if tables else ()):
        return ""
    return f"Hidden sheets are not read: {listed([*map(quoted, hidden)], 10)}. Unhide any you need."


def _refuse_uncalculated(tables: Iterable[Table]) -> None:
    for table in tables:
        if table.uncalculated:
            raise Refusal(uncalculated_message(table, *table.uncalculated[0]))


def _is_total(row: Row) -> bool:
    return fold(row.cells[0]).rstrip(":") in ("total", "totals", "sum")


def column_letter(column: int) -> str:
    """Return a spreadsheet's name for a column: A for 0, AA for 26."""
    before, last = divmod(column, 26)
    return (column_letter(before - 1) if before else "") + chr(ord("A") + last)


def _headings(columns: Columns) -> dict[str, list[str]]:
    synonyms = columns if isinstance(columns, Mapping) else {}
    return {key: [_heading(text) for text in (key, *synonyms.get(key, ()))] for key in columns}


def _heading(text: str) -> str:
    return words(text).replace(" ", "")


def _positions(row: Row, wanted: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for column, cell in enumerate(row.cells):
        found.setdefault(_heading(cell), []).append(column)
    return {
        key: found[heading]
        for key, headings in wanted.items()
        if (heading := next((heading for heading in headings if heading in found), None))
    }


def _check_size(name: str, rows: int, columns: int, cells: int) -> None:
    for count, limit, unit in (
        (rows, limits.MAX_TABLE_ROWS, "rows"),
        (columns, limits.MAX_TABLE_COLUMNS, "columns"),
        (cells, limits.MAX_TABLE_CELLS, "cells"),
    ):
        if count > limit:
            raise Refusal(f"{name} has more than {limit:,} {unit}. Split it.")
