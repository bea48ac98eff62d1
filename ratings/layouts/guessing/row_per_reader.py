"""Roles in a survey's export, where the headings name the cases."""

import re

from common.text import fold
from ratings.layouts import surveys, vocabulary
from ratings.layouts.guessing.draft import Draft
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
    draft.give(draft.chosen(Role.RATING), Role.RATING)
    draft.give(draft.expertise_column(), Role.EXPERTISE)
    for column in _respondent(draft):
        draft.give([column], Role.READER, guessed=not column.is_named(*vocabulary.READERS))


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
    """Return the columns that best say who answered: a name, even if some left it out, or an id."""
    ratings = [column.position for column in draft.having(Role.RATING)]
    trials = surveys.trial_rows(draft.layout)
    rows = [r for r in draft.layout.rows if any(map(r.cell, ratings)) and r.number not in trials]

    def names(column: Column) -> list[str]:
        cells = (fold(row.cell(column.position)) for row in rows)
        return [name for name in cells if not vocabulary.is_nobody(name)]

    for patterns, fewest in (
        (vocabulary.NAMES, max(len(rows), 1)),
        (vocabulary.READERS, max(len(rows) / 2, 1)),
        (vocabulary.NAMES, 1),
    ):
        for pattern in patterns:
            named = draft.untold(draft.named(pattern))
            if filled := [column for column in named if len(names(column)) >= fewest]:
                return filled if pattern is vocabulary.PART_OF_NAME else filled[:1]
    # In any language, the first column is the reader or the time at which they answered.
    return [
        column
        for column in draft.untold(draft.free)
        if column.position == 0
        and len(set(names(column))) == len(names(column)) >= max(len(rows) / 2, 1)
        and (column.mentions(vocabulary.TIMESTAMP) or not draft.is_measurement(column))
    ]
