"""Roles in a survey's export, where the headings name the cases."""

import re

from common.text import fold
from ratings.layouts import vocabulary
from ratings.layouts.draft import Draft
from ratings.layouts.layout import Column, Role


def guess_row_per_reader(draft: Draft) -> None:
    by_case: dict[str, list[Column]] = {}
    for column in draft.free:
        by_case.setdefault(draft.heading_case(column), []).append(column)
    unnamed = by_case.pop("", [])
    for case, columns in by_case.items():
        draft.give(_answers(draft, columns), Role.RATING, case)
    # These name no case of the collection, which the reading will report.
    questions = {_question(column) for column in draft.having(Role.RATING)} - {"#"}
    draft.give(
        [column for column in unnamed if draft.is_worded(column) or _question(column) in questions],
        Role.RATING,
    )
    draft.give(draft.expertise_column(), Role.EXPERTISE)
    draft.give(_respondent(draft), Role.READER)


def _answers(draft: Draft, columns: list[Column]) -> list[Column]:
    """Return a case's columns that hold the diagnosis, not the confidence, points or comment."""
    plain = [column for column in columns if not column.mentions(vocabulary.ASIDE, vocabulary.MARK)]
    worded = list(filter(draft.is_worded, columns))
    classes = [column for column in worded if not column.mentions(vocabulary.SUBTYPE)]
    # If every heading sounds like an aside ("Take your time"), the values must decide.
    return classes or worded or draft.explained(plain or columns)


def _question(column: Column) -> str:
    """Return the heading with its case masked, so that those of one question are equal."""
    return re.sub(r"\[.*?\]|\d+", "#", fold(column.heading))


def _respondent(draft: Draft) -> list[Column]:
    """Return the best column that is filled in wherever there are ratings."""
    ratings = [column.position for column in draft.having(Role.RATING)]
    rows = [
        row
        for row in draft.layout.rows
        if any(map(row.cell, ratings)) and not vocabulary.is_trial(row.cells)
    ]

    def names(column: Column) -> set[str]:
        found = {fold(row.cell(column.position)) for row in rows}
        return set() if "" in found or any(map(vocabulary.NOBODY.fullmatch, found)) else found

    for pattern in vocabulary.READERS:
        if complete := list(filter(names, draft.named(pattern))):
            return complete if pattern is vocabulary.PART_OF_NAME else complete[:1]
    # In any language, the first column is the reader or the time at which they answered.
    return [
        column
        for column in draft.free
        if column.position == 0 and len(names(column)) == len(rows) > 0
    ]
