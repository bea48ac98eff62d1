"""What importing a drop would do. Folders propose, a spreadsheet overrules, and edits win."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath

from cases.dropping.diagnoses import Diagnoses
from cases.dropping.names import Names, Stored
from cases.dropping.proposals.folders import Proposal, propose
from cases.dropping.proposals.vocabulary import plain, record_number
from cases.dropping.tables import Values, best_join
from cases.importing.classes import MAX_LENGTHS
from cases.importing.patterns import natural_order
from cases.models import Arrival, Drop, DroppedFile, Shown
from common.limits import MAX_FILES_IN_CASE
from common.text import counted, fold, quoted

OF_THE_CASE = ("diagnosis", "subtype", "patient", "history", "explanation")


@dataclass(eq=False)
class Item:
    """A dropped file as it would be imported, or a manifest's further row."""

    file: DroppedFile | None
    path: str = ""
    proposed: Values = field(default_factory=dict)
    joined: Values = field(default_factory=dict)
    edits: Values = field(default_factory=dict)
    values: Values = field(default_factory=dict)  # the outcome of those three
    skipped: str = ""  # why it is not imported
    problem: str = ""  # why nothing can be imported until it is corrected or left out
    note: str = ""
    is_overruled: bool = False  # the spreadsheet gives it another class than its path does

    def __getitem__(self, name: str) -> str:
        return str(self.values.get(name, ""))

    @property
    def checksum(self) -> str:
        return self.file.checksum if self.file else ""

    @property
    def is_question(self) -> bool:
        return self["shown"] in ("", Shown.QUESTION)


class Plan:
    def __init__(self, drop: Drop) -> None:
        self.drop = drop
        files = sorted(drop.files.exclude(state=Arrival.UNPACKED), key=_order)
        usable = [file for file in files if file.state != Arrival.UNREADABLE]
        self.diagnoses = Diagnoses(drop)
        self.names = Names(drop.collection, {file.patient for file in usable} - {""})
        patients, known = [file.patient for file in usable], self.diagnoses.known
        proposals, self.levels = propose([*_distinct_paths(usable)], patients, known, drop.levels)
        self.proposals = {proposal.path: proposal for proposal in proposals}
        self.tables = list(drop.tables.all())
        self.join = best_join(self.tables, proposals)
        self.is_manifest = bool(self.join and self.join.is_manifest)

        self.items = [
            Item(file, proposal.path, edits=file.edits)
            for file, proposal in zip(usable, proposals, strict=True)
        ]
        self._propose(proposals)
        self.extra: list[Item] = []
        self._apply_table()
        self._match_patients()
        self.cases: dict[str, list[Item]] = defaultdict(list)
        for item in self._in_order():
            item.values = item.proposed | item.joined | item.edits
            item.skipped = item.skipped or self._reason_to_skip(item)
            self.cases[fold(item["case"])].append(item)
        self._skip_repeats()
        for items in self.cases.values():
            _agree([item for item in items if not item.skipped])
        self.diagnoses.count(item["diagnosis"] for item in self.imported)
        if self.is_manifest:
            self.diagnoses.accept_two()
        for items in self.cases.values():
            self._check([item for item in items if not item.skipped])
        self.items += [
            Item(file, file.path, skipped=file.problem)
            for file in files
            if file.state == Arrival.UNREADABLE
        ]

    @property
    def imported(self) -> list[Item]:
        return [item for items in self.cases.values() for item in items if not item.skipped]

    @property
    def missing(self) -> list[DroppedFile]:
        return [i.file for i in self.items if i.file and i.file.state == Arrival.EXPECTED]

    @property
    def generates_names(self) -> bool:
        """By default yes, unless a manifest has given names on purpose."""
        if self.drop.generate_names is not None:
            return self.drop.generate_names
        if not (self.join and self.is_manifest):
            return True
        cases = {item["case"] for item in self.imported}
        renamed = any(fold(self.names.case(name, False)) != fold(name) for name in cases)
        unlisted = any(not item.joined for item in self.imported)
        return renamed or unlisted or "case" not in map(plain, self.join.table.header)

    @property
    def obstacles(self) -> list[str]:
        """What keeps the drop from being imported."""
        found = self.diagnoses.obstacles
        if missing := len(self.missing):
            found.append(f"{counted(missing, 'file')} did not arrive yet.")
        for problem, times in Counter(item.problem for item in self.imported).most_common(5):
            if problem:
                found.append(f"{counted(times, 'file')}: {problem}")
        if not (found or self.imported):
            unread = self.join.table.problem if self.join and not self.items else ""
            found.append(unread or "There is nothing to import.")
        return found

    def _propose(self, proposals: list[Proposal]) -> None:
        """Take the proposals, except that a case which is stored already keeps what it has."""
        groups = defaultdict(list)
        for item, proposal in zip(self.items, proposals, strict=True):
            names = ("diagnosis", "subtype", "patient", "case", "shown")
            item.proposed = {name: getattr(proposal, name) for name in names}
            groups[fold(proposal.case)].append((item, proposal))
        for group in groups.values():
            held = [self.names.asking.get(item.checksum) for item, _ in group]
            holder, first = next(filter(None, held), None), group[0][1]
            # Every camera has a "clip 1", so a file's name does not make it part of a stored case.
            name = first.case if holder or first.lesion else self._free_name(first.case, groups)
            for (item, _), own in zip(group, held, strict=True):
                item.proposed["case"] = name
                if stored := own or holder:
                    item.proposed |= _as_stored(stored, item)

    def _free_name(self, name: str, taken: dict[str, list[tuple[Item, Proposal]]]) -> str:
        if not self.names.stored_case(name):
            return name
        numbered = (f"{name} ({number})" for number in count(2))
        return next(n for n in numbered if not self.names.stored_case(n) and fold(n) not in taken)

    def _apply_table(self) -> None:
        if not (join := self.join):
            return
        for number, item in enumerate(self.items):
            item.joined, doubt = dict(join.values[number]), join.doubts.get(number, "")
            if not self.is_manifest:
                item.note = doubt or ("No row fits it." if join.matched and not item.joined else "")
                if item.checksum in self.names.asking:
                    item.joined.pop("case", None)
            elif item.joined:
                item.proposed = {}
            elif not item.edits:
                item.skipped = doubt
        for values, place in join.extra:
            file = None if place is None else self.items[place].file
            self.extra.append(Item(file, values.get("file", ""), joined=values))

    def _match_patients(self) -> None:
        """Keep "Doe 4711001" in a folder's name and 4711001 in a spreadsheet one patient."""
        listed = {item.joined.get("patient") for item in self.items}
        for item in self.items:
            folder = item.proposed.get("patient", "")
            if (number := record_number(folder)) and number in listed:
                name = folder if self.names.is_stored_patient(folder) else number
                item.proposed["patient"] = name
                if item.joined.get("patient") == number:
                    item.joined["patient"] = name

    def _in_order(self) -> list[Item]:
        """A manifest gives the order of a case's files. Otherwise the questions come first."""

        def place(item: Item) -> tuple[int, int]:
            shown = item.edits.get("shown") or item.proposed.get("shown") or Shown.QUESTION
            return item.joined.get("row", 0), Shown.values.index(shown)

        return sorted([*self.items, *self.extra], key=place)

    def _reason_to_skip(self, item: Item) -> str:
        stored = self.names.stored_case(item["case"])
        if not item.file:
            return "" if stored else "No readable file of its name was dropped."
        if item.file.left_out:
            return "Left out."
        if not item.file.is_kept:
            return "It has not arrived."
        holder = self.names.asking.get(item.checksum)
        if holder and holder != stored and item.is_question:
            return f"The same file as the stored case {quoted(holder.name)}."
        if stored and item.checksum in stored.checksums and not (item.joined or item.edits):
            return "It is in the collection already."
        return ""

    def _skip_repeats(self) -> None:
        """Skip a second copy of a question, or of any file within a case."""
        firsts: dict[tuple[str, str], Item] = {}
        for item in self.imported:
            if item.file:
                scope = "" if item.is_question else fold(item["case"])
                first = firsts.setdefault((scope, item.checksum), item)
                if first is not item and fold(first["diagnosis"]) == fold(item["diagnosis"]):
                    item.skipped = f"The same file as {quoted(first.path)}."
                elif first is not item:
                    first.problem = item.problem = "The same file has two diagnoses. Leave one out."
        for items in self.cases.values():
            asked = [item for item in items if item.is_question]
            if asked and all(item.skipped.startswith("The same file") for item in asked):
                for item in items:
                    item.skipped = item.skipped or "Its case is a duplicate."

    def _check(self, items: list[Item]) -> None:
        if not items:
            return
        first = items[0]
        mapped = self.diagnoses.mapped(first["diagnosis"]) if first["diagnosis"] else None
        if mapped and not mapped.label:
            for item in items:
                item.skipped = f"{quoted(first['diagnosis'])} is left out."
            return
        stored, problem, note = self.names.stored_case(first["case"]), "", ""
        joins = stored and not any(not i.file or i.checksum in stored.checksums for i in items)
        if not first["diagnosis"]:
            problem = "The diagnosis is missing."
        elif len(items) > MAX_FILES_IN_CASE:
            problem = f"A case can have at most {MAX_FILES_IN_CASE} files. Split this one."
        elif too_long := [name for name, most in MAX_LENGTHS.items() if len(first[name]) > most]:
            problem = f"The {too_long[0]} is over {MAX_LENGTHS[too_long[0]]} characters long."
        elif not stored and not any(item.is_question for item in items):
            problem = "The case has no question. Show a file as one, or give it another case."
        elif stored and joins and stored.checksums and mapped and mapped.label != stored.label:
            problem = "A stored case of this name has another diagnosis. Give this one a new name."
        elif stored and joins and stored.checksums and self._is_anothers(first, stored):
            problem = "A stored case of this name has another patient. Give this one a new name."
        elif stored:
            note = f"{'Joins' if joins else 'Updates'} the stored case {quoted(stored.name)}."
        for item in items:
            item.problem, item.note = item.problem or problem, f"{item.note} {note}".strip()
            self._note_overruling(item)

    def _note_overruling(self, item: Item) -> None:
        """Point out a changed class: the row that fits may be of the patient's other lesion."""
        if "diagnosis" in item.edits or not item.joined.get("diagnosis"):
            return
        said = item.proposed.get("diagnosis", "")
        before, now = self.diagnoses.mapped(said), self.diagnoses.mapped(item["diagnosis"])
        if before and now and before.label not in ("", now.label):
            item.is_overruled = True
            item.note = f"The spreadsheet overrules {quoted(said)}. {item.note}".strip()

    def _is_anothers(self, item: Item, stored: Stored) -> bool:
        patient = self.names.patient(item["patient"], generate=False)
        return fold(patient) not in ("", fold(stored.patient))


def _agree(items: list[Item]) -> None:
    """Give all files of a case the same values: the edited ones, else the table's, and so on."""
    for name in OF_THE_CASE:
        sources = (
            [item.edits[name] for item in items if name in item.edits],
            [item.joined[name] for item in items if item.joined.get(name)],
            [item.proposed[name] for item in items if item.proposed.get(name)],
            [i.file.patient for i in items if name == "patient" and i.file and i.file.patient],
        )
        said = next(filter(None, sources), [""])
        # A folder's subtype belongs to the folder's diagnosis.
        if name == "subtype" and said is sources[2] and any(map(_is_rediagnosed, items)):
            said = [""]
        if len(said) > 1 and len({*map(fold, said)}) > 1:
            for item in items:
                item.problem = f"The files of the case differ in the {name}."
        else:
            for item in items:
                item.values[name] = said[0]


def _is_rediagnosed(item: Item) -> bool:
    return fold(item["diagnosis"]) != fold(item.proposed.get("diagnosis") or item["diagnosis"])


def _as_stored(case: Stored, item: Item) -> Values:
    values = {"case": case.name, "diagnosis": case.label, "subtype": "", "patient": case.patient}
    return values | ({"shown": ""} if item.checksum in case.checksums else {})


def _order(file: DroppedFile) -> tuple[list[str | int], int]:
    return natural_order(file.path), file.pk


def _distinct_paths(files: list[DroppedFile]) -> Iterator[str]:
    """Number the files that share a path: a phone calls every picture image.jpg."""
    seen = Counter[str]()
    for file in files:
        seen[file.path] += 1
        if seen[file.path] == 1:
            yield file.path
        else:
            path = PurePosixPath(file.path)
            yield str(path.with_stem(f"{path.stem} ({seen[file.path]})"))
