"""Reading vote counts: any two of readers, wrong, correct and votes for a diagnosis."""

import re
from collections.abc import Sequence

from common.tables.reading import Row
from common.text import is_missing, parse_number, quoted
from ratings.layouts import vocabulary
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.findings import Findings, Problem, VoteCount
from ratings.layouts.layout import COUNTS, Choices, Column, Role
from ratings.layouts.references import References
from ratings.layouts.rows import without_repeats

MAX_READERS = 1_000_000
_MOST_PROBLEMS = 5


def read_counts(
    findings: Findings, rows: Sequence[Row], references: References, choices: Choices
) -> None:
    layout, catalogue = findings.layout, references.catalogue
    groups = _groups(layout.having(*COUNTS), catalogue)
    if not groups:
        findings.problems.append(
            Problem(
                "Counts need two columns, such as “readers” and “wrong”, or the votes for each "
                "diagnosis. Add the other, or say which column it is.",
                "--column COLUMN=total",
            )
        )
        return
    (cases,) = layout.having(Role.CASE)
    found: dict[tuple[str, str], list[tuple[Row, Column, tuple[int, int]]]] = {}
    for row in rows:
        stated = "".join(row.cell(column.position) for column in layout.having(Role.EXPERTISE))
        for expertise, columns in groups.items():
            if all(is_missing(row.cell(column.position)) for column in columns):
                continue
            if row is rows[-1] and len(rows) > 2 and not row.cell(cases.position):
                continue  # the column's totals
            if not (case := references.case(row.cell(cases.position), f"row {row.number}")):
                continue
            try:
                votes = _votes(row, columns, references.truth_in(row, case), catalogue)
            except ValueError as error:
                if len(findings.problems) < _MOST_PROBLEMS:
                    findings.problems.append(Problem(f"Row {row.number}, {error}"))
                continue
            if votes[0]:
                key = case, expertise or vocabulary.expertise_of(stated)
                found.setdefault(key, []).append((row, columns[0], votes))
    tallies = without_repeats(findings, choices, found)
    findings.tallies = [VoteCount(*key, *votes) for key, votes in tallies.items()]


def _groups(columns: list[Column], catalogue: Catalogue) -> dict[str, list[Column]]:
    """Return the columns that count each group of readers, with nobody counted twice."""
    groups: dict[str, list[Column]] = {}
    for column in columns:
        groups.setdefault(vocabulary.expertise_of(column.heading), []).append(column)
    complete = {
        expertise: group
        for expertise, group in groups.items()
        if len({_counted(column, catalogue) for column in group} - {""}) > 1
    }
    if "" in complete and len(complete) < 3:
        return {"": complete[""]}
    return {expertise: group for expertise, group in complete.items() if expertise}


def _counted(column: Column, catalogue: Catalogue) -> str:
    if column.role is not Role.VOTES:
        return column.role
    diagnosis = catalogue.diagnosis(column.about or column.heading)
    return f"votes:{diagnosis.label}" if diagnosis and diagnosis.label else ""


def _votes(row: Row, columns: list[Column], truth: str, catalogue: Catalogue) -> tuple[int, int]:
    """Return the number of readers and how many of them chose the positive class."""
    numbers: dict[str, int] = {}
    for column in columns:
        counted = _counted(column, catalogue)
        number = _number(row, column)
        numbers[counted] = number + (numbers.get(counted, 0) if column.role is Role.VOTES else 0)
    right = numbers.get(Role.CORRECT, numbers.get(f"votes:{truth}"))
    wrong = numbers.get(Role.WRONG, numbers.get(f"votes:{catalogue.opposite(truth)}"))
    total = numbers.get(Role.TOTAL)
    if total is not None:
        wrong = total - (right or 0) if wrong is None else wrong
        right = total - wrong if right is None else right
    # With both sides given, the total may also count readers who gave no answer.
    if right is None or wrong is None or min(right, wrong) < 0 or right + wrong > (total or 0) > 0:
        letters = ", ".join(column.letter for column in columns)
        raise ValueError(f"columns {letters}: the counts do not add up. Correct them.")
    return right + wrong, right if truth == catalogue.labels[True] else wrong


def _number(row: Row, column: Column) -> int:
    text = row.cell(column.position)
    if not text and column.role is Role.VOTES:
        return 0
    try:
        # Readers come whole, so 1,200 and 1.200 can only be thousands. 1,000 could be either.
        thousands = re.fullmatch(r"[1-9]\d?\d?[.,](?!000)\d{3}", text)
        number = parse_number(re.sub("[.,]", "", text) if thousands else text)
    except ValueError:
        number = -1
    if not 0 <= number <= MAX_READERS or number != int(number):
        shown = quoted(text) if text else "an empty cell"
        raise ValueError(f"{column}: {shown} is not a number of readers. Give a whole number.")
    return int(number)
