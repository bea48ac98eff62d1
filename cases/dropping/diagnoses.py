"""Mapping the diagnoses that folders and spreadsheets give to a collection's classes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from cases.classes.names import by_name
from cases.dropping.proposals.vocabulary import plain
from cases.importing.classes import POSITIVE
from cases.models import Drop
from common.limits import MAX_CLASSES
from common.text import fold, listed, quoted


@dataclass(frozen=True)
class Mapped:
    label: str = ""  # the class; none if the diagnosis is left out
    subtype: str = ""
    is_new: bool = False  # the user has asked for this class to be made


class Diagnoses:
    """The classes of a drop's collection, those that the drop will make, and what leads to each."""

    def __init__(self, drop: Drop) -> None:
        labels = list(drop.collection.labels.prefetch_related("subtypes"))
        self.stored = {label.name: label.positive for label in labels}
        self._positives = drop.positives
        self._chosen = {value: Mapped(**fields) for value, fields in drop.classes.items()}
        self._spelt = {key: label.name for key, label in by_name(labels).items()}
        for mapped in self._chosen.values():
            if mapped.is_new:
                self._spelt.setdefault(fold(mapped.label), mapped.label)
        # What needs no question: a class's name nearly, or the name of just one subtype.
        self._evident: dict[str, Mapped | None] = {}
        self.known = [*by_name(labels)]  # the names of stored classes and subtypes
        for label in labels:
            for key, subtype in by_name(label.subtypes.all()).items():
                own = Mapped(label.name, subtype.name)
                if self._evident.setdefault(_loosely(key), own) != own:
                    self._evident[_loosely(key)] = None
                self.known.append(key)
        self._evident |= {_loosely(key): Mapped(name) for key, name in self._spelt.items()}
        self.found: Counter[str] = Counter()  # files by diagnosis, as first spelt

    def count(self, values: Iterable[str]) -> None:
        spelt: dict[str, str] = {}
        self.found = Counter(spelt.setdefault(fold(value), value) for value in values if value)

    def accept_two(self) -> None:
        """Make classes of the unmapped diagnoses if that gives at most two, as manifests do."""
        if len(self.classes) + len(unmapped := self.unmapped) <= 2:
            self._spelt |= {fold(value): value for value in unmapped}

    def mapped(self, value: str) -> Mapped | None:
        """Return where a diagnosis leads, or None if the user has yet to say."""
        chosen = self._chosen.get(fold(value))
        if chosen and (not chosen.label or fold(chosen.label) in self._spelt):
            return Mapped(self._spelt.get(fold(chosen.label), ""), chosen.subtype)
        if fold(value) in self._spelt:
            return Mapped(self._spelt[fold(value)])
        return self._evident.get(_loosely(value))

    @property
    def unmapped(self) -> list[str]:
        return sorted((value for value in self.found if not self.mapped(value)), key=fold)

    @property
    def new(self) -> dict[str, bool]:
        """Whether each class to be made must not be missed, with those that must not last."""
        used = {mapped.label for mapped in map(self.mapped, self.found) if mapped and mapped.label}
        new = {
            name: self._positives.get(fold(name), _sounds_positive(name))
            for name in sorted(used - self.stored.keys(), key=fold)
        }
        return dict(sorted(new.items(), key=lambda pair: pair[1]))

    @property
    def classes(self) -> dict[str, bool]:
        return self.stored | self.new

    @property
    def obstacles(self) -> list[str]:
        found, classes = [], self.classes
        if unmapped := self.unmapped:
            found.append(f"Say which class is meant by {listed([*map(quoted, unmapped)])}.")
        if len(classes) > MAX_CLASSES:
            found.append(f"That makes {len(classes)} classes. A collection has at most nine.")
        if len(self.stored) < len(classes) == 2 and not any(classes.values()) and not unmapped:
            found.append("Tick the class that must not be missed.")
        return found


def _loosely(name: str) -> str:
    """Ignore punctuation and a plural, but not in a name that is a sign, such as "+"."""
    text = plain(name)
    return text.removesuffix("s") if len(text) > 4 and name[-1].isalnum() else fold(name)


def _sounds_positive(name: str) -> bool:
    said = set(plain(name).removesuffix("s").split())
    return bool(said & POSITIVE) and not said & {"no", "non", "not", "without", "negative"}
