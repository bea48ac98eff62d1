"""Finding the candidate header rows of a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from common.tables.reading import HEADER_SEARCH_ROWS, Row, Table
from common.text import fold, is_missing, words
from ratings.layouts import surveys, vocabulary
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.layout import Column, Layout

_IMRMC_HEADER = ("readerID", "caseID", "modalityID", "score")


def candidates(table: Table, catalogue: Catalogue) -> Iterator[Layout]:
    """Yield a layout without roles for each row that could start the header."""
    rows = _imrmc_rows(table.rows) or table.rows
    width = max(len(row.cells) for row in rows)
    for start, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if start and len(row.cells) < 2:
            continue
        end = start + 1
        if start + 2 < len(rows) and rows[start + 2].cells[0].startswith('{"ImportId"'):
            end += 2
        while end < min(start + 3, len(rows)) and _continues(row, rows[end], catalogue):
            end += 1
        header = list(rows[start - 1 if start and _names_groups(rows[start - 1]) else start : end])
        if len(header) > 1:
            header[0] = _forward_fill(header[0], header[1])
        columns = tuple(Column(at, _headings(header, at)) for at in range(width))
        yield Layout(table.sheet, row.number, columns, rows[end:])
        if _holds_data(row, catalogue) or _heads_cases(row, rows[end : end + 1], catalogue):
            return


def _imrmc_rows(rows: Sequence[Row]) -> list[Row]:
    """Return an iMRMC file's rows: four unnamed columns after free text and "BEGIN DATA"."""
    for at, row in enumerate(rows[:1000]):
        if fold(row.cells[0]).rstrip(": ") == "begin data":
            return [replace(row, cells=_IMRMC_HEADER, width=4), *map(_split, rows[at + 1 :])]
    return []


def _split(row: Row) -> Row:
    if len(row.cells) > 1:
        return row
    line = row.cells[0]
    return replace(row, cells=tuple(re.split(r"\s*,\s*" if "," in line else r"\s+", line)))


def _continues(first: Row, row: Row, catalogue: Catalogue) -> bool:
    """Return whether the row continues the header: questions, sub-questions or expertise."""
    lead = row.cells[0]
    if lead.startswith('{"') or vocabulary.EXPERTISE.fullmatch(words(lead)):
        return True
    answers = [
        at
        for at, cell in enumerate(row.cells)
        if cell and (catalogue.spelt_out(cell) or _is_code(cell, catalogue))
    ]
    if not lead and vocabulary.RECORD.fullmatch(words(first.cells[0])):
        # Answer options, unlike a response that lacks its id, share the question above them.
        return not answers or not all(map(first.cell, answers)) or surveys.has_answer_captions(row)
    if answers:
        return False
    if surveys.labels_qualtrics_tags(first, row):
        return True
    if not lead:
        has_case = any(map(catalogue.case, row.cells[:2]))
        return (bool(first.cells[0]) and not has_case) or _lists_cases(row, catalogue)
    return any(
        cell and words(cell).replace(" ", "") == words(above).replace(" ", "")
        for cell, above in zip(row.cells[:3], first.cells, strict=False)
    )


def _is_code(cell: str, catalogue: Catalogue) -> bool:
    return bool(re.fullmatch(r"-?\d+([.,]\d+)?", cell) or catalogue.meaning(cell))


def _lists_cases(row: Row, catalogue: Catalogue) -> bool:
    return len({catalogue.case_in(cell) for cell in row.cells} - {""}) > 1


def _holds_data(row: Row, catalogue: Catalogue) -> bool:
    """Return whether the row has a case and ratings, so no header follows. A legend is shorter."""
    if len(row.cells) < 3 or not any(map(catalogue.case, row.cells)):
        return False
    codes = sum(_is_code(cell, catalogue) for cell in row.cells)
    return codes > 2 or any(map(catalogue.spelt_out, row.cells))


def _heads_cases(row: Row, below: Sequence[Row], catalogue: Catalogue) -> bool:
    """Return whether a heading such as "Case" stands above a case in a row with an answer."""
    return any(
        vocabulary.CASE.fullmatch(words(cell))
        and catalogue.case(first.cell(at))
        and any(catalogue.meaning(other) for other in first.cells)
        for first in below
        for at, cell in enumerate(row.cells)
    )


def _names_groups(row: Row) -> bool:
    return not row.cells[0] and all(vocabulary.is_group(cell) for cell in row.cells if cell)


def _forward_fill(row: Row, below: Row) -> Row:
    """Forward-fill a heading that spans several columns but is written only in the first."""
    cells = [row.cell(0)]
    for at in range(1, max(len(row.cells), len(below.cells))):
        cells.append(row.cell(at) or (cells[-1] if below.cell(at) and at > 1 else ""))
    return replace(row, cells=tuple(cells))


def _headings(header: Sequence[Row], at: int) -> tuple[str, ...]:
    cells = (" ".join(row.cell(at).split()) for row in header)
    return tuple(
        dict.fromkeys(cell for cell in cells if not is_missing(cell) and not cell.startswith('{"'))
    )
