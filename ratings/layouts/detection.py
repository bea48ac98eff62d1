"""Finds a table's layout, and applies the user's corrections to it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from common.errors import Refusal
from common.tables.reading import Table, hidden_sheets_message
from common.text import fold, quoted
from ratings.layouts import vocabulary
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.guessing.draft import Draft
from ratings.layouts.guessing.headers import candidates
from ratings.layouts.guessing.row_per_case import guess_row_per_case
from ratings.layouts.guessing.row_per_rating import guess_row_per_rating
from ratings.layouts.guessing.row_per_reader import guess_row_per_reader
from ratings.layouts.layout import COUNTS, Choices, Column, Layout, Role

# Enough to judge which header is the right one.
_SAMPLE_CELLS, _FEWEST_SAMPLE_ROWS = 3000, 10


def find_layout(tables: Sequence[Table], catalogue: Catalogue, choices: Choices) -> Layout:
    """Return the likeliest layout, which may be useless: reading it says what is missing."""
    chosen = [table for table in tables if fold(choices.sheet) in ("", fold(table.sheet))]
    if not chosen:
        sheets = ", ".join(quoted(table.sheet) for table in tables if table.sheet) or "none"
        message = f"There is no sheet {quoted(choices.sheet)}. The file's sheets: {sheets}."
        raise Refusal(f"{message} {hidden_sheets_message(tables)}".rstrip())
    source = PurePath(tables[0].name).stem
    holding_ratings = [table for table in chosen if not vocabulary.is_truth(table.sheet)]
    options = [
        layout for table in holding_ratings or chosen for layout in candidates(table, catalogue)
    ]
    best = max(
        options,
        key=lambda layout: (
            _has_columns(layout, [*choices.columns, *choices.rows]),
            _header_score(_guess(Draft(_sample(layout), catalogue), source), catalogue),
        ),
    )
    told = [_corrected(best.column(name), choice) for name, choice in choices.columns.items()]
    draft = Draft(best, catalogue, told)
    layout = _guess(draft, best.sheet if len(tables) > 1 else source)
    columns = list(layout.columns)
    for name, choice in choices.columns.items():
        column = layout.column(name)
        columns[column.position] = _corrected(column, choice)
    if not any(column.role is Role.CASE for column in columns):
        columns = [
            replace(column, about=draft.heading_case(column))
            if column.role is Role.RATING and not column.about
            else column
            for column in columns
        ]
    # There is one of each of these, so the user's choice replaces the guess.
    chosen_at = {column.position for column in told}
    for role in (Role.CASE, Role.READER, Role.EXPERTISE, Role.TRUTH, Role.SUBTYPE):
        if any(columns[at].role is role for at in chosen_at):
            columns = [
                replace(column, role=Role.IGNORE, guessed=False)
                if column.role is role and column.position not in chosen_at
                else column
                for column in columns
            ]
    return replace(layout, columns=tuple(columns))


def _has_columns(layout: Layout, names: Sequence[str]) -> bool:
    try:
        return all(map(layout.column, names))
    except Refusal:
        return False


def _sample(layout: Layout) -> Layout:
    rows = max(_SAMPLE_CELLS // len(layout.columns), _FEWEST_SAMPLE_ROWS)
    return replace(layout, rows=layout.rows[:rows])


def _guess(draft: Draft, source: str) -> Layout:
    told = draft.chosen(Role.CASE)
    case = told[0] if told else _case_column(draft)
    if case is None or (not told and _cases_run_across(draft, case)):
        guess_row_per_reader(draft)
    else:
        # Any column of small numbers would pass for cases that go by numbers.
        unsure = bool(draft.numbers(case)) and not case.is_named(vocabulary.CASE)
        draft.give([case], Role.CASE, guessed=unsure)
        truths = draft.untold(column for column in draft.free if column.names_truth)
        draft.give(draft.chosen(Role.TRUTH)[:1] or draft.explained(truths)[:1], Role.TRUTH)
        if not guess_row_per_rating(draft):
            guess_row_per_case(draft, source)
    return draft.finished()


def _case_column(draft: Draft) -> Column | None:
    def fit(column: Column) -> tuple[float, bool]:
        # Row numbers look just like cases that go by numbers, so the heading counts for much.
        if column.is_named(vocabulary.CASE):
            return 10 * draft.cases_in(column) or 0.5, True
        weight = 1.5 if column.is_named(vocabulary.WEAK_CASE) else 1
        return weight * draft.cases_in(column), bool(column.headings)

    columns = [
        column
        for column in draft.untold(draft.free)
        if not column.is_named(vocabulary.READER, vocabulary.RECORD)
    ]
    best = max(columns, key=fit, default=None)
    return best if best and fit(best)[0] else None


def _cases_run_across(draft: Draft, case: Column) -> bool:
    if case.is_named(vocabulary.CASE) and draft.cases_in(case):
        return False
    if draft.numbers(case) and (
        any(draft.catalogue.case(column.about) for column in draft.told.values())
        or (draft.is_survey and max(draft.values(case).values()) == 1)
    ):
        return True  # the numbers are those of the responses
    named = list(filter(draft.heading_case, draft.free))
    in_words = sum(not column.heading.isdigit() for column in named)
    return in_words > 1 or len(named) >= max(draft.cases_in(case), 1)


def _header_score(layout: Layout, catalogue: Catalogue) -> tuple[bool, bool, int, int]:
    """Score how much a row looks like the header. Of two that tie, the earlier is taken."""
    known_cases = [
        column
        for column in layout.having(Role.RATING)
        if not layout.having(Role.CASE) and column.about and not column.heading.isdigit()
    ]
    known = [
        column
        for column in layout.columns
        if column.is_named(*vocabulary.HEADINGS)
        or column.names_truth
        or column.mentions(vocabulary.EXPERTISE)
        or (column.role is Role.RATING and column.mentions(vocabulary.ONE_READER))
        or column.role in COUNTS
    ]
    is_data = any(
        catalogue.case(heading) if column.role is Role.CASE else catalogue.spelt_out(heading)
        for column in layout.columns
        if column.role is not Role.VOTES
        for heading in column.headings[:1]
    )
    used = [column for column in layout.columns if column.role is not Role.IGNORE]
    return (
        not is_data,
        bool(layout.having(Role.RATING, *COUNTS)),
        len(known) + len(known_cases),
        sum(bool(column.headings) for column in used if column.role is not Role.CASE),
    )


def _corrected(column: Column, choice: str) -> Column:
    name, _, about = choice.partition(":")
    if fold(name) not in set(Role):
        raise Refusal(f"{quoted(name)} is not a role for a column. Use one of {', '.join(Role)}.")
    role = Role(fold(name))
    about = about.strip() or (column.about if role is column.role else "")
    return replace(column, role=role, about=about, guessed=False)
