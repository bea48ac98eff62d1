"""Reading vote counts: the votes for each class.

With two classes, any two of readers, wrong, correct and one class's votes give the same.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from common.tables.reading import Row
from common.text import fold, is_missing, listed, parse_number, quoted
from ratings.layouts import vocabulary
from ratings.layouts.catalogue import SIDES, Catalogue
from ratings.layouts.findings import Findings, Problem, VoteCount
from ratings.layouts.layout import COUNTS, Choices, Column, Layout, Role
from ratings.layouts.references import References
from ratings.layouts.rows import row_list, without_repeats
from ratings.layouts.titles import Titles

MAX_READERS = 1_000_000
_MOST_PROBLEMS = 5

Tally = tuple[int, ...]  # votes, in the order of the classes


def read_counts(
    findings: Findings, rows: Sequence[Row], references: References, choices: Choices
) -> None:
    layout, catalogue = findings.layout, references.catalogue
    groups = _groups(layout.having(*COUNTS), catalogue)
    if len(catalogue.labels) > 2:
        for columns in groups.values() or [layout.having(*COUNTS)]:
            if problem := _missing_classes(layout, columns, catalogue):
                findings.problems.append(problem)
                return
        groups = {
            expertise: [c for c in columns if c.role is Role.TOTAL or _voted(c, catalogue)]
            for expertise, columns in groups.items()
        }
    if not groups:
        findings.problems.append(_incomplete_problem(layout, catalogue))
        return
    used = [column for columns in groups.values() for column in columns]
    if unused := [str(column) for column in layout.having(*COUNTS) if column not in used]:
        findings.notices.append(f"Counts not used: {listed(unused, 10)}.")
    (cases,) = layout.having(Role.CASE)
    found: dict[tuple[str, str, str], list[tuple[Row, Column, Tally]]] = {}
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
            if any(votes):
                key = case, expertise or titles.expertise(title) or "", fold(title) or expertise
                found.setdefault(key, []).append((row, columns[0], votes))
    titles.report()
    counts = without_repeats(findings, choices, found)
    if covered := _covered(counts):
        where = row_list(found[key][0][0].number for key in covered)
        findings.notices.append(f"Skipping {where}, whose readers other rows count.")
    # Residents and students are both non-experts, and add up.
    summed: dict[tuple[str, str], Counter[str]] = {}
    for key, votes in counts.items():
        if key not in covered:
            by_class = summed.setdefault(key[:2], Counter())
            by_class += Counter(dict(zip(catalogue.labels, votes, strict=True)))
    findings.tallies = [VoteCount(*key, by_class) for key, by_class in summed.items()]


def _covered(counts: Mapping[tuple[str, str, str], Tally]) -> set[tuple[str, str, str]]:
    """Return a case's row for all readers if its groups add up to that, and else the groups."""
    groups: dict[str, list[tuple[str, str, str]]] = {}
    for key in counts:
        if key[2]:
            groups.setdefault(key[0], []).append(key)
    covered = set()
    for case, keys in groups.items():
        if everyone := counts.get((case, "", "")):
            complete = sum(sum(counts[key]) for key in keys) >= sum(everyone)
            covered |= {(case, "", "")} if complete else set(keys)
    return covered


def _missing_classes(layout: Layout, columns: list[Column], catalogue: Catalogue) -> Problem | None:
    """Refuse columns that cannot give the votes for each of more than two classes."""
    voted = {_voted(column, catalogue) for column in columns} - {""}
    if not (missing := [label for label in catalogue.labels if label not in voted]):
        return None
    if not voted:
        counts = [column for column in columns if column.role is not Role.TOTAL] or columns
        return Problem(
            f"These counts are ambiguous with {len(missing)} classes: {counts[0]} does not say "
            f"which class each reader chose. Give a column of votes for each of {_names(missing)}.",
            '--column "COLUMN=votes:DIAGNOSIS" if the file has them under other headings',
        )
    if len(voted) > 1 and (_panel_size(columns) or any(c.role is Role.TOTAL for c in columns)):
        return None  # each row shows whether anyone chose the others
    spare = [c for c in layout.having(Role.IGNORE) if layout.rows[0].cell(c.position).isdigit()]
    return Problem(
        f"These counts are ambiguous with {len(catalogue.labels)} classes: no column holds the "
        f"votes for {_names(missing)}. Say which column does, or add one, of zeros if nobody "
        "chose that class.",
        " or ".join(layout.option("--column", c, f"votes:{missing[0]}") for c in spare[:3]),
    )


def _names(labels: Sequence[str]) -> str:
    return ", ".join(map(quoted, labels))


def _incomplete_problem(layout: Layout, catalogue: Catalogue) -> Problem:
    for column in layout.having(Role.VOTES):
        if column.about in SIDES and not _voted(column, catalogue):
            return Problem(
                f"The votes in {column} name no single class, since "
                f"{catalogue.why_no_sole_class(SIDES[column.about])}. Say which one is meant.",
                layout.option("--column", column, "votes:DIAGNOSIS"),
            )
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
    return f"votes:{label}" if (label := _voted(column, catalogue)) else ""


def _voted(column: Column, catalogue: Catalogue) -> str:
    """Return the class whose votes the column holds, or ""."""
    diagnosis = catalogue.diagnosis(column.about or column.heading)
    return diagnosis.label if diagnosis and column.role is Role.VOTES else ""


def _votes(row: Row, columns: list[Column], truth: str, catalogue: Catalogue) -> Tally:
    numbers: dict[str, int] = {}
    for column in columns:
        counted = _counted(column, catalogue)
        number = _number(row, column)
        numbers[counted] = number + (numbers.get(counted, 0) if column.role is Role.VOTES else 0)
    votes = {label: numbers.get(f"votes:{label}") for label in catalogue.labels}
    if other := catalogue.opposite(truth):
        total = numbers.get(Role.TOTAL, _panel_size(columns) if len(numbers) == 1 else None)
        right, wrong = (
            numbers.get(Role.CORRECT, votes[truth]),
            numbers.get(Role.WRONG, votes[other]),
        )
        if total is not None:
            wrong = total - (right or 0) if wrong is None else wrong
            right = total - wrong if right is None else right
        votes |= {truth: right, other: wrong}
    else:
        total = numbers.get(Role.TOTAL, _panel_size(columns) if None in votes.values() else None)
    tally = tuple(number or 0 for number in votes.values())
    missing = [label for label, number in votes.items() if number is None]
    where = f"columns {', '.join(column.letter for column in columns)}"
    if missing and not other and (rest := (total or 0) - sum(tally)) > 0:
        raise ValueError(
            f"{where}: the votes are {rest:,} short of the readers, and no column holds those "
            f"for {_names(missing)}. Give a column of votes for each class."
        )
    # With every class given, the total may also count readers who gave no answer.
    if (missing and other) or min(tally) < 0 or sum(tally) > (total or 0) > 0:
        raise ValueError(f"{where}: the counts do not add up. Correct them.")
    return tally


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
