"""Rows of the sheets of an Excel workbook, as the text that their cells show."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import Any, NamedTuple

from common import limits
from common.errors import Refusal

# A cell is None where it holds a formula whose result the file does not store.
Cells = Sequence[str | None]
Sheet = tuple[str, Iterator[Cells]]

_CELL = re.compile(rb"<(?:\w+:)?c[\s/>]")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
# Excel's "Strict Open XML" differs in its namespaces, which openpyxl does not know.
_STRICT = b"http://purl.oclc.org/ooxml/"
_TRANSITIONAL = {
    b"spreadsheetml/main": b"spreadsheetml/2006/main",
    b"officeDocument/relationships": b"officeDocument/2006/relationships",
}


class _Scan(NamedTuple):
    strict: bool
    formulas: bool
    never_calculated: bool  # as programs write it, some with 0 in place of each result


def workbook_sheets(data: bytes, name: str) -> tuple[list[Sheet], list[str]]:
    """Return the title and rows of each visible sheet, and the titles of the hidden ones."""
    with _reading(name):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            scan = _scan(archive, name)
            data = _as_transitional(archive) if scan.strict else data
        sheets = _sheets(data, results=True)
        formulas = _sheets(data, results=False) if scan.formulas else [None] * len(sheets)
    visible = [
        (sheet.title, _rows(sheet, with_formulas, scan, name))
        for sheet, with_formulas in zip(sheets, formulas, strict=True)
        if sheet.sheet_state == "visible"
    ]
    return visible, [sheet.title for sheet in sheets if sheet.sheet_state != "visible"]


def _scan(archive: zipfile.ZipFile, name: str) -> _Scan:
    """Refuse an oversized workbook before parsing, which is 100 times slower and fills memory."""
    # zipfile never yields more of a member than its declared size.
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_WORKBOOK_UNPACKED_BYTES:
        megabytes = limits.MAX_WORKBOOK_UNPACKED_BYTES // 2**20
        raise Refusal(f"{name} unpacks to more than {megabytes} MB. Save the sheet as CSV.")
    cells = elements = 0
    strict = formulas = never_calculated = False
    for block in _blocks(archive):
        cells += len(_CELL.findall(block))
        elements += block.count(b"<") - block.count(b"</")
        # A cell of text takes up to four elements.
        if max(cells, elements // 5) > limits.MAX_WORKBOOK_CELLS:
            raise Refusal(
                f"{name} has more than {limits.MAX_WORKBOOK_CELLS:,} cells. Save the sheet as CSV."
            )
        strict |= _STRICT in block
        formulas |= bool(_FORMULA.search(block))
        never_calculated |= b'fullCalcOnLoad="1"' in block
    return _Scan(strict, formulas, never_calculated)


def _blocks(archive: zipfile.ZipFile) -> Iterator[bytes]:
    """Yield the unpacked members in pieces that do not end inside a tag of ordinary length."""
    for member in archive.infolist():
        with archive.open(member) as file:
            rest = b""
            while block := rest + file.read(2**20):
                cut = block.rfind(b"<", -1000)
                block, rest = (block[:cut], block[cut:]) if cut > 0 else (block, b"")
                yield block


def _as_transitional(archive: zipfile.ZipFile) -> bytes:
    converted = io.BytesIO()
    with zipfile.ZipFile(converted, "w") as target:
        for member in dict.fromkeys(archive.namelist()):
            content = archive.read(member)
            for strict, usual in _TRANSITIONAL.items():
                content = content.replace(
                    _STRICT + strict, b"http://schemas.openxmlformats.org/" + usual
                )
            target.writestr(member, content)
    return converted.getvalue()


def _sheets(data: bytes, results: bool) -> list[Any]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=results, keep_links=False
        )
    sheets: list[Any] = book.worksheets
    for sheet in sheets:
        # Some programs record the wrong extent, which would cut the table short.
        sheet.reset_dimensions()
    return sheets


def _rows(sheet: Any, with_formulas: Any, scan: _Scan, name: str) -> Iterator[Cells]:
    no_result = (None, 0) if scan.never_calculated else (None,)
    formulas = with_formulas.iter_rows() if with_formulas else repeat(())
    with _reading(name):
        for row, sources in zip(sheet.iter_rows(), formulas, strict=False):
            cells: list[str | None] = ["" if cell.value is None else _text(cell) for cell in row]
            for at, source in enumerate(sources):
                # A result that is an empty text has a type of its own.
                if (source.data_type, row[at].data_type) == ("f", "n") and (
                    row[at].value in no_result
                ):
                    cells[at] = None
            yield cells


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
