"""Reads a rating file by following its layout."""

from collections.abc import Sequence

from common import limits
from common.tables.reading import Table
from common.text import listed, quoted
from ratings.layouts.answers import read_answers
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.counts import read_counts
from ratings.layouts.detection import find_layout
from ratings.layouts.findings import Findings, Problem
from ratings.layouts.layout import COUNTS, Choices, Role, Shape
from ratings.layouts.references import References
from ratings.layouts.rows import chosen_rows, offer_selectors


def read_ratings(tables: Sequence[Table], catalogue: Catalogue, choices: Choices) -> Findings:
    layout = find_layout(tables, catalogue, choices)
    findings = Findings(layout)
    if others := [quoted(table.sheet) for table in tables if table.sheet != layout.sheet]:
        findings.notices.append(f"Reading the sheet {quoted(layout.sheet)}, not {listed(others)}.")
    if problem := _unusable(findings, catalogue):
        findings.problems.append(problem)
        return findings
    rows = chosen_rows(findings, choices)
    ratings = [column.position for column in layout.having(Role.RATING)]
    if sum(bool(row.cell(at)) for row in rows for at in ratings) > limits.MAX_RATINGS:
        problem = Problem(f"The file has more than {limits.MAX_RATINGS:,} ratings. Split it.")
        return Findings(layout, problems=[problem])
    references = References(findings, catalogue)
    read = read_counts if layout.shape is Shape.COUNTS else read_answers
    read(findings, rows, references, choices)
    references.report()
    offer_selectors(findings)
    if unused := [column.heading for column in layout.having(Role.IGNORE) if column.headings]:
        findings.notices.append(f"Columns not used: {listed(list(map(quoted, unused)), 8)}.")
    if not (findings.entries or findings.tallies or findings.problems):
        findings.problems.append(
            Problem("The file has no ratings of this collection's cases. Check the columns.")
        )
    return findings


def _unusable(findings: Findings, catalogue: Catalogue) -> Problem | None:
    layout = findings.layout
    if len(catalogue.labels) < 2:
        return Problem("Import cases of both diagnoses before their ratings.")
    for role in (Role.CASE, Role.TRUTH, Role.EXPERTISE, Role.SUBTYPE):
        if len(columns := layout.having(role)) > 1:
            return Problem(f"Only one column can give the {role}: {columns[0]} or {columns[1]}.")
    if not layout.rows:
        return Problem(f"There is nothing below the header in row {layout.header_row}.")
    if not layout.having(Role.CASE) and not any(
        catalogue.case(column.about) for column in layout.having(Role.RATING)
    ):
        examples = listed([quoted(name) for name in catalogue.references], 3)
        return Problem(
            f"No column and no heading names this collection's cases, which are {examples}. "
            "Use those names, or say which case each column of ratings is about.",
            '--column "COLUMN=rating:CASE"',
        )
    if not layout.having(Role.RATING, *COUNTS):
        return Problem(
            f"No column of ratings was found below the header in row {layout.header_row}. "
            "Add a column headed “reader”, or say which column holds whose ratings.",
            '--column "COLUMN=rating:READER"',
        )
    for column in layout.having(Role.CASE):
        if any(map(catalogue.case, column.headings)):
            return Problem(
                f"Row {layout.header_row} holds a case, so the table has no header. "
                "Add a first row that names the columns, such as case, reader, diagnosis."
            )
    return None
