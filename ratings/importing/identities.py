"""Matching a file's readers to those that the collection has, perhaps under another name.

A form's export calls a reader by their e-mail address and the study's spreadsheet "Expert 1".
Taking them for two people would count every rating twice. But two sites both have a record 1, and
taking those for one person would overwrite the first.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from typing import NamedTuple

from common.text import fold
from ratings.layouts.catalogue import name_parts

Answers = Mapping[str, str]  # the label that one reader gave each case

# Good readers often agree where they are right. Making the same mistakes is what identifies them.
ERRORS_OF_A_PANEL = 3
_ERRORS_OF_ONE_READER = 10
_CORRECTED_SHARE = 0.05
_SHARED_CASES = 2 / 3
_MOST_COMPARISONS = 250_000
MOST_FILE_NAME = 40  # with the longest name in a file, this fits a stored name


class KnownReader(NamedTuple):
    name: str
    imported_as: str  # the name before any renaming
    answers: Answers
    in_this_file: bool  # whether a file of the same name gave them ratings


class Matches(NamedTuple):
    """The stored name of each of a file's readers."""

    names: dict[str, str]
    by_answers: dict[str, str]  # known under quite another name
    namesakes: list[str]  # taken for new, although a known reader has the same number


class _Overlap(NamedTuple):
    """How two sets of answers compare on the cases that both have."""

    cases: int
    differing: int
    shared_errors: int
    most_cases: int  # of either

    @property
    def is_wide(self) -> bool:
        enough = self.cases >= _SHARED_CASES * self.most_cases
        return enough or self.shared_errors >= _ERRORS_OF_ONE_READER


class _Comparer:
    """Compares answers as bit sets, so that every pair of two large panels is quick."""

    def __init__(self, truths: Answers) -> None:
        self._positions = {case: at for at, case in enumerate(truths)}
        self._labels: dict[str, int] = {}
        self._right = self.encode(truths)[1]

    def encode(self, answers: Answers) -> tuple[int, int]:
        cases = labels = 0
        for case, label in answers.items():
            if (at := self._positions.get(case)) is not None:
                plane = self._labels.setdefault(label, len(self._labels))
                cases |= 1 << at
                labels |= 1 << (plane * len(self._positions) + at)
        return cases, labels

    def overlap(self, first: tuple[int, int], second: tuple[int, int]) -> _Overlap:
        cases, agreed = (first[0] & second[0]).bit_count(), first[1] & second[1]
        return _Overlap(
            cases,
            cases - agreed.bit_count(),
            agreed.bit_count() - (agreed & self._right).bit_count(),
            max(first[0].bit_count(), second[0].bit_count()),
        )


def match_readers(
    given: Mapping[str, Answers],
    known: Sequence[KnownReader],
    truths: Answers,
    file: str,
    numbered: Collection[str],
    all_new: bool,
) -> Matches:
    """Match a file's readers to known ones, and give the rest names that are free.

    The names of the `numbered` readers mean nothing outside their file. With `all_new`, only the
    very same file again finds known readers.
    """
    comparer = _Comparer(truths)
    new = {name: comparer.encode(answers) for name, answers in given.items()}
    old = {reader.name: comparer.encode(reader.answers) for reader in known}
    panels, ranked = _namesakes(given, known), []
    for suffix, panel in panels.items():
        overlaps = [comparer.overlap(new[name], old[other.name]) for name, other in panel.items()]
        total = _Overlap(*map(sum, zip(*overlaps, strict=True)))
        same_file = all(reader.in_this_file for reader in panel.values())
        identical = len(panel) == len(given) and total.cases - total.differing == total.most_cases
        if (suffix and same_file and identical) if all_new else _is_same_panel(total, same_file):
            ranked.append((total.differing / total.cases, suffix))
    names: dict[str, str] = {}
    for _, suffix in sorted(ranked):
        names = {name: reader.name for name, reader in panels[suffix].items()} | names
    by_answers: dict[str, str] = {}
    if not all_new:
        named = [name for name in given if name not in names and name not in numbered]
        taken = set(names.values())
        names |= _same_names(named, [reader for reader in known if reader.name not in taken])
        taken = set(names.values())
        by_answers = _same_answers(
            {name: answers for name, answers in new.items() if name not in names},
            {name: old[name] for name in sorted(old) if name not in taken and old[name][0]},
            comparer,
        )
        names |= by_answers
    unknown = [name for name in given if name not in names]
    namesakes = [n for n in unknown if n in numbered and any(n in p for p in panels.values())]
    local = [name for name in unknown if all_new or name in numbered]
    used = {fold(name) for reader in known for name in (reader.name, reader.imported_as)}
    local += [name for name in unknown if fold(name) in used]
    suffix = next(s for s in file_suffixes(file) if used.isdisjoint(fold(n + s) for n in local))
    names |= {name: name for name in unknown} | {name: name + suffix for name in local}
    return Matches(names, by_answers, namesakes)


def file_suffixes(file: str) -> Iterator[str]:
    """Yield the endings that tell a file's readers from their namesakes, best first."""
    yield f" ({file[:MOST_FILE_NAME]})"
    for number in count(2):
        yield f" ({file[:MOST_FILE_NAME]}, {number})"


def _namesakes(
    given: Iterable[str], known: Sequence[KnownReader]
) -> dict[str, dict[str, KnownReader]]:
    """Group the known readers who have the file's names by what follows those, as in "(a.csv)"."""
    names = {fold(name): name for name in given}
    panels: dict[str, dict[str, KnownReader]] = {}
    for reader in known:
        stored = reader.imported_as
        for end in (len(stored), *(found.start() for found in re.finditer(r" \(", stored))):
            if name := names.get(fold(stored[:end])):
                panels.setdefault(stored[end:], {})[name] = reader
                break
    return panels


def _is_same_panel(total: _Overlap, same_file: bool) -> bool:
    """Return whether namesakes' answers are the known ones again, perhaps corrected."""
    if not total.cases:
        return False
    if same_file and total.differing == total.cases > 2:
        return True  # the codes had been mapped the wrong way round
    corrected = total.differing <= min(total.shared_errors, max(_CORRECTED_SHARE * total.cases, 1))
    return corrected and (same_file or total.shared_errors >= ERRORS_OF_A_PANEL)


def _same_names(names: Sequence[str], known: Sequence[KnownReader]) -> dict[str, str]:
    """Match names to known ones, ignoring letter case, spacing and leading zeros."""
    matches: dict[str, str] = {}
    for key, field in product((fold, name_parts), ("name", "imported_as")):
        taken = set(matches.values())
        by_key = {key(getattr(r, field)): r.name for r in known if r.name not in taken}
        for name in names:
            if name not in matches and key(name) and key(name) in by_key:
                matches[name] = by_key.pop(key(name))
    return matches


def _same_answers(
    new: Mapping[str, tuple[int, int]], known: Mapping[str, tuple[int, int]], comparer: _Comparer
) -> dict[str, str]:
    """Match readers whose answers to the same cases are too alike to be two people's."""
    by_answers: dict[tuple[int, int], list[str]] = {}
    for name, answers in known.items():
        by_answers.setdefault(answers, []).append(name)
    matches = {
        name: alike.pop(0) for name, answers in new.items() if (alike := by_answers.get(answers))
    }

    def match_within(differing_share: float) -> None:
        others = [name for name in new if name not in matches]
        free = sorted(known.keys() - set(matches.values()))
        for name in others if len(others) * len(free) <= _MOST_COMPARISONS else ():
            overlaps = ((comparer.overlap(new[name], known[other]), other) for other in free)
            near = [
                (overlap.differing, -overlap.cases, other)
                for overlap, other in overlaps
                if overlap.is_wide and overlap.differing <= differing_share * overlap.cases
            ]
            if near:
                matches[name] = min(near)[2]
                free.remove(matches[name])

    match_within(0)
    errors = sum(comparer.overlap(new[n], known[k]).shared_errors for n, k in matches.items())
    needed = ERRORS_OF_A_PANEL if len(matches) > 1 else _ERRORS_OF_ONE_READER
    # In two large panels, some pairs agree by chance.
    if errors < needed or len(matches) < min(len(new), len(known)) / 2:
        return {}
    match_within(_CORRECTED_SHARE)
    return matches
