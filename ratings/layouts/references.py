"""Checking a file's cases and reference diagnoses against the collection."""

from common.tables.reading import Row
from common.text import counted, is_missing, listed, quoted
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.findings import Findings, Problem
from ratings.layouts.layout import Column, Role


class References:
    def __init__(self, findings: Findings, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._findings = findings
        self._truth_columns = findings.layout.having(Role.TRUTH)
        self._known: set[str] = set()
        self._unknown: dict[str, str] = {}
        self._blank: dict[str, None] = {}
        self._disagreeing: dict[str, str] = {}
        self._unexplained: set[str] = set()

    def case(self, text: str, place: str) -> str:
        """Return the collection's name for a rated case, or "" after noting that it has none."""
        if case := self.catalogue.case(text):
            self._known.add(case)
        elif text:
            self._unknown.setdefault(text, place)
        else:
            self._blank[place] = None
        return case

    def truth_in(self, row: Row, case: str) -> str:
        """Return the row's truth, which is what its "wrong" is measured against."""
        for column in self._truth_columns:
            if label := self.check(row, column, case):
                return label
        return self.catalogue.references[case].label

    def check(self, row: Row, column: Column, case: str, label: str = "") -> str:
        text = row.cell(column.position)
        found = self.catalogue.mapped(text) or self.catalogue.spelt_out(text)
        label = label or (found.label if found else "")
        reference = self.catalogue.references[case].label
        if label and label != reference:
            self._disagreeing.setdefault(
                case, f"{quoted(case)} in row {row.number} ({label}, not {reference})"
            )
        elif not label and not is_missing(text):
            self._unexplained.add(text)
        return label

    def report(self) -> None:
        notices, problems = self._findings.notices, self._findings.problems
        unknown = listed([f"{quoted(text)} ({place})" for text, place in self._unknown.items()])
        if self._unknown and not self._known:
            examples = listed([quoted(name) for name in self.catalogue.references], 3)
            problems.append(
                Problem(
                    f"None of the file's cases is in this collection: {unknown}. "
                    f"Use the collection's names, such as {examples}."
                )
            )
        elif self._unknown:
            notices.append(
                f"Skipping {counted(len(self._unknown), 'case')} that the collection does not "
                f"have: {unknown}. Correct the names or add the cases, then import again."
            )
        if self._blank:
            problems.append(
                Problem(f"The case is missing in {listed(self._blank)}. Fill it in on every row.")
            )
        if self._disagreeing:
            reversed_codes = len(self._disagreeing) > len(self._known) / 2
            columns = "".join(f"Taking {c} for the file's truth. " for c in self._truth_columns)
            notices.append(
                f"{columns}The file's truth disagrees with the collection on "
                f"{counted(len(self._disagreeing), 'case')}: {listed(self._disagreeing.values())}. "
                + (
                    "Check that the values are not mapped the wrong way round."
                    if reversed_codes
                    else "The collection's diagnosis stands; correct the case if the file is right."
                )
            )
        if self._unexplained and not problems:
            values = listed(sorted(map(quoted, self._unexplained)))
            notices.append(f"The file's truth was not checked where it says {values}.")
