"""Reading individual readers' answers, whose case and reader come from cells or headings."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from common.tables.reading import Row
from common.text import counted, fold, is_missing, listed, plain_name, quoted
from ratings.layouts import vocabulary
from ratings.layouts.catalogue import NO_RATING, Diagnosis
from ratings.layouts.findings import Entry, Findings, Problem
from ratings.layouts.guessing.draft import REFERENCE_DISAGREEMENT
from ratings.layouts.layout import Choices, Column, Role
from ratings.layouts.references import References
from ratings.layouts.rows import row_list, without_repeats
from ratings.layouts.titles import Titles

MAX_READER_NAME = 200
_RECORD_NUMBER = re.compile(r"\d+([.,]0)?")
_YES_OR_NO = dict.fromkeys(("1", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "false", "no", "n"), False
)


def read_answers(
    findings: Findings, rows: Sequence[Row], references: References, choices: Choices
) -> None:
    reader = _AnswerReader(findings, references, choices)
    reader.find_references(rows)
    for row in rows:
        reader.read(row)
    reader.finish()


def _bit(text: str) -> bool | None:
    return {"0": False, "1": True}.get(fold(text).partition(".")[0])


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
        self.skipped: list[int] = []
        self.only_wrong: list[int] = []  # rows that do not say which other class was chosen
        self.without_case: list[int] = []
        self.without_name: list[int] = []
        self.titles = Titles(findings, choices)
        self.truths: set[str] = set()  # the "readers" that are the reference diagnosis
        self.binary: set[str] = set()  # those of them that are given as iMRMC does, by 0 and 1
        self.summaries: dict[str, None] = {}
        self.by_record = any(column.is_named(vocabulary.RECORD) for column in self.names) or not (
            self.cases or any(column.is_named(*vocabulary.NAMES) for column in self.names)
        )
        self.spelt = cache(self._spelt)
        wide = self.answers if self.cases and not self.names else []
        self.present = {fold(name): name for c in wide if (name := c.about or c.heading)}

    def find_references(self, rows: Sequence[Row]) -> None:
        """Find the "readers" that are the truth. For "GT" or "Gold", the answers must show it."""
        names = dict.fromkeys(map(self._name, rows)) if self.names else {}
        for name in filter(vocabulary.is_truth, names):
            own = [row for row in rows if self._name(row) == name]
            texts = {row.cell(column.position) for row, column in product(own, self.answers)}
            if self.cases and all(_bit(text) is not None or is_missing(text) for text in texts):
                self.binary.add(name)
            if vocabulary.TRUTH_OR_NAME.fullmatch(vocabulary.heading_words(name)):
                told = self.titles.told(name)
                if told or self._errs(name, own):
                    self.findings.notices.append(
                        f"Taking {quoted(name)} for a reader, not for the reference diagnosis."
                    )
                    continue
                self.findings.titles[name] = ""
                remedy = " If it is a reader, set their expertise."
            else:
                remedy = ""
            self.truths.add(name)
            self.findings.notices.append(
                f"Taking {quoted(name)} for the reference diagnosis, not for a reader.{remedy}"
            )

    def _errs(self, name: str, rows: Sequence[Row]) -> bool:
        """Return whether the rows differ from the collection more than a reference would."""
        catalogue, as_answers, as_truth = self.catalogue, [], []
        for row, column in product(rows, self.answers):
            text = row.cell(column.position)
            case = catalogue.case(self._case_text(row, column))
            if case and (found := catalogue.diagnosis(text)) and found.label:
                reference = catalogue.references[case].label
                as_answers.append(found.label != reference)
                as_truth.append((self._imrmc_truth(name, case, text) or found.label) != reference)
        return min(sum(as_answers), sum(as_truth)) > REFERENCE_DISAGREEMENT * len(as_answers)

    def _imrmc_truth(self, name: str, case: str, text: str) -> str:
        """Return what an iMRMC truth row says of a case: only whether it is positive (1) or not."""
        if name not in self.binary or (positive := _bit(text)) is None:
            return ""
        reference = self.catalogue.references[case].label
        if self.catalogue.labels[reference] == positive:
            return reference
        return self.catalogue.sole_class(positive) or ("positive" if positive else "negative")

    def _name(self, row: Row) -> str:
        return " ".join(row.cell(column.position) for column in self.names).strip()

    def _case_text(self, row: Row, column: Column) -> str:
        if self.cases:
            return row.cell(self.cases[0].position)
        return column.about or column.heading

    def read(self, row: Row) -> None:
        name = self._name(row)
        if not self.cases and vocabulary.is_nobody(name):
            name = f"Row {row.number}"
            self.findings.numbered.add(name)
            if self.names and any(row.cell(column.position) for column in self.answers):
                self.without_name.append(row.number)
        elif self.by_record and _RECORD_NUMBER.fullmatch(name):
            self.findings.numbered.add(self.spelt(name))
        if name and name not in self.truths and not vocabulary.is_summary(name):
            self.present.setdefault(fold(name), name)
        for column in self.levels:
            if name and not is_missing(level := row.cell(column.position)):
                self.stated.setdefault(self.spelt(name), level)
        for column in self.answers:
            if not (text := row.cell(column.position)):
                continue
            named = self._case_text(row, column)
            if self.cases and not named and not self.catalogue.meaning(text):
                self.without_case.append(row.number)  # totals or units
                continue
            place = f"row {row.number}" if self.cases else f"column {column.letter}"
            if case := self.references.case(named, place):
                self._read_cell(row, column, case, name)

    def _read_cell(self, row: Row, column: Column, case: str, name: str) -> None:
        if name in self.truths:
            truth = self._imrmc_truth(name, case, row.cell(column.position))
            self.references.check(row, column, case, truth)
            return
        if self.names and vocabulary.is_summary(name):
            self.summaries[quoted(name)] = None
            return
        if self.cases and not self.names:
            name = column.about or column.heading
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
            self.skipped.append(row.number)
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
            if label := truth if right else self.catalogue.opposite(truth):
                return Diagnosis(label)
            self.only_wrong.append(row.number)
            return Diagnosis("", "wrong")
        diagnosis = self.catalogue.diagnosis(text)
        if diagnosis is None:
            self.unexplained.setdefault(fold(text), f"{quoted(text)} (row {row.number}, {column})")
            # Stands in for its meaning, so that repeats come to light in the same pass.
            return Diagnosis("", fold(text))
        for subtype in self.subtypes:
            if finer := self.catalogue.subtype_of(diagnosis.label, row.cell(subtype.position)):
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
        if self.only_wrong:
            findings.problems.append(
                Problem(
                    f"A wrong answer is ambiguous with {len(self.catalogue.labels)} classes: the "
                    f"file does not say which was chosen in {row_list(self.only_wrong)}. "
                    "Give the diagnosis that each reader chose."
                )
            )
        if self.unexplained:
            findings.problems.append(self._unexplained_problem())
        answers = without_repeats(findings, self.choices, self.found)
        findings.entries = [Entry(*key, diagnosis) for key, diagnosis in answers.items()]
        self._place_readers()
        findings.notices += self._omissions()

    def _omissions(self) -> Iterator[str]:
        if self.skipped:
            cells = counted(len(self.skipped), "cell")
            yield f"Skipping {cells} with no diagnosis, in {row_list(self.skipped)}."
        if self.without_case:
            yield f"Skipping {row_list(self.without_case)}, with no case and no diagnosis."
        if self.summaries:
            yield f"Skipping {listed(self.summaries)}: a summary, not a reader."
        if self.without_name:
            yield f"No name in {row_list(self.without_name)}: the reader goes by the row's number."
        rated = {fold(reader) for _, reader in self.found}
        if silent := [quoted(name) for key, name in self.present.items() if key not in rated]:
            yield f"Left out, with no rating of this collection's cases: {listed(silent, 10)}."

    def _unexplained_problem(self) -> Problem:
        catalogue, values = self.catalogue, listed(self.unexplained.values())
        numbers = sum(text[-1:].isdigit() for text in self.unexplained)
        are_scores = numbers > catalogue.most_codes and numbers == len(self.unexplained)
        unsplit = [side for side in (True, False) if not catalogue.sole_class(side)]
        self.findings.scores = numbers > 0 and not unsplit
        classes = ", ".join(map(quoted, catalogue.labels))
        mapping = "--map VALUE=LABEL for each value, or --map VALUE= to skip it"
        if unsplit and (are_scores or (numbers and self.choices.threshold is not None)):
            return Problem(
                "A threshold only tells positive from negative, and "
                f"{' and '.join(map(catalogue.why_no_sole_class, unsplit))}. So these scores name "
                f"no single class: {values}. Map each to one of {classes}, or give the diagnoses.",
                mapping,
            )
        if are_scores:
            return Problem(
                f"The ratings are scores: {values}. Give the score from which a rating means "
                f"{quoted(catalogue.sole_class(True))}.",
                "--threshold SCORE",
            )
        marks = ", “correct” or “wrong”," if len(catalogue.labels) == 2 else ","
        may_be_scores = numbers > 2 and not unsplit
        return Problem(
            f"Not a diagnosis of this collection: {values}. Map each such value to "
            f"{classes}, a subtype{marks} or skip it."
            + (" If the numbers are scores, give a threshold." if may_be_scores else ""),
            mapping + (", or --threshold SCORE" if may_be_scores else ""),
        )

    def _place_readers(self) -> None:
        for reader in dict.fromkeys(entry.reader for entry in self.findings.entries):
            expertise = self.titles.told(reader)
            if expertise is None:
                expertise = self.titles.expertise(self.stated.get(reader, ""))
            if expertise is not None:
                self.findings.expertise[reader] = expertise
        self.titles.report()
