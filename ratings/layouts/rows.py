"""Choosing rows, and what to do where a file rates the same case twice."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from common.tables.reading import Row
from common.text import counted, fold, listed, quoted
from ratings.layouts import surveys
from ratings.layouts.findings import Findings, Problem
from ratings.layouts.layout import Choices, Column, Role, Shape

_MOST_SELECTORS, _MOST_SELECTOR_VALUES = 6, 20

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


def row_list(numbers: Iterable[int]) -> str:
    texts = list(map(str, sorted(set(numbers))))
    return f"row{'s' if len(texts) > 1 else ''} {listed(texts, 10)}"


def chosen_rows(findings: Findings, choices: Choices) -> list[Row]:
    layout = findings.layout
    headings = {heading for column in layout.having(Role.CASE) for heading in column.headings}
    cases = [column.position for column in layout.having(Role.CASE)]
    # Files that were joined end to end repeat their header.
    rows = [row for row in layout.rows if not any(row.cell(at) in headings for at in cases)]
    if not cases and (trials := surveys.trial_rows(layout)):
        findings.notices.append(f"Skipped as survey previews or spam: {row_list(trials)}.")
        rows = [row for row in rows if row.number not in trials]
    before = len(rows)
    for name, values in choices.rows.items():
        column = layout.column(name)
        present = findings.selectors[column] = _distinct(layout.rows, column)
        wanted = set(map(fold, values))
        for value in values:
            if fold(value) not in map(fold, present):
                findings.problems.append(
                    Problem(
                        f"No row has {quoted(value)} in {column}. "
                        f"Choose from {listed(list(map(quoted, present)), 10)}."
                    )
                )
        rows = [row for row in rows if fold(row.cell(column.position)) in wanted]
    if len(rows) < before:
        columns = " and ".join(str(layout.column(name)) for name in choices.rows)
        findings.notices.append(
            f"Using the {counted(len(rows), 'row')} of {before:,} chosen by {columns}."
        )
    return rows


def offer_selectors(findings: Findings) -> None:
    """Add other columns that the user may want to choose rows by, such as "Finished"."""
    layout = findings.layout
    people = layout.having(Role.READER, Role.EXPERTISE)
    for column in [*people, *layout.having(Role.IGNORE)[:50]]:
        values = _distinct(layout.rows, column)
        most = 50 if column in people else min(_MOST_SELECTOR_VALUES, len(layout.rows) / 2)
        if 1 < len(values) <= most and len(findings.selectors) < _MOST_SELECTORS:
            findings.selectors.setdefault(column, values)


def without_repeats(
    findings: Findings,
    choices: Choices,
    found: Mapping[Key, Sequence[tuple[Row, Column, Value]]],
) -> dict[Key, Value]:
    """Return one value for each key. Nothing that differs is dropped unless the user says which."""
    repeated = [places for places in found.values() if len(places) > 1]
    differing = [places for places in repeated if len({value for *_, value in places}) > 1]
    findings.repeats = len(repeated)
    selectors = _selectors(
        findings,
        [[row for row, *_ in places] for places in repeated],
        [row for places in found.values() for row, *_ in places] if repeated else [],
    )
    findings.selectors = selectors | findings.selectors
    left_out = [
        place
        for places in repeated
        for place in (places[:-1] if choices.keep == "last" else places[1:])
    ]
    where = row_list(row.number for row, *_ in left_out)
    if twins := {str(places[1][1]): None for places in repeated if places[0][0] is places[1][0]}:
        where += f", where {listed(twins)} repeats another"
    if repeated and choices.keep:
        findings.notices.append(
            f"Keeping the {choices.keep} answer of {counted(len(repeated), 'repeated rating')}. "
            f"The others are in {where}."
        )
    elif differing:
        findings.problems.append(_repeats_problem(findings, differing[0], selectors))
    elif repeated:
        findings.notices.append(
            f"{counted(len(repeated), 'rating')} repeated with the same answer, in {where}: "
            "counted once."
        )
    return {key: places[-1 if choices.keep == "last" else 0][2] for key, places in found.items()}


def _repeats_problem(
    findings: Findings,
    places: Sequence[tuple[Row, Column, Value]],
    selectors: Mapping[Column, list[str]],
) -> Problem:
    rows = list(dict.fromkeys(str(row.number) for row, *_ in places))
    if len(rows) == 1:
        first, second = places[0][1], places[1][1]
        return Problem(
            f"In row {rows[0]}, {first} and {second} both give a reader's answer for the same "
            "case. Ignore one of them, or name its reader or case.",
            " or ".join(
                findings.layout.option("--column", column, Role.IGNORE)
                for column in (second, first)
            ),
        )
    layout, row = findings.layout, places[0][0]
    who = " and ".join(
        quoted(row.cell(column.position)) for column in layout.having(Role.CASE, Role.READER)
    )
    message = (
        f"Cases are repeated with different answers ({counted(findings.repeats, 'repeat')}): "
        f"rows {listed(rows)} are all for {who or 'the same reader'}. "
    )
    for column, values in selectors.items():
        options = [layout.option("--rows", column, value) for value in values[:3]]
        remedy = "Choose the rows to import"
        if layout.shape is Shape.COLUMN_PER_READER and len(layout.having(Role.RATING)) == 1:
            options.append(layout.option("--column", column, Role.READER))
            remedy += ", or say that this column names the readers"
        return Problem(
            f"{message}They differ in {column}: {listed(list(map(quoted, values)), 10)}. {remedy}.",
            " or ".join(options),
        )
    return Problem(
        f"{message}Choose the first or the last answer, or remove the other rows.",
        "--keep first or --keep last",
    )


def _selectors(
    findings: Findings, groups: list[list[Row]], rated: list[Row]
) -> dict[Column, list[str]]:
    """Return the columns of few values, such as modality or session, that tell repeats apart."""
    groups = [rows for rows in groups[:500] if rows[0] is not rows[1]]
    selectors = {}
    for column in findings.layout.having(Role.IGNORE) if groups else ():
        if all(len({row.cell(column.position) for row in rows}) > 1 for rows in groups):
            values = _distinct(rated, column)
            if len(values) <= min(_MOST_SELECTOR_VALUES, len(findings.layout.rows) / 2):
                selectors[column] = values
    return dict(sorted(selectors.items(), key=lambda item: len(item[1]))[:3])


def _distinct(rows: Sequence[Row], column: Column) -> list[str]:
    texts = dict.fromkeys(row.cell(column.position) for row in rows)
    return list({fold(text): text for text in texts}.values())
