"""The result of reading a rating file: its ratings, notices and problems."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ratings.layouts.catalogue import Diagnosis
from ratings.layouts.layout import Column, Layout


class Entry(NamedTuple):
    case: str
    reader: str
    diagnosis: Diagnosis


class VoteCount(NamedTuple):
    case: str
    expertise: str
    votes: Counter[str]  # by class

    @property
    def readers(self) -> int:
        return self.votes.total()


class Problem(NamedTuple):
    """A fault that stops the import. `option` is the command-line option that remedies it."""

    message: str
    option: str = ""


@dataclass
class Findings:
    layout: Layout
    entries: list[Entry] = field(default_factory=list)
    tallies: list[VoteCount] = field(default_factory=list)
    expertise: dict[str, str] = field(default_factory=dict)  # by reader, where it is stated
    # Job titles and names that `Choices.expertise` can settle, with what it says of each.
    titles: dict[str, str] = field(default_factory=dict)
    numbered: set[str] = field(default_factory=set)  # readers known only by a row or record number
    values: Counter[str] = field(default_factory=Counter)  # as the file spells them
    selectors: dict[Column, list[str]] = field(default_factory=dict)  # to choose rows by
    repeats: int = 0
    scores: bool = False  # numbers that a threshold would explain
    needs_sheet: bool = False
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
