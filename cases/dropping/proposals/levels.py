"""Guessing what each level of folders, and each part of the files' names, stands for."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from cases.dropping.proposals import vocabulary
from cases.dropping.proposals.vocabulary import diagnosis_in, plain
from common.limits import MAX_CLASSES

MEANINGS = ("diagnosis", "subtype", "patient", "case")


@dataclass
class Level:
    """One position in the paths of equally deep files, with what each file has there."""

    key: str
    values: list[str]
    in_name: bool = False  # a part of the file's name, not a folder
    is_wrapper: bool = False  # the same folder for every file of the drop
    meaning: str = ""  # one of MEANINGS, or none

    @property
    def distinct(self) -> list[str]:
        return list({plain(value): value for value in self.values if value}.values())

    def mostly(self, test: Callable[[str], object]) -> bool:
        distinct = self.distinct
        present = sum(map(bool, self.values)) * 2 > len(self.values)
        return present and sum(bool(test(value)) for value in distinct) * 2 >= len(distinct)


def guess_meanings(levels: Sequence[Level], patients: Sequence[str], known: Container[str]) -> None:
    """Set the levels' meanings. `patients` are the files' own, as DICOM has, or empty."""
    _guess_diagnosis(levels, known)
    free = [level for level in levels if not level.meaning and not _mixes(level, patients)]
    for level in free:
        if level.mostly(vocabulary.names_case) and not level.is_wrapper:
            _give(levels, level, "case")
    for level in sorted(free, key=lambda level: level.is_wrapper):
        # A camera numbers its files, so within a name only the first number counts as a record's.
        is_serial = level.in_name and not level.key.endswith("n0") and level.mostly(str.isdecimal)
        if level.mostly(vocabulary.names_patient) and not is_serial:
            _give(levels, level, "case" if _splits(level, patients) else "patient")

    unknown = [level for level in free if not level.meaning and not level.is_wrapper]
    named = [level for level in levels if not level.is_wrapper]
    if not any(level.mostly(lambda name: diagnosis_in(name, known)) for level in named):
        wordy = [level for level in unknown if _could_be_classes(level)]
        if wordy:
            _give(levels, min(wordy, key=lambda each: len(each.distinct)), "diagnosis")
    for level in unknown:
        if level.in_name or level.meaning or level.mostly(vocabulary.is_date):
            continue
        above = {each.meaning for each in levels[: levels.index(level)]}
        if "patient" in above or _splits(level, patients):
            _give(levels, level, "case")
        elif "case" not in above:
            _give(levels, level, "patient")


def _guess_diagnosis(levels: Sequence[Level], known: Container[str]) -> None:
    def holds_diagnoses(level: Level) -> bool:
        found = [diagnosis_in(value, known) for value in level.distinct]
        # "12 adenoma" and "Polyp 1 adenoma" are cases that mention their diagnosis.
        return (
            level.mostly(lambda name: diagnosis_in(name, known))
            and sum(map(bool, found)) <= 1.5 * len({*map(plain, found)} - {""})
            and not level.mostly(vocabulary.names_case)
            and not level.mostly(vocabulary.names_patient)
        )

    found = list(filter(holds_diagnoses, levels))
    varying = [level for level in found if not level.is_wrapper]
    for level in found:
        name = level.values[0]
        # The folder around everything is often called after the study, as "Barrett 2024" is.
        is_study = level.is_wrapper and (varying or plain(diagnosis_in(name, known)) != plain(name))
        if plain(name) in known or not is_study:
            _give(levels, level, "diagnosis")
            _give(levels, level, "subtype")


def _give(levels: Sequence[Level], level: Level, meaning: str) -> None:
    if not level.meaning and all(each.meaning != meaning for each in levels):
        level.meaning = meaning


def _could_be_classes(level: Level) -> bool:
    count = len(level.distinct)
    repeats = not level.in_name or 2 <= count <= len(level.values) / 2
    return count <= MAX_CLASSES and repeats and not any(map(str.isdigit, "".join(level.distinct)))


def _mixes(level: Level, patients: Sequence[str]) -> bool:
    """Return whether most of the level's folders hold several patients, going by their files."""
    if level.in_name or level.mostly(vocabulary.names_case) or not level.mostly(_has_digit):
        return False
    found = _partners(level.values, patients)
    return sum(len(each) > 1 for each in found) * 2 > len(found)


def _splits(level: Level, patients: Sequence[str]) -> bool:
    """Return whether a patient lies in several folders. An anonymiser gives all files one id."""
    found = _partners(patients, level.values)
    return len(found) > 1 and any(len(each) > 1 for each in found)


def _partners(keys: Sequence[str], values: Sequence[str]) -> list[set[str]]:
    partners = defaultdict(set)
    for key, value in zip(keys, values, strict=True):
        if key and value:
            partners[key].add(plain(value))
    return list(partners.values())


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
