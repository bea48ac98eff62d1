"""Reads a rating file by following its layout."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from common import limits
from common.tables.reading import Table, hidden_sheets_message, uncalculated_message
from common.text import fold, listed, quoted, words
from ratings.layouts import vocabulary
from ratings.layouts.answers import read_answers
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.counts import read_counts
from ratings.layouts.detection import find_layout
from ratings.layouts.findings import Findings, Problem
from ratings.layouts.layout import COUNTS, Choices, Layout, Role, Shape
from ratings.layouts.references import References
from ratings.layouts.rows import chosen_rows, offer_selectors, row_list

_MOST_NAMED_COLUMNS = 30
_FAULTLESS_BY_CHANCE = 0.05
_GUESSES = {
    Role.CASE: "names the cases",
    Role.READER: "names the readers",
    Role.RATING: "holds the ratings",
    Role.TRUTH: "holds the reference diagnosis",
}


def read_ratings(tables: Sequence[Table], catalogue: Catalogue, choices: Choices) -> Findings:
    findings = _read_sheet(tables, catalogue, choices)
    if hidden := hidden_sheets_message(tables):
        if findings.problems and not (findings.entries or findings.tallies):
            findings.problems.append(Problem(hidden))  # the ratings may be there
        else:
            findings.notices.append(hidden)
    return findings


def _read_sheet(tables: Sequence[Table], catalogue: Catalogue, choices: Choices) -> Findings:
    layout = find_layout(tables, catalogue, choices)
    findings = Findings(layout)
    if problem := _split_over_sheets(tables, choices):
        return Findings(layout, problems=[problem], needs_sheet=True)
    (table, *_) = (table for table in tables if table.sheet == layout.sheet)
    if others := [quoted(other.sheet) for other in tables if other is not table]:
        findings.notices.append(f"Reading the sheet {quoted(layout.sheet)}, not {listed(others)}.")
    problem = _unusable(findings, catalogue)
    if cell := _needed_formula(table, layout, choices, any_cell=bool(problem)):
        problem = Problem(uncalculated_message(table, *cell))
    questions = [Problem(question.message, question.option) for question in layout.questions]
    findings.problems += [problem] if problem else questions
    if findings.problems:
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
    findings.notices += _layout_notices(table, layout)
    findings.notices += _faultless_notices(findings, catalogue)
    if not (findings.entries or findings.tallies or findings.problems):
        findings.problems.append(
            Problem("The file has no ratings of this collection's cases. Check the columns.")
        )
    return findings


def _layout_notices(table: Table, layout: Layout) -> Iterator[str]:
    """Yield what was guessed from values, and the rows and columns that gave no ratings."""
    for column in layout.columns:
        if column.guessed:
            yield f"Going by its values, {column} {_GUESSES[column.role]}. Check that it does."
    unused = [
        quoted(column.heading) if column.headings else str(column)
        for column in layout.having(Role.IGNORE)
        if column.headings or any(row.cell(column.position) for row in layout.rows)
    ]
    if unused:
        yield f"Columns not used: {listed(unused, _MOST_NAMED_COLUMNS)}."
    above = [
        row.number for row in takewhile(lambda r: r.number < layout.rows[0].number, table.rows)
    ]
    if len(above) > 1:
        yield f"Read as titles and headings: {row_list(above)}."


def _faultless_notices(findings: Findings, catalogue: Catalogue) -> Iterator[str]:
    """Point out a reader too good to be true, who may be the reference under an unknown name."""
    rated = Counter(entry.reader for entry in findings.entries)
    wrong = Counter(
        reader
        for case, reader, diagnosis in findings.entries
        if diagnosis.label != catalogue.references[case].label
    )
    faultless = [reader for reader in rated if not wrong[reader]]
    if len(faultless) == 1 and wrong and findings.layout.having(Role.CASE):
        (reader,) = faultless
        accuracy = 1 - wrong.total() / (rated.total() - rated[reader])
        if accuracy ** rated[reader] < _FAULTLESS_BY_CHANCE:
            yield (
                f"Only {quoted(reader)} is never wrong. If that is the reference diagnosis and "
                "not a reader, give its column that role, or call it “truth” in the file."
            )


def _split_over_sheets(tables: Sequence[Table], choices: Choices) -> Problem | None:
    """Refuse to pick a sheet of a JAFROC workbook, where each holds the cases of one class."""
    sheets = {fold(table.sheet): table.sheet for table in tables}
    for pair in (("fp", "tp"), ("nl", "ll")):
        if not choices.sheet and sheets.keys() >= {"truth", *pair}:
            first, second = (sheets[name] for name in pair)
            return Problem(
                f"This is a JAFROC workbook: {quoted(sheets['truth'])} holds no ratings, and "
                f"{quoted(first)} and {quoted(second)} each hold a part of them. Import it twice, "
                "choosing one of these two sheets each time.",
                f"--sheet {first} or --sheet {second}",
            )
    return None


def _needed_formula(
    table: Table, layout: Layout, choices: Choices, any_cell: bool
) -> tuple[int, int] | None:
    """Return a formula without a stored result that may be a rating, a case or a reader."""
    if any_cell or not table.uncalculated:
        return next(iter(table.uncalculated), None)
    ignored = {layout.column(name).position for name in choices.columns}
    needed = {
        column.position
        for column in layout.columns
        if column.role not in (Role.IGNORE, Role.TRUTH)
        or (
            column.role is Role.IGNORE
            and layout.shape in (Shape.COLUMN_PER_READER, Shape.ROW_PER_READER)
            and column.headings
            and column.position not in ignored
            and not column.mentions(vocabulary.SUMMARY, vocabulary.ASIDE, vocabulary.COUNT_WORD)
        )
    }
    # A row of totals has formulas, and at most a caption.
    rows = {
        row.number
        for row in layout.rows
        if not any(vocabulary.SUMMARY.search(words(cell)) for cell in row.cells[:2])
    }
    return next(((r, c) for r, c in table.uncalculated if r in rows and c in needed), None)


def _no_header(layout: Layout, catalogue: Catalogue) -> Problem | None:
    first = [column.headings[0] if column.headings else "" for column in layout.columns]
    answers = [text for text in first if catalogue.spelt_out(text) or catalogue.mapped(text)]
    codes = all(text.isdigit() for text in first) and len(set(first)) < len(first)
    cases = [
        row.cell(column.position) for column in layout.having(Role.CASE) for row in layout.rows
    ]
    if (codes or len(answers) == len(first)) and (not cases or len(set(cases)) < len(cases)):
        return Problem(
            f"Row {layout.header_row} holds ratings, so the table has no header and no case "
            "column. Add a first row that names the readers, and a first column that names the "
            "cases."
        )
    if any(map(catalogue.case, (h for c in layout.having(Role.CASE) for h in c.headings))):
        return Problem(
            f"Row {layout.header_row} holds a case, so the table has no header. "
            "Add a first row that names the columns, such as case, reader, diagnosis."
        )
    headings = [first[column.position] for column in layout.having(Role.RATING)]
    if not cases and headings and all(h in answers and not catalogue.case(h) for h in headings):
        return Problem(
            f"Row {layout.header_row} holds ratings, so the table has no header. "
            "Add a first row that names the case of each column."
        )
    return None


def _unusable(findings: Findings, catalogue: Catalogue) -> Problem | None:
    layout = findings.layout
    if len(catalogue.labels) < 2:
        return Problem("Import cases of two or more diagnoses before their ratings.")
    for role in (Role.CASE, Role.TRUTH, Role.EXPERTISE, Role.SUBTYPE):
        if len(columns := layout.having(role)) > 1:
            return Problem(f"Only one column can give the {role}: {columns[0]} or {columns[1]}.")
    if not layout.rows:
        return Problem(f"There is nothing below the header in row {layout.header_row}.")
    if problem := _no_header(layout, catalogue):
        return problem
    if not layout.having(Role.CASE) and not any(
        catalogue.case(column.about) for column in layout.having(Role.RATING)
    ):
        examples = listed([quoted(name) for name in catalogue.references], 3)
        return Problem(
            f"No column and no heading names this collection's cases, which are {examples}. "
            "Use those names, or say which case each column of ratings is about.",
            '--column "COLUMN=rating:CASE" for each of them',
        )
    if not layout.having(Role.RATING, *COUNTS):
        return Problem(
            f"No column of ratings was found below the header in row {layout.header_row}. "
            "Add a column headed “reader”, or say which column holds whose ratings, or the votes "
            "for which diagnosis.",
            '--column "COLUMN=rating:READER" or --column "COLUMN=votes:DIAGNOSIS"',
        )
    return None
