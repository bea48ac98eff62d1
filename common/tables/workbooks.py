"""Rows of the sheets of an Excel workbook, as the text that their cells show."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from common import limits
from common.errors import Refusal


def workbook_sheets(data: bytes, name: str) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """Yield the title and rows of each visible sheet."""
    import openpyxl

    with _reading(name):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_size(archive, name)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield sheet.title, _rows(sheet, name)


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse an oversized workbook before parsing, which is 100 times slower and fills memory."""
    # zipfile never yields more of a member than its declared size.
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_WORKBOOK_UNPACKED_BYTES:
        megabytes = limits.MAX_WORKBOOK_UNPACKED_BYTES // 2**20
        raise Refusal(f"{name} unpacks to more than {megabytes} MB. Save the sheet as CSV.")
    cells = elements = 0
    for member in archive.infolist():
        with archive.open(member) as file:
            while block := file.read(2**20):
                cells += block.count(b"<c ")
                elements += block.count(b"<") - block.count(b"</")
    # A cell of text takes up to four elements.
    if max(cells, elements // 5) > limits.MAX_WORKBOOK_CELLS:
        raise Refusal(
            f"{name} has more than {limits.MAX_WORKBOOK_CELLS:,} cells. Save the sheet as CSV."
        )


def _rows(sheet: Any, name: str) -> Iterator[list[str]]:
    # Some programs record the wrong extent, which would cut the table short.
    sheet.reset_dimensions()
    with _reading(name):
        for row in sheet.iter_rows():
            yield ["" if cell.value is None else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if value != int(value) or abs(value) >= 1e16:
            return repr(value)
        padded = re.fullmatch("0{2,20}", cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).replace("_x000D_", "")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # openpyxl lets its zip, XML and type errors through as they are
        raise Refusal(
            f"{name} is damaged or is not an .xlsx workbook. Save it again as .xlsx or CSV."
        ) from error
