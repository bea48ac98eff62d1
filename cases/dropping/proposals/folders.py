"""Proposing each file's diagnosis, patient and case from its path."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from cases.dropping.proposals import vocabulary
from cases.dropping.proposals.levels import Level, guess_meanings
from cases.dropping.proposals.vocabulary import plain
from common.text import fold

MOST_NAME_PARTS = 6
_SUFFIX = re.compile(r"(?<=.)\.(?!\d+$)\w{1,5}$")  # a DICOM file may be named by its dotted UID
_NUMBERING = re.compile(r"^\d{1,2}[ ._)-]+(?=[^\W\d])")

Key = tuple[str, ...]


@dataclass
class Proposal:
    path: str
    folders: list[str]  # less those that say only what kind of file they hold
    stem: str  # less the extension and a word such as "WL"
    shown: str
    diagnosis: str = ""
    subtype: str = ""
    patient: str = ""
    lesion: str = ""  # what a level calls the case; without one, a file is a case of its own
    case: str = ""  # a name that no other case of the drop has
    group: Key = field(default=(), repr=False)  # equal for the files of one case


def propose(
    paths: Sequence[str],
    patients: Sequence[str] = (),
    diagnoses: Iterable[str] = (),
    chosen: Mapping[str, str] | None = None,
) -> tuple[list[Proposal], list[list[Level]]]:
    """Return a proposal for each path, and the levels of each depth of path, the commonest first.

    `patients` are the files' own, or empty. `diagnoses` are the collection's classes and subtypes.
    `chosen` holds the user's meanings by `Level.key`, which replace the guesses.
    """
    known, chosen = set(map(plain, diagnoses)), chosen or {}
    around = _shared_length([path.split("/")[:-1] for path in paths])
    proposals = [_read(path, around) for path in paths]
    if all(proposal.shown != "question" for proposal in proposals):
        for proposal in proposals:
            proposal.shown = "question"
    wrappers = _shared_length([proposal.folders for proposal in proposals])
    by_depth = defaultdict(list)
    for number, proposal in enumerate(proposals):
        by_depth[len(proposal.folders)].append(number)
    shapes = []
    for numbers in sorted(by_depth.values(), key=len, reverse=True):
        alike = [proposals[number] for number in numbers]
        levels = _levels(alike, wrappers)
        guess_meanings(levels, [patients[number] if patients else "" for number in numbers], known)
        for level in levels:
            level.meaning = chosen.get(level.key, level.meaning)
        for number, proposal in enumerate(alike):
            _fill(proposal, [(level, level.values[number]) for level in levels], known)
        shapes.append(levels)
    _place_companions(proposals)
    _name_cases(proposals)
    return proposals, shapes


def without_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def _shared_length(paths: Sequence[Sequence[str]]) -> int:
    """Count the leading folders that all the paths have in common."""
    return len([*takewhile(lambda names: len({*names}) == 1, zip(*paths, strict=False))])


def _read(path: str, around: int) -> Proposal:
    *folders, name = path.split("/")
    shown, stem = vocabulary.split_shown(without_suffix(name))
    containers = [folder for folder in folders[around:] if vocabulary.is_container(folder)]
    for folder in reversed(containers):
        shown = shown or vocabulary.split_shown(folder)[0]
    kept = [folder for folder in folders if not vocabulary.is_container(folder)]
    return Proposal(path, kept, stem, shown or "question")


def _levels(alike: Sequence[Proposal], wrappers: int) -> list[Level]:
    depth = len(alike[0].folders)
    levels = [
        Level(f"{depth}f{at}", [each.folders[at] for each in alike], is_wrapper=at < wrappers)
        for at in range(depth)
    ]
    parts = [vocabulary.name_parts(each.stem) for each in alike]
    for at in range(min(max(map(len, parts)), MOST_NAME_PARTS)):
        values = [each[at] if at < len(each) else "" for each in parts]
        if at == 0 or sum(map(bool, values)) * 2 > len(values):
            levels.append(Level(f"{depth}n{at}", values, in_name=True))
    return levels


def _fill(proposal: Proposal, cells: Sequence[tuple[Level, str]], known: set[str]) -> None:
    def value(meaning: str) -> str:
        return " ".join(text for level, text in cells if level.meaning == meaning and text)

    proposal.patient, proposal.lesion = value("patient"), value("case")
    diagnosis = value("diagnosis")
    if not diagnosis:
        folders = [text for level, text in cells if not (level.in_name or level.is_wrapper)]
        found = (vocabulary.diagnosis_in(name, known) for name in (*folders, proposal.stem))
        diagnosis = next(filter(None, found), "")
    proposal.diagnosis, proposal.subtype = (
        text if plain(text) in known else _NUMBERING.sub("", text).replace("_", " ")
        for text in (diagnosis, value("subtype"))
    )
    if plain(proposal.subtype) == plain(proposal.diagnosis):
        proposal.subtype = ""

    last = max((at for at, cell in enumerate(cells) if cell[0].meaning == "case"), default=0)
    if not proposal.lesion:
        names = [*proposal.folders, proposal.stem or without_suffix(proposal.path.split("/")[-1])]
    elif cells[last][0].in_name:
        names = [text for at, (level, text) in enumerate(cells) if at <= last or level.meaning]
        names = [
            name for name in names if plain(name) != plain(diagnosis) or name in proposal.folders
        ]
    else:
        names = proposal.folders[: last + 1]
    proposal.group = tuple(names)


def _place_companions(proposals: Sequence[Proposal]) -> None:
    """Put white-light pictures and histology with the question that they lie beside."""
    by_folder = defaultdict(list)
    for proposal in proposals:
        by_folder[tuple(proposal.folders)].append(proposal)
    for folder, files in by_folder.items():
        questions = [file for file in files if file.shown == "question"]
        stems = {plain(file.stem): file for file in questions}
        numbered = defaultdict(list)
        for file in stems.values():
            numbered[_numbers(file.stem)].append(file)
        strays = []
        for file in files:
            if file.shown == "question" or file.lesion or not questions:
                continue
            tokens = plain(file.stem).split()
            starts = (" ".join(tokens[:end]) for end in range(len(tokens), 0, -1))
            mates = [stems[start] for start in starts if start in stems][:1]
            mates = mates or (numbered[_numbers(file.stem)] if _numbers(file.stem) else [])
            if len(mates) == 1:
                file.group, file.lesion = mates[0].group, mates[0].lesion
            else:
                strays.append(file)
        # "WL.jpg" among a patient's clips: they all show one lesion.
        owners = {(file.patient, file.lesion) for file in questions}
        if strays and len(owners) == 1 and (questions[0].patient or len(stems) == 1) and folder:
            for file in files:
                file.group, file.lesion = folder, folder[-1]


def _numbers(text: str) -> Key:
    return tuple(number.lstrip("0") for number in re.findall(r"\d+", text))


def _name_cases(proposals: Sequence[Proposal]) -> None:
    """Name each case after its patient and lesion, or after its whole path where those repeat."""
    groups = defaultdict(list)
    for proposal in proposals:
        groups[tuple(map(fold, proposal.group))].append(proposal)
    names = {}
    for key, files in groups.items():
        first = min(files, key=lambda file: file.shown != "question")
        own = first.lesion or first.group[-1]
        has_patient = f" {plain(first.patient)} " in f" {plain(own)} "
        names[key] = own if has_patient else f"{first.patient} {own}".strip()
    uses = Counter(map(fold, names.values()))
    shared = _shared_length([key[:-1] for key in groups])
    for key, files in groups.items():
        name = names[key] if uses[fold(names[key])] == 1 else " / ".join(files[0].group[shared:])
        for file in files:
            file.case = name
