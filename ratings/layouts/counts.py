"""Reading vote counts: any two of readers, wrong, correct and votes for a diagnosis."""

import re
from collections.abc import Mapping, Sequence

from common.tables.reading import Row
from common.text import fold, is_missing, listed, parse_number, quoted
from ratings.layouts import vocabulary
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.findings import Findings, Problem, VoteCount
from ratings.layouts.layout import COUNTS, Choices, Column, Layout, Role
from ratings.layouts.references import References
from ratings.layouts.rows import row_list, without_repeats
from ratings.layouts.titles import Titles

MAX_READERS = 1_000_000
_MOST_PROBLEMS = 5


def read_counts(
    findings: Findings, rows: Sequence[Row], references: References, choices: Choices
) -> None:
    layout, catalogue = findings.layout, references.catalogue
    groups = _groups(layout.having(*COUNTS), catalogue)
    if not groups:
        findings.problems.append(_incomplete_problem(layout))
        return
    used = [column for columns in groups.values() for column in columns]
    if unused := [str(column) for column in layout.having(*COUNTS) if column not in used]:
        findings.notices.append(f"Counts not used: {listed(unused, 10)}.")
    (cases,) = layout.having(Role.CASE)
    found: dict[tuple[str, str, str], list[tuple[Row, Column, tuple[int, int]]]] = {}
    if len(rows) > 2 and not rows[-1].cell(cases.position):
        findings.notices.append(f"Skipping row {rows[-1].number}, which has no case, as totals.")
        rows = rows[:-1]
    blank = [r.number for r in rows if all(is_missing(r.cell(column.position)) for column in used)]
    if blank:
        findings.notices.append(f"Skipping {row_list(blank)}, with no counts.")
    titles = Titles(findings, choices)
    for row in rows:
        title = "".join(row.cell(column.position) for column in layout.having(Role.EXPERTISE))
        title = "" if is_missing(title) or vocabulary.is_everyone(title) else title
        for expertise, columns in groups.items():
            if all(is_missing(row.cell(column.position)) for column in columns):
                continue
            if not (case := references.case(row.cell(cases.position), f"row {row.number}")):
                continue
            try:
                votes = _votes(row, columns, references.truth_in(row, case), catalogue)
            except ValueError as error:
                if len(findings.problems) < _MOST_PROBLEMS:
                    findings.problems.append(Problem(f"Row {row.number}, {error}"))
                continue
            if votes[0]:
                key = case, expertise or titles.expertise(title) or "", fold(title) or expertise
                found.setdefault(key, []).append((row, columns[0], votes))
    titles.report()
    counts = without_repeats(findings, choices, found)
    if covered := _covered(counts):
        where = row_list(found[key][0][0].number for key in covered)
        findings.notices.append(f"Skipping {where}, whose readers other rows count.")
    # Residents and students are both non-experts, and add up.
    summed: dict[tuple[str, str], tuple[int, int]] = {}
    for key, (readers, positive) in counts.items():
        if key not in covered:
            before = summed.get(key[:2], (0, 0))
            summed[key[:2]] = before[0] + readers, before[1] + positive
    findings.tallies = [VoteCount(*key, *votes) for key, votes in summed.items()]


def _covered(counts: Mapping[tuple[str, str, str], tuple[int, int]]) -> set[tuple[str, str, str]]:
    """Return a case's row for all readers if its groups add up to that, and else the groups."""
    groups: dict[str, list[tuple[str, str, str]]] = {}
    for key in counts:
        if key[2]:
            groups.setdefault(key[0], []).append(key)
    covered = set()
    for case, keys in groups.items():
        if everyone := counts.get((case, "", "")):
            complete = sum(counts[key][0] for key in keys) >= everyone[0]
            covered |= {(case, "", "")} if complete else set(keys)
    return covered


def _incomplete_problem(layout: Layout) -> Problem:
    message = (
        "Counts need two columns, such as “readers” and “wrong”, or the votes for each diagnosis. "
        f"Add the other, or end the heading of {layout.having(*COUNTS)[0]} with the number of "
        "readers, as in “(of 7)”."
    )
    totals = [c for c in layout.having(Role.IGNORE) if layout.rows[0].cell(c.position).isdigit()]
    if not totals or layout.having(Role.TOTAL):
        return Problem(message)
    return Problem(
        f"{message} If another column holds that number, say which.",
        " or ".join(layout.option("--column", column, Role.TOTAL) for column in totals[:3]),
    )


def _panel_size(columns: list[Column]) -> int | None:
    """Return the number of readers that a heading such as "Wrong (of 7)" gives."""
    sizes = (vocabulary.PANEL_SIZE.search(column.heading) for column in columns)
    return next((int(size[1]) for size in sizes if size), None)


def _groups(columns: list[Column], catalogue: Catalogue) -> dict[str, list[Column]]:
    """Return the columns that count each group of readers, with nobody counted twice."""
    groups: dict[str, list[Column]] = {}
    for column in columns:
        groups.setdefault(vocabulary.expertise_of(column.heading), []).append(column)
    complete = {
        expertise: group
        for expertise, group in groups.items()
        if len(kinds := {_counted(column, catalogue) for column in group} - {""}) > 1
        or (kinds - {Role.TOTAL} and _panel_size(group))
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
    total = numbers.get(Role.TOTAL, _panel_size(columns) if len(numbers) == 1 else None)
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
