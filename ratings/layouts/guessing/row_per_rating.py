"""Roles in a long table, where a row holds a case, a reader and an answer."""

from collections import Counter
from collections.abc import Callable

from common.text import is_missing
from ratings.layouts import vocabulary
from ratings.layouts.guessing.draft import Draft
from ratings.layouts.layout import Column, Role


def guess_row_per_rating(draft: Draft) -> bool:
    """Assign the columns' roles. Return False, changing nothing, if no column names readers."""
    if readers := draft.chosen(Role.READER) or _named_readers(draft):
        draft.give(readers, Role.READER)
    elif readers := _guessed_readers(draft):
        draft.give(readers, Role.READER, guessed=True)
    else:
        return False
    draft.give(draft.expertise_column(), Role.EXPERTISE)
    subtypes, told = draft.named(vocabulary.SUBTYPE), draft.chosen(Role.RATING)
    worded = [
        column
        for column in filter(draft.is_worded, draft.untold(draft.free) + told)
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
        # Failing that, it is the one that is the same for every reader of a case.
        fewest = min(len(draft.by_case(column)) for column in worded)
        steady = [column for column in worded if len(draft.by_case(column)) == fewest]
        truths = [column for column in steady if column.mentions(vocabulary.BIOPSY)][:1] or [
            column for column in steady if column.is_named(vocabulary.DIAGNOSIS)
        ][:1]
    answers = told + [column for column in draft.untold(worded) if column not in truths]
    if not answers:
        answers = _other_answers(draft, truths, bool(marks))
    if not draft.having(Role.TRUTH):
        for column in [column for column in truths if column not in answers][:1]:
            draft.give([column], Role.TRUTH, guessed=not column.is_named(vocabulary.DIAGNOSIS))
    if answers:
        draft.give([column for column in subtypes if column not in answers][:1], Role.SUBTYPE)
        for column in answers:
            named = column.is_named(vocabulary.ANSWER, vocabulary.DIAGNOSIS)
            draft.give([column], Role.RATING, guessed=not (named or draft.is_worded(column)))
    elif marks:
        draft.give(marks[:1], Role.WRONG if marks[0].is_named(vocabulary.WRONG) else Role.CORRECT)
    return True


def _other_answers(draft: Draft, truths: list[Column], marked: bool) -> list[Column]:
    """Return the answers where no column of words shows a reader to be wrong."""
    headed = [
        column
        for column in draft.untold(
            draft.named(vocabulary.ANSWER) + draft.named(vocabulary.DIAGNOSIS)
        )
        if column not in truths
    ]
    if marked:
        return []
    subtypes = list(filter(draft.is_worded, draft.named(vocabulary.SUBTYPE)))
    if truths and subtypes and draft.is_reference(subtypes[0]):
        subtypes = []
    return draft.explained(headed)[:1] or subtypes[:1] or truths[-1:] or _guessed_answers(draft)


def _guessed_answers(draft: Draft) -> list[Column]:
    """Return the column of codes or scores where no heading settles it, asking if several fit."""
    catalogue, rows = draft.catalogue, draft.layout.rows
    readers = [column.position for column in draft.having(Role.READER)]

    def is_score(column: Column) -> bool:
        return column.mentions(vocabulary.SCORE, vocabulary.FINDING) and bool(draft.numbers(column))

    def is_explained(column: Column) -> bool:
        texts = [text for text in draft.values(column) if not is_missing(text)]
        return None not in map(catalogue.meaning, texts)

    def varies_within_readers(column: Column) -> bool:
        given = {(*map(row.cell, readers), row.cell(column.position)) for row in rows}
        return len(given) > len({cells[:-1] for cells in given})

    def is_circumstance(column: Column) -> bool:
        return not column.mentions(vocabulary.SCORE, vocabulary.FINDING) and column.mentions(
            vocabulary.CONDITION, vocabulary.MEASUREMENT, vocabulary.TRIAL_DATA
        )

    columns = [
        column
        for column in draft.untold(draft.free)
        if (draft.is_coded(column) or is_score(column))
        and (draft.meanings(column) or not is_circumstance(column))
    ]
    columns = _preferring(
        columns,
        is_explained,
        lambda column: not is_circumstance(column),
        lambda column: draft.meanings(column) > 1,
        varies_within_readers,
        lambda column: len(draft.by_case(column)) > len(draft.by_case()),
        lambda column: not column.mentions(vocabulary.ASIDE),
        lambda column: is_score(column) or column.mentions(vocabulary.FINDING),
    )
    if len(columns) > 1:
        draft.ask_which(columns, Role.RATING, "holds the ratings")
    return columns[-1:]


def _named_readers(draft: Draft) -> list[Column]:
    for pattern in (*vocabulary.READERS, vocabulary.SUBJECT):
        named = [c for c in draft.untold(draft.named(pattern)) if not draft.is_worded(c)]
        # "Name", "ID" or "Subject" may just as well be the case's or the patient's.
        if named and (pattern is vocabulary.READER or _crosses_cases(draft, named)):
            if pattern is vocabulary.PART_OF_NAME:
                return named
            # Beside "Reader", an "Endoscopist" who is the same throughout a case recorded it.
            return _preferring(named, lambda c: len(draft.by_case(c)) > len(draft.by_case()))[:1]
    return []


def _guessed_readers(draft: Draft) -> list[Column]:
    """Return the column whose values behave like readers, asking unless just one clearly does."""
    worded = list(filter(draft.is_worded, draft.free)) or _headed_codes(draft)
    if (
        not 1 <= len(worded) <= 2
        or any(column.mentions(vocabulary.ONE_READER) for column in worded)
        or not (len(worded) == 1 or any(map(draft.is_reference, worded)))
    ):
        return []
    (case,), rows = draft.having(Role.CASE), draft.layout.rows
    panel = max(Counter(row.cell(case.position) for row in rows).values())
    possible = [
        column
        for column in draft.untold(draft.free)
        if column not in worded
        and not column.mentions(vocabulary.CONDITION, vocabulary.ASIDE)
        and not draft.is_measurement(column)
        and _crosses_cases(draft, [column])
    ]
    possible.sort(key=lambda column: len(draft.values(column)))
    # A reader rates a case once. Far more numbers than a case has ratings may be milliseconds.
    likely = _preferring(
        [
            column
            for column in possible
            if len(draft.by_case(column)) > 0.9 * len(rows)
            and len(draft.numbers(column)) <= 2 * panel
        ],
        lambda column: not draft.numbers(column),
        lambda column: len(draft.by_case(column)) == len(rows),
    )
    rivals = [column for column in likely if _rivals(draft, likely[0], column)]
    if rivals:
        draft.ask_which([likely[0], *rivals], Role.READER, "names the readers")
    elif possible and not likely:
        draft.ask_which(possible, Role.READER, "names the readers")
    return (likely or possible)[:1]


def _headed_codes(draft: Draft) -> list[Column]:
    """Return the one column of numbers that is headed as the answer, unless others are like it."""
    numeric = [column for column in draft.free if draft.numbers(column)]
    headed = [c for c in numeric if c.is_named(vocabulary.ANSWER) or c.mentions(vocabulary.FINDING)]
    if len(headed) != 1:
        return []
    alike = [c for c in numeric if draft.values(c).keys() <= draft.values(headed[0]).keys()]
    return headed if len(alike) < 3 else []


def _rivals(draft: Draft, best: Column, other: Column) -> bool:
    """Return whether the other column would make about as many readers, but different ones."""
    pairs = {(row.cell(best.position), row.cell(other.position)) for row in draft.layout.rows}
    return len(pairs) > len(draft.values(other)) + 1 and (
        len(draft.values(other)) < 2 * len(draft.values(best))
    )


def _crosses_cases(draft: Draft, columns: list[Column]) -> bool:
    """Return whether cases have several of these values each, and values several cases."""
    pairs = draft.by_case(*columns)
    cases, names = {pair[0] for pair in pairs}, {pair[1:] for pair in pairs}
    return max(len(cases), len(names)) < 0.75 * len(pairs)


def _preferring(columns: list[Column], *tests: Callable[[Column], bool]) -> list[Column]:
    """Narrow the columns by each test in turn, passing over a test that none meets."""
    for test in tests:
        if len(columns) > 1:
            columns = list(filter(test, columns)) or columns
    return columns
