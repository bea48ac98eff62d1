"""Rows of a text file whose cells are separated by commas, semicolons, tabs or bars."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import charset_normalizer

from common import limits
from common.errors import Refusal
from common.text import quoted

# A short table is too little text to tell the many one-byte code pages apart.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# In order of preference: commas also turn up inside numbers and sentences.
_SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def delimited_rows(data: bytes, name: str) -> Iterator[list[str]]:
    """Yield every row, even empty ones, so that positions match a spreadsheet's row numbers."""
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Bytes are almost never valid UTF-8 by chance, however odd the text looks.
    match = next(
        (m for m in matches if m.encoding == "utf_8" and "\0" not in str(m)), matches.best()
    )
    text = str(match).lstrip("\ufeff").rstrip("\x1a\x00")
    lines = max(text.count("\n"), text.count("\r"))
    # Almost any bytes pass for UTF-16, but then as one line of nonsense.
    if match is None or "\x00" in text or not (lines or text.isascii()):
        raise Refusal(f"{name} is not a table. Save it as CSV (UTF-8) or as an .xlsx workbook.")
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _score(text[:500_000], candidate))
    if separator not in _SEPARATORS:
        raise Refusal(f"{name}: separate the cells with commas, semicolons or tabs.")
    if lines > limits.MAX_TABLE_ROWS:
        raise Refusal(f"{name} has more than {limits.MAX_TABLE_ROWS:,} rows. Split it.")
    if text.count(separator) > limits.MAX_TABLE_CELLS:
        raise Refusal(f"{name} has more than {limits.MAX_TABLE_CELLS:,} cells. Split it.")
    text = re.sub(f'" +(?=[{separator}\r\n]|$)', '"', text)
    read, widths, boundary = 0, set[int](), _cell_boundary(text, separator)
    single_column = separator not in text
    try:
        for row in _rows(text, separator, strict=True):
            read += 1
            if (len(row) > 1 or (single_column and widths)) and (
                line := _swallowed_line(row, widths, boundary)
            ):
                raise Refusal(
                    f"{name}, row {read}: a quotation mark opens a cell that takes in the rows "
                    f"below it, such as {quoted(line)}. Remove that mark and the one that closes "
                    "it. If it really is one cell, save the table as .xlsx."
                )
            widths.add(len(row))
            yield row
    except csv.Error as error:
        raise Refusal(
            f"{name}, row {read + 1}: a cell starts with a quotation mark and does not end with "
            "one, or is far too long. Correct it, or save the file again from a spreadsheet."
        ) from error


def _cell_boundary(text: str, separator: str) -> re.Pattern[str]:
    """Return a pattern for the separator as this file writes it. In prose a space follows it."""
    unquoted = text.partition('"')[0]
    mostly = 2 * unquoted.count(f"{separator} ") > unquoted.count(separator)
    spaced = mostly or unquoted.endswith(f"{separator} ")  # rows typed below a program's header
    return re.compile(re.escape(separator) + ("" if spaced else "(?! )"))


def _swallowed_line(row: list[str], earlier_widths: set[int], boundary: re.Pattern[str]) -> str:
    """Return a line in a quoted cell that would be a whole row without the quotation marks."""
    for at, cell in enumerate(row):
        if "\n" not in cell and "\r" not in cell:
            continue
        widest = max(earlier_widths | {len(row)})
        widths = {width for width in earlier_widths | {len(row)} if 2 * width > widest}
        lines = re.split(r"\r\n?|\n", cell)
        cells = [len(boundary.split(line)) for line in lines]
        if sum(cells) - len(lines) < min(widths) - 1 or at + cells[0] < min(widths):
            continue
        cells[-1] += len(row) - at - 1
        for line, width in zip(lines[1:], cells[1:], strict=True):
            if line and width in widths:
                return line
    return ""


def _rows(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _score(sample: str, separator: str) -> int:
    """Score how well the separator cuts the sample into rows of one width.

    csv.Sniffer is misled by title rows and decimal commas.
    """
    if separator == ",":
        sample = "\n".join(
            re.sub(r"(?<=\d),(?=\d)", ".", line) if re.search("[;\t|]", line) else line
            for line in sample.splitlines()[:200]
        )
    try:
        rows = list(islice(_rows(sample, separator, strict=False), 60))
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if any(map(str.strip, row[1:])))
    return widths.total() + max(widths.values(), default=0)
