"""A mutable layout, with the column tests that role detection uses."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from common.text import fold, is_missing, parse_number
from ratings.layouts import surveys, vocabulary
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.layout import Column, Layout, Question, Role

_MOST_LEVELS = 8  # of expertise
# A study's own reference may differ a little from the collection's. A reader differs more.
REFERENCE_DISAGREEMENT = 0.05


class Draft:
    def __init__(self, layout: Layout, catalogue: Catalogue, told: Sequence[Column] = ()) -> None:
        """`told` are the columns whose role the user chose, which the guesses work around."""
        self.layout, self.catalogue = layout, catalogue
        self.told = {column.position: column for column in told}
        self._questions: list[Question] = []
        self._columns = list(layout.columns)
        self._values: list[Counter[str]] = [Counter() for _ in layout.columns]
        for row in layout.rows:
            for values, cell in zip(self._values, row.cells, strict=False):
                if cell:
                    values[cell] += 1
        self._numbered_by_form = {
            column.position
            for first, repeats in surveys.repeated_titles(layout.columns).items()
            if not catalogue.case_in(first.heading)
            and any(self.values(first).keys() & self.values(column) for column in repeats)
            for column in repeats
        }

    @property
    def is_survey(self) -> bool:
        """Whether a form made the table: it has a form's columns, or one question many times."""
        return bool(self.named(vocabulary.SURVEY)) or any(
            "?" in self._columns[at].heading for at in self._numbered_by_form
        )

    def finished(self) -> Layout:
        return replace(self.layout, columns=tuple(self._columns), questions=tuple(self._questions))

    def give(
        self, columns: Iterable[Column], role: Role, about: str = "", guessed: bool = False
    ) -> None:
        for column in columns:
            self._columns[column.position] = replace(
                column, role=role, about=about, guessed=guessed
            )

    def ask_which(self, columns: Sequence[Column], role: Role, what: str) -> None:
        """Stop the import until the user gives the role to a column, or another to all of these."""
        message = f"Say which column {what}: {' or '.join(map(str, columns[:5]))}."
        options = [self.layout.option("--column", column, role) for column in columns[:5]]
        if len(columns) == 1:
            message = f"Say whether {columns[0]} {what}."
            options.append(self.layout.option("--column", columns[0], Role.IGNORE))
        positions = tuple(column.position for column in columns)
        self._questions.append(Question(role, positions, message, " or ".join(options)))

    def ask_truth_or_reader(self, column: Column) -> None:
        if column.position not in self.told:
            message = f"Say whether {column} is the reference diagnosis or a reader's ratings."
            options = (self.layout.option("--column", column, r) for r in (Role.TRUTH, Role.RATING))
            question = Question(Role.TRUTH, (column.position,), message, " or ".join(options))
            self._questions.append(question)

    def chosen(self, role: Role) -> list[Column]:
        """Return the free columns to which the user gave this role."""
        told = {at for at, column in self.told.items() if column.role is role}
        return [column for column in self.free if column.position in told]

    def untold(self, columns: Iterable[Column]) -> list[Column]:
        return [column for column in columns if column.position not in self.told]

    def having(self, role: Role) -> list[Column]:
        return [column for column in self._columns if column.role is role]

    @property
    def free(self) -> list[Column]:
        return self.having(Role.IGNORE)

    def named(self, *patterns: re.Pattern[str]) -> list[Column]:
        return [column for column in self.free if column.is_named(*patterns)]

    def values(self, column: Column) -> Counter[str]:
        return self._values[column.position]

    def cases_in(self, column: Column) -> int:
        return len(set(map(self.catalogue.case, self.values(column))) - {""})

    def heading_case(self, column: Column) -> str:
        if column.position in self._numbered_by_form:
            return ""
        return next(filter(None, map(self.catalogue.case_in, reversed(column.headings))), "")

    def is_worded(self, column: Column) -> bool:
        """Return whether the column holds diagnoses in words. Numbers could be anything."""
        return not column.mentions(vocabulary.ASIDE) and any(
            self.catalogue.meaning(text) for text in self.values(column) if text[0].isalpha()
        )

    def is_coded(self, column: Column) -> bool:
        catalogue = self.catalogue
        values = {fold(text) for text in self.values(column) if not is_missing(text)}
        return (
            bool(values)
            and (len(values) <= catalogue.most_codes or all(map(catalogue.diagnosis, values)))
            and not column.mentions(vocabulary.ASIDE)
        )

    def numbers(self, column: Column) -> list[float]:
        """Return the distinct values if they are all numbers."""
        with suppress(ValueError):
            texts = (text for text in self.values(column) if not is_missing(text))
            return [parse_number(text, "," if "," in text else ".") for text in texts]
        return []

    def is_measurement(self, column: Column) -> bool:
        """Return whether the column holds quantities, which name nobody."""
        numbers = self.numbers(column)
        return bool(numbers) and (
            column.mentions(vocabulary.MEASUREMENT, vocabulary.TRIAL_DATA, vocabulary.SCORE)
            or not all(number.is_integer() for number in numbers)
        )

    def meanings(self, column: Column) -> int:
        """Return how many different answers the column's values are known to mean."""
        return len(set(map(self.catalogue.meaning, self.values(column))) - {None, ""})

    def explained(self, columns: list[Column]) -> list[Column]:
        """Return the columns in which some value has a meaning, or all while none has."""
        return [
            column for column in columns if any(map(self.catalogue.meaning, self.values(column)))
        ] or columns

    def is_reference(self, column: Column) -> bool:
        """Return whether the column never differs from the collection's diagnosis."""
        return not self.disagreement(column)

    def disagreement(self, column: Column) -> float:
        """Return the share of the column's diagnoses that differ from the collection's."""
        differs = [
            found.label != self.catalogue.references[name].label
            for case_text, text in self.by_case(column)
            if (name := self.catalogue.case(case_text))
            and (found := self.catalogue.diagnosis(text))
            and found.label
        ]
        return sum(differs) / len(differs) if differs else 0

    def by_case(self, *columns: Column) -> set[tuple[str, ...]]:
        """Return the distinct combinations of a case and these columns' cells."""
        positions = [column.position for column in (*self.having(Role.CASE), *columns)]
        return {tuple(map(row.cell, positions)) for row in self.layout.rows}

    def expertise_column(self) -> list[Column]:
        headed = [column for column in self.free if column.mentions(vocabulary.EXPERTISE)]
        telling = [
            column
            for column in self.free
            if len(self.values(column)) <= _MOST_LEVELS
            and any(map(vocabulary.expertise_of, self.values(column)))
        ]
        # "expert1@example.org" is a reader's name, and "ask an expert" a comment.
        bare = [column for column in telling if any(map(vocabulary.is_group, self.values(column)))]
        return ([column for column in headed if column in telling] or bare or headed)[:1]
