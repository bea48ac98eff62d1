"""A rating table's layout, as the role of each column, and the user's choices about it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from common.errors import Refusal
from common.tables.reading import Row, column_letter
from common.text import fold, quoted
from ratings.layouts.vocabulary import HISTOLOGY, ONE_READER, PREDICTED, TRUTH, heading_words


class Role(StrEnum):
    IGNORE = "ignore"
    CASE = "case"
    READER = "reader"
    EXPERTISE = "expertise"
    TRUTH = "truth"
    RATING = "rating"
    SUBTYPE = "subtype"
    TOTAL = "total"
    WRONG = "wrong"
    CORRECT = "correct"
    VOTES = "votes"


COUNTS = (Role.TOTAL, Role.WRONG, Role.CORRECT, Role.VOTES)


class Shape(StrEnum):
    ROW_PER_RATING = "a row per rating"
    COLUMN_PER_READER = "a column per reader"
    ROW_PER_READER = "a row per reader"
    COUNTS = "counts for each case"


@dataclass(frozen=True, eq=False)
class Column:
    position: int
    headings: tuple[str, ...]  # survey tools write two or three header rows
    role: Role = Role.IGNORE
    about: str = ""  # whose ratings, which case's ratings, or votes for which diagnosis
    guessed: bool = False  # the role rests on the values alone, so the user is told

    @property
    def letter(self) -> str:
        return column_letter(self.position)

    @property
    def heading(self) -> str:
        return " · ".join(self.headings)

    def is_named(self, *patterns: re.Pattern[str]) -> bool:
        return any(p.fullmatch(heading_words(text)) for p in patterns for text in self.headings)

    def mentions(self, *patterns: re.Pattern[str]) -> bool:
        return any(p.search(heading_words(text)) for p in patterns for text in self.headings)

    @property
    def names_truth(self) -> bool:
        """Whether it is the truth: "Histology", not "Predicted histology" or "Pathology fellow"."""
        return self.mentions(TRUTH) or (
            self.mentions(HISTOLOGY) and not self.mentions(ONE_READER, PREDICTED)
        )

    def __str__(self) -> str:
        return f"column {self.letter}" + (f" {quoted(self.heading)}" if self.headings else "")


class Question(NamedTuple):
    """A role that several readings of the table would give differently, so the user must."""

    role: Role
    positions: tuple[int, ...]  # the columns that may have it
    message: str
    option: str


@dataclass(frozen=True)
class Layout:
    sheet: str
    header_row: int
    columns: tuple[Column, ...]
    rows: Sequence[Row]
    questions: tuple[Question, ...] = ()

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def column(self, name: str) -> Column:
        """Return the column with this heading, or else this letter. "$B" is always a letter."""
        for column in self.columns:
            if fold(name) in map(fold, column.headings) and not name.startswith("$"):
                return column
        for column in self.columns:
            if name.removeprefix("$").upper() == column.letter:
                return column
        raise Refusal(f"Row {self.header_row} has no column {quoted(name)}. Give its letter.")

    def option(self, flag: str, column: Column, value: str) -> str:
        """Return a command-line option about the column, as it must be typed in a shell."""
        names = [text for text in column.headings[::-1] if re.fullmatch(r"\w[\w .]{0,29}", text)]
        name = next(
            name
            for name in (*names, column.letter, f"${column.letter}")
            if self.column(name).position == column.position
        )
        text = f"{name}={value}"
        return f"{flag} " + (shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"')

    @property
    def shape(self) -> Shape:
        if not self.having(Role.CASE):
            return Shape.ROW_PER_READER
        if self.having(Role.READER):
            return Shape.ROW_PER_RATING
        if self.having(*COUNTS) and not self.having(Role.RATING):
            return Shape.COUNTS
        return Shape.COLUMN_PER_READER


@dataclass(frozen=True)
class Choices:
    """The user's corrections to a detected layout. A column goes by its heading or its letter."""

    sheet: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # "ROLE" or "ROLE:NAME"
    values: Mapping[str, str] = field(default_factory=dict)  # label, subtype, mark, or "" to skip
    threshold: float | None = None  # scores from here up are positive
    rows: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the values to keep
    keep: str = ""  # "first" or "last" of repeated ratings
    expertise: Mapping[str, str] = field(default_factory=dict)  # by reader, or by a column's value
    new_readers: bool = False  # none of the readers is one that the collection already has
