"""Roles in a long table, where a row holds a case, a reader and an answer."""

from ratings.layouts import vocabulary
from ratings.layouts.draft import Draft
from ratings.layouts.layout import Column, Role


def guess_row_per_rating(draft: Draft) -> bool:
    """Assign the columns' roles. Return False, changing nothing, if no column names readers."""
    readers = _reader_columns(draft)
    if not readers:
        return False
    draft.give(readers, Role.READER)
    draft.give(draft.expertise_column(), Role.EXPERTISE)
    subtypes = draft.named(vocabulary.SUBTYPE)
    worded = [
        column
        for column in filter(draft.is_worded, draft.free)
        if column not in subtypes
        and not (column.mentions(vocabulary.SUMMARY) or column.names_truth)
    ]
    marks = draft.named(vocabulary.CORRECT, vocabulary.WRONG)
    # Beside an answer or a mark, a diagnosis that is never wrong is the reference.
    truths = [
        column
        for column in worded
        if not column.is_named(vocabulary.ANSWER) and draft.is_reference(column)
    ]
    if len(worded) > 1 and not truths:
        truths = [column for column in worded if column.is_named(vocabulary.DIAGNOSIS)][:1]
    answers = [column for column in worded if column not in truths]
    if not answers:
        answers = _other_answers(draft, truths, bool(marks))
    if not draft.having(Role.TRUTH):
        draft.give([column for column in truths if column not in answers][:1], Role.TRUTH)
    if answers:
        draft.give([column for column in subtypes if column not in answers][:1], Role.SUBTYPE)
        draft.give(answers, Role.RATING)
    elif marks:
        draft.give(marks[:1], Role.WRONG if marks[0].is_named(vocabulary.WRONG) else Role.CORRECT)
    return True


def _other_answers(draft: Draft, truths: list[Column], marked: bool) -> list[Column]:
    """Return the answers where no column of words shows a reader to be wrong."""
    headed = [
        column
        for column in draft.named(vocabulary.ANSWER) + draft.named(vocabulary.DIAGNOSIS)
        if column not in truths
    ]
    if marked:
        return []
    subtypes = list(filter(draft.is_worded, draft.named(vocabulary.SUBTYPE)))
    if truths and subtypes and draft.is_reference(subtypes[0]):
        subtypes = []
    coded = [column for column in draft.free if draft.is_coded(column)]
    return draft.explained(headed)[:1] or subtypes[:1] or truths[-1:] or draft.explained(coded)[-1:]


def _reader_columns(draft: Draft) -> list[Column]:
    for pattern in vocabulary.READERS:
        named = [column for column in draft.named(pattern) if not draft.is_worded(column)]
        # "Name" or "ID" may just as well be the case's.
        if named and (pattern is vocabulary.READER or _tells_repeats_apart(draft, named)):
            return named if pattern is vocabulary.PART_OF_NAME else named[:1]
    worded = list(filter(draft.is_worded, draft.free))
    if (
        not 1 <= len(worded) <= 2
        or any(column.mentions(vocabulary.ONE_READER) for column in worded)
        or not (len(worded) == 1 or any(map(draft.is_reference, worded)))
    ):
        return []
    unnamed = [
        column
        for column in draft.free
        if column not in worded
        and not column.mentions(vocabulary.CONDITION, vocabulary.ASIDE)
        and _tells_repeats_apart(draft, [column])
    ]
    return sorted(unnamed, key=lambda column: len(draft.values(column)))[:1]


def _tells_repeats_apart(draft: Draft, columns: list[Column]) -> bool:
    (case,) = draft.having(Role.CASE)
    rows = draft.layout.rows
    names = [tuple(row.cell(column.position) for column in columns) for row in rows]
    pairs = set(zip((row.cell(case.position) for row in rows), names, strict=True))
    most = max(len(draft.values(case)), len(set(names)))
    return most < 0.75 * len(rows) and len(pairs) > 0.9 * len(rows)
