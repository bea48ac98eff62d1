"""The collection's cases and diagnoses, as a file may spell them."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, TypeVar

from common.errors import Refusal
from common.text import fold, is_missing, listed, parse_number, quoted
from ratings.layouts import vocabulary
from ratings.layouts.layout import Choices

_MEDIA_SUFFIX = re.compile(r"\.(mp4|mov|avi|mpe?g|wmv|mkv|webm|png|jpe?g|tiff?|mkt)$")
_WORD = re.compile(r"[^\W_]+")

Named = TypeVar("Named")


class Diagnosis(NamedTuple):
    label: str
    subtype: str = ""


NO_RATING = Diagnosis("")
MARKS = {"correct": True, "wrong": False}
SIDES = {"positive": True, "negative": False}
_SPARE_CODES = 6  # for subtypes, "unsure" and the like


class Catalogue:
    """A lookup of cases and diagnoses: exact first, then loose where only one can be meant."""

    def __init__(
        self,
        references: Mapping[str, Diagnosis],
        labels: Mapping[str, bool],
        subtypes: Sequence[Diagnosis],
        choices: Choices,
        former_names: Sequence[tuple[str, Diagnosis]] = (),
    ) -> None:
        """`labels` are the classes in order, each with whether it is positive.

        A former name counts only where no present one is spelt like it.
        """
        self.references, self.labels = references, labels
        self.most_codes = len(labels) + _SPARE_CODES  # more distinct values are no set of codes
        self._threshold = choices.threshold
        self._cases = _index({name: name for name in references}, fold, name_parts)
        self._longest_name = max((len(_WORD.findall(name)) for name in references), default=0)
        classes = {name: Diagnosis(name) for name in labels}
        self.diagnoses = [*classes.values(), *subtypes]
        present = {_joined(known.subtype or known.label) for known in self.diagnoses}
        free = [(name, known) for name, known in former_names if _joined(name) not in present]
        self._diagnoses = (
            _by_spelling(free)
            | _by_spelling((name, known) for name, known in free if not known.subtype)
            | _by_spelling((subtype.subtype, subtype) for subtype in subtypes)
            | _index(classes, fold, _joined)
        )
        self._subtypes = {
            label: _by_spelling(
                (name, s) for name, s in former_names if s.subtype and s.label == label
            )
            | _index({s.subtype: s for s in subtypes if s.label == label}, fold, _joined)
            for label in labels
        }
        self._mapped: dict[str, Diagnosis] = {}
        self._marks: dict[str, bool] = {}
        for value, name in choices.values.items():
            if fold(name) in MARKS and not self._spelt_out(name):
                self._marks[_code(value)] = MARKS[fold(name)]
            else:
                self._mapped[_code(value)] = self._target(name)
        # A large file repeats a few texts many times.
        self.case: Callable[[str], str] = cache(self._case)
        self.case_in: Callable[[str], str] = cache(self._case_in)
        self.spelt_out: Callable[[str], Diagnosis | None] = cache(self._spelt_out)
        self.subtype_of: Callable[[str, str], Diagnosis | None] = cache(self._subtype_of)
        self.diagnosis: Callable[[str], Diagnosis | None] = cache(self._diagnosis)

    def mapped(self, text: str) -> Diagnosis | None:
        """Return what the user said that this value means."""
        return self._mapped.get(_code(text)) if self._mapped else None

    def mark(self, text: str) -> bool | None:
        """Return whether the reader was right, if the user said that this value tells only that."""
        return self._marks.get(_code(text)) if self._marks else None

    def meaning(self, text: str) -> str | None:
        """Return the value's meaning as in `Choices.values`, or None if it has none yet."""
        if (mark := self.mark(text)) is not None:
            return "correct" if mark else "wrong"
        found = self.diagnosis(text)
        return None if found is None else found.subtype or found.label

    def diagnosis_ending(self, heading: str) -> Diagnosis | None:
        """Return the diagnosis that ends a heading such as "Readers who chose adenoma"."""
        found = _WORD.findall(fold(heading)[-200:])
        for start in range(len(found)):
            if diagnosis := self.spelt_out(" ".join(found[start:])):
                return None if {"not", "non", "no", "than"} & {*found[1:start]} else diagnosis
        return None

    def opposite(self, label: str) -> str:
        """Return the class that a wrong answer must have chosen, or "" if there are several."""
        return _only([name for name in self.labels if name != label])

    def sole_class(self, positive: bool) -> str:
        """Return the positive or the negative class, or "" unless there is exactly one."""
        return _only(self._side(positive))

    def why_no_sole_class(self, positive: bool) -> str:
        names, side = self._side(positive), "positive" if positive else "negative"
        if not names:
            return f"no class of this collection is {side}"
        return f"{len(names)} classes are {side} ({listed(list(map(quoted, names)), len(names))})"

    def _side(self, positive: bool) -> list[str]:
        return [name for name, is_positive in self.labels.items() if is_positive == positive]

    def _case(self, text: str) -> str:
        key = fold(text)
        stem = _MEDIA_SUFFIX.sub("", re.split(r"[/\\]", key)[-1])
        keys = (
            key,
            name_parts(key),
            *((stem, name_parts(stem)) if _MEDIA_SUFFIX.search(key) else ()),
        )
        return next((self._cases[key] for key in keys if key in self._cases), "")

    def _case_in(self, heading: str) -> str:
        """Return the one case that a heading such as "Diagnosis [polyp 7]" names."""
        for whole in (heading, *re.findall(r"\[(.*?)\]", heading)):
            if case := self.case(whole):
                return case
        found = _WORD.findall(fold(heading)[:500])
        for length in range(self._longest_name + 1, 0, -1):
            cases = {
                self._case_at(found, start, length) for start in range(len(found) - length + 1)
            } - {""}
            if cases:
                return cases.pop() if len(cases) == 1 else ""
        return ""

    def _case_at(self, found: list[str], start: int, length: int) -> str:
        parts = name_parts(" ".join(found[start : start + length]))
        if parts and vocabulary.CASE_NOUN.fullmatch(parts[0]) and parts[1:] in self._cases:
            return self._cases.get(parts) or self._cases[parts[1:]]
        # A bare number or letter in a question is more often the question's own, or "a".
        if len(parts) == 1 and (parts[0].isdigit() or len(parts[0]) == 1):
            return ""
        return self._cases.get(parts, "")

    def _spelt_out(self, text: str) -> Diagnosis | None:
        return self._diagnoses.get(fold(text)) or self._diagnoses.get(_joined(text))

    def _diagnosis(self, text: str) -> Diagnosis | None:
        """Return the diagnosis that a value means, or None if nobody has explained it."""
        if known := self.mapped(text) or self.spelt_out(text):
            return known
        if is_missing(text):
            return NO_RATING
        if self._threshold is None:
            return None
        try:
            label = self.sole_class(parse_number(text) >= self._threshold)
        except ValueError:
            return None
        return Diagnosis(label) if label else None

    def _subtype_of(self, label: str, text: str) -> Diagnosis | None:
        """Return the subtype of this class that a value means. Classes may share such a name."""
        own = self._subtypes.get(label, {})
        found = self.mapped(text) or own.get(fold(text)) or own.get(_joined(text))
        return found if found and found.subtype and found.label == label else None

    def _target(self, name: str) -> Diagnosis:
        if not name:
            return NO_RATING
        if diagnosis := self._spelt_out(name):
            return diagnosis
        names = ", ".join(quoted(known.subtype or known.label) for known in self.diagnoses)
        raise Refusal(f"{quoted(name)} is not a diagnosis of this collection, which has {names}.")


def _only(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else ""


@lru_cache(maxsize=1024)
def _code(text: str) -> str:
    """Return a key that is the same for 1, 1.0 and 1.000000."""
    try:
        return repr(parse_number(text, "," if "," in text else "."))
    except ValueError:
        return fold(text)


def _joined(text: str) -> str:
    """Return a key that equates "no-resection" and "No resection", but not "HP+" and "HP-"."""
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)", "", fold(text)).removesuffix(".")


def name_parts(text: str) -> tuple[str, ...]:
    """Return a key that equates "Case 07" and "case_7", but not "1-12" and "11-2"."""
    found = re.findall(r"^-|\d+|[^\W\d_]+|[+]", fold(text))
    return tuple(part.lstrip("0") or "0" for part in found)


def _index(named: Mapping[str, Named], *keys: Callable[[str], Hashable]) -> dict[Hashable, Named]:
    """Index each thing under each of its keys. An earlier, stricter key wins."""
    index: dict[Hashable, Named] = {}
    for key in reversed(keys):
        index |= _unambiguous((key(name), thing) for name, thing in named.items())
    return index


def _by_spelling(named: Iterable[tuple[str, Diagnosis]]) -> dict[Hashable, Diagnosis]:
    return _unambiguous((key(name), known) for name, known in named for key in (fold, _joined))


def _unambiguous(pairs: Iterable[tuple[Hashable, Named]]) -> dict[Hashable, Named]:
    found: dict[Hashable, set[Named]] = {}
    for key, thing in pairs:
        found.setdefault(key, set()).add(thing)
    return {key: things.pop() for key, things in found.items() if key and len(things) == 1}
