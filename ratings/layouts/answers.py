"""Reading individual readers' answers, whose case and reader come from cells or headings."""

from collections.abc import Sequence
from functools import cache

from common.tables.reading import Row
from common.text import counted, fold, is_missing, listed, plain_name, quoted
from ratings.layouts import vocabulary
from ratings.layouts.catalogue import NO_RATING, Diagnosis
from ratings.layouts.draft import MOST_CODES
from ratings.layouts.findings import Entry, Findings, Problem
from ratings.layouts.layout import Choices, Column, Role
from ratings.layouts.references import References
from ratings.layouts.rows import without_repeats

MAX_READER_NAME = 200
_YES_OR_NO = dict.fromkeys(("1", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "false", "no", "n"), False
)


def read_answers(
    findings: Findings, rows: Sequence[Row], references: References, choices: Choices
) -> None:
    reader = _AnswerReader(findings, references, choices)
    for row in rows:
        reader.read(row)
    reader.finish()


class _AnswerReader:
    def __init__(self, findings: Findings, references: References, choices: Choices) -> None:
        self.findings, self.references, self.choices = findings, references, choices
        self.catalogue, layout = references.catalogue, findings.layout
        self.cases, self.names = layout.having(Role.CASE), layout.having(Role.READER)
        self.levels, self.subtypes = layout.having(Role.EXPERTISE), layout.having(Role.SUBTYPE)
        self.answers = layout.having(Role.RATING) or layout.having(Role.CORRECT, Role.WRONG)[:1]
        self.found: dict[tuple[str, str], list[tuple[Row, Column, Diagnosis]]] = {}
        self.spellings: dict[str, str] = {}
        self.stated: dict[str, str] = {}
        self.unexplained: dict[str, str] = {}
        self.faults: dict[str, list[str]] = {}
        self.skipped = 0
        self.spelt = cache(self._spelt)

    def read(self, row: Row) -> None:
        name = " ".join(row.cell(column.position) for column in self.names).strip()
        for column in self.levels:
            if name and not is_missing(level := row.cell(column.position)):
                self.stated.setdefault(self.spelt(name), level)
        for column in self.answers:
            if not (text := row.cell(column.position)):
                continue
            if self.cases:
                named = row.cell(self.cases[0].position)
                if not named and not self.catalogue.meaning(text):
                    continue  # a row of totals or units
                case = self.references.case(named, f"row {row.number}")
            else:
                named = column.about or self.catalogue.case_in(column.heading) or column.heading
                case = self.references.case(named, f"column {column.letter}")
            if case:
                self._read_cell(row, column, case, name)

    def _read_cell(self, row: Row, column: Column, case: str, name: str) -> None:
        if self.names and vocabulary.is_truth(name):
            # iMRMC defines its truth rows: 1 is the positive class and 0 the other.
            code = fold(row.cell(column.position)).partition(".")[0]
            imrmc = bool(self.cases) and code in ("0", "1")
            label = self.catalogue.labels.get(code == "1", "") if imrmc else ""
            self.references.check(row, column, case, label)
            return
        if self.names and vocabulary.is_summary(name):
            return
        if not self.names:
            name = (column.about or column.heading) if self.cases else f"Row {row.number}"
        reader = self.spelt(name)
        if not reader or len(reader) > MAX_READER_NAME:
            self._fault(
                "The reader's name is missing or too long", row, (self.names or [column])[0]
            )
            return
        if self.cases and not self.names:
            self.stated.setdefault(reader, next(filter(vocabulary.is_group, column.headings), ""))
        diagnosis = self._diagnosis(row, column, self.references.truth_in(row, case))
        if diagnosis == NO_RATING:
            self.skipped += 1
        else:
            self.found.setdefault((case, reader), []).append((row, column, diagnosis))

    def _diagnosis(self, row: Row, column: Column, truth: str) -> Diagnosis:
        text = row.cell(column.position)
        right = self.catalogue.mark(text)
        if column.role is not Role.RATING and fold(text) in _YES_OR_NO:
            right = _YES_OR_NO[fold(text)] == (column.role is Role.CORRECT)
        else:
            self.findings.values[text] += 1
        if right is not None:
            return Diagnosis(truth if right else self.catalogue.opposite(truth))
        diagnosis = self.catalogue.diagnosis(text)
        if diagnosis is None:
            self.unexplained.setdefault(fold(text), f"{quoted(text)} (row {row.number}, {column})")
            # Stands in for its meaning, so that repeats come to light in the same pass.
            return Diagnosis("", fold(text))
        for subtype in self.subtypes:
            finer = self.catalogue.diagnosis(row.cell(subtype.position))
            if finer and finer.subtype and finer.label == diagnosis.label:
                return finer
        return diagnosis

    def _spelt(self, name: str) -> str:
        return self.spellings.setdefault(fold(name), plain_name(name))

    def _fault(self, fault: str, row: Row, column: Column) -> None:
        self.faults.setdefault(f"{fault} in {column}", []).append(str(row.number))

    def finish(self) -> None:
        findings = self.findings
        for fault, rows in self.faults.items():
            findings.problems.append(Problem(f"{fault}, row {listed(rows)}. Correct the file."))
        if self.unexplained:
            findings.problems.append(self._unexplained_problem())
        if self.skipped:
            findings.notices.append(f"Skipping {counted(self.skipped, 'cell')} with no diagnosis.")
        answers = without_repeats(findings, self.choices, self.found)
        findings.entries = [Entry(*key, diagnosis) for key, diagnosis in answers.items()]
        self._place_readers()

    def _unexplained_problem(self) -> Problem:
        negative, positive = self.catalogue.labels[False], self.catalogue.labels[True]
        values = listed(self.unexplained.values())
        self.findings.scores = len(self.unexplained) > 2 and all(
            text[-1].isdigit() for text in self.unexplained
        )
        if self.findings.scores and len(self.unexplained) > MOST_CODES:
            return Problem(
                f"The ratings are scores: {values}. Give the score from which a rating means "
                f"{quoted(positive)}.",
                "--threshold SCORE",
            )
        return Problem(
            f"Not a diagnosis of this collection: {values}. Map each such value to "
            f"{quoted(negative)}, {quoted(positive)}, a subtype, “correct” or “wrong”, or skip it.",
            "--map VALUE=LABEL for each value, or --map VALUE= to skip it",
        )

    def _place_readers(self) -> None:
        told = {fold(name): expertise for name, expertise in self.choices.expertise.items()}
        unplaced = set()
        for reader in dict.fromkeys(entry.reader for entry in self.findings.entries):
            level = self.stated.get(reader, "")
            expertise = told.get(fold(reader), told.get(fold(level)))
            if expertise is None:
                expertise = vocabulary.expertise_of(level) or None
            if expertise is not None:
                self.findings.expertise[reader] = expertise
            elif level:
                unplaced.add(quoted(level))
        if unplaced:
            self.findings.notices.append(
                f"It is not clear whether {listed(sorted(unplaced))} means expert or non-expert. "
                "Set those readers' expertise."
            )
