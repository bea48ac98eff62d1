"""A mutable layout, with the column tests that role detection uses."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from common.text import fold, is_missing
from ratings.layouts import vocabulary
from ratings.layouts.catalogue import Catalogue
from ratings.layouts.layout import Column, Layout, Role

# More distinct values than this are no set of codes.
MOST_CODES = 8


class Draft:
    def __init__(self, layout: Layout, catalogue: Catalogue) -> None:
        self.layout, self.catalogue = layout, catalogue
        self._columns = list(layout.columns)
        self._values: list[Counter[str]] = [Counter() for _ in layout.columns]
        for row in layout.rows:
            for values, cell in zip(self._values, row.cells, strict=False):
                if cell:
                    values[cell] += 1

    def finished(self) -> Layout:
        return replace(self.layout, columns=tuple(self._columns))

    def give(self, columns: Iterable[Column], role: Role, about: str = "") -> None:
        for column in columns:
            self._columns[column.position] = replace(column, role=role, about=about)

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
        return next(filter(None, map(self.catalogue.case_in, reversed(column.headings))), "")

    def is_worded(self, column: Column) -> bool:
        """Return whether the column holds diagnoses in words. Numbers could be anything."""
        return not column.mentions(vocabulary.ASIDE) and any(
            self.catalogue.meaning(text) for text in self.values(column) if text[0].isalpha()
        )

    def is_coded(self, column: Column) -> bool:
        values = {fold(text) for text in self.values(column) if not is_missing(text)}
        return (
            bool(values)
            and (len(values) <= MOST_CODES or all(map(self.catalogue.diagnosis, values)))
            and not column.mentions(vocabulary.ASIDE)
        )

    def explained(self, columns: list[Column]) -> list[Column]:
        """Return the columns in which some value has a meaning, or all while none has."""
        return [
            column for column in columns if any(map(self.catalogue.meaning, self.values(column)))
        ] or columns

    def is_reference(self, column: Column) -> bool:
        """Return whether the column never differs from the collection's diagnosis."""
        (case,) = self.having(Role.CASE)
        pairs = {(row.cell(case.position), row.cell(column.position)) for row in self.layout.rows}
        return all(
            found.label in ("", self.catalogue.references[name].label)
            for case_text, text in pairs
            if (name := self.catalogue.case(case_text))
            and (found := self.catalogue.diagnosis(text))
        )

    def expertise_column(self) -> list[Column]:
        headed = [column for column in self.free if column.mentions(vocabulary.EXPERTISE)]
        telling = [
            column
            for column in self.free
            if len(self.values(column)) <= MOST_CODES
            and any(map(vocabulary.expertise_of, self.values(column)))
        ]
        # "expert1@example.org" is a reader's name, and "ask an expert" a comment.
        bare = [column for column in telling if any(map(vocabulary.is_group, self.values(column)))]
        return ([column for column in headed if column in telling] or bare or headed)[:1]
