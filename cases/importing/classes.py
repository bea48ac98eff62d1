"""Matching a manifest's diagnoses to a collection's classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.utils.text import get_text_list

from cases.classes.names import by_name
from cases.importing.manifests import ManifestRow
from cases.models import Collection, Label
from common.errors import Refusal
from common.limits import MAX_CLASSES
from common.text import fold, plain_name, quoted, tidy, words

MAX_LENGTHS = {"case": 200, "patient": 200, "diagnosis": 100, "subtype": 100}

POSITIVE = {"neoplastic", "neoplasia", "malignant", "cancer", "carcinoma", "adenoma"}
POSITIVE |= {"dysplastic", "dysplasia", "atypical", "abnormal", "positive"}
NEGATIVE = {"benign", "normal", "healthy", "hyperplastic", "negative"}
NEGATIONS = ("no ", "non ", "not ", "non")


def resolve_classes(
    collection: Collection,
    rows: Sequence[ManifestRow],
    positives: Sequence[str] = (),
    mapping: Mapping[str, str] | None = None,
    declared: Sequence[str] = (),
) -> list[ManifestRow]:
    """Create any class that is missing, and return the rows with each class spelt as stored.

    Rows alone make at most two classes, so that a typo makes none. More must be `declared`.
    """
    meanings = {fold(value): plain_name(label) for value, label in (mapping or {}).items()}
    renamed = _renamed(collection, declared)
    meanings = renamed | {key: renamed.get(fold(name), name) for key, name in meanings.items()}
    declared = [renamed.get(fold(name), name) for name in declared]
    rows = [
        replace(row, diagnosis=meanings.get(fold(row.diagnosis), row.diagnosis)) for row in rows
    ]
    _check_lengths(rows)
    stored = {fold(label.name): label for label in collection.labels.all()}
    names = _declared_names(declared) | {key: label.name for key, label in stored.items()}
    if len(names) > MAX_CLASSES:
        raise Refusal(f"That makes {len(names)} classes. A collection has at most {MAX_CLASSES}.")
    # Where subtypes have been declared as the classes, the manifest need not be rewritten.
    finer = names if declared or len(names) > 2 else {}
    rows = [
        replace(row, diagnosis=row.subtype, subtype="")
        if fold(row.diagnosis) not in names and fold(row.subtype) in finer
        else row
        for row in rows
    ]
    most = len(names) if declared else max(len(names), 2)
    for row in rows:
        if fold(row.diagnosis) not in names and len(names) == most:
            raise Refusal(
                f"{row.place} has the diagnosis {quoted(row.diagnosis)}, but the classes are "
                f"{_listed(names, 'and')}. Put finer diagnoses in the subtype column or, on the "
                "command line, use --map VALUE=LABEL or name every class with --class."
            )
        names.setdefault(fold(row.diagnosis), row.diagnosis)
    positives = [meanings.get(fold(name), plain_name(name)) for name in positives if name]
    for name in positives:
        if fold(name) not in names and len(names) == most:
            raise Refusal(f"The positive class must be {_listed(names, 'or')}, not {quoted(name)}.")
        names.setdefault(fold(name), name[: MAX_LENGTHS["diagnosis"]])
    positive_keys = _positive_keys(stored, names, {fold(name) for name in positives})
    if not declared and len(stored) < 2:
        names = dict(sorted(names.items(), key=lambda pair: pair[0] in positive_keys))
    _store_classes(collection, stored, names, positive_keys)
    return [replace(row, diagnosis=names[fold(row.diagnosis)]) for row in rows]


def _renamed(collection: Collection, declared: Sequence[str]) -> dict[str, str]:
    """Map former names to present ones, except where both are declared as classes."""
    keys = {fold(name) for name in declared}
    return {
        key: label.name
        for key, label in by_name(collection.labels.all()).items()
        if key != fold(label.name) and not {key, fold(label.name)} <= keys
    }


def _declared_names(declared: Sequence[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in (plain_name(tidy(name)) for name in declared):
        if not 0 < len(name) <= MAX_LENGTHS["diagnosis"]:
            raise Refusal(f"A class needs a name of 1 to {MAX_LENGTHS['diagnosis']} characters.")
        if fold(name) in names:
            raise Refusal(f"The class {quoted(name)} is named twice.")
        names[fold(name)] = name
    return names


def _positive_keys(stored: dict[str, Label], names: dict[str, str], asked: set[str]) -> set[str]:
    """Return which classes must not be missed. An import does not change that for settled ones."""
    already = {key for key, label in stored.items() if label.positive}
    if len(stored) >= 2:
        if (asked & stored.keys()) - already:
            listed = _listed({key: names[key] for key in names if key in already}, "and")
            raise Refusal(
                f"The positive class of this collection is {listed or 'not set'}. "
                "Change that in its settings."
            )
        return already | asked
    if asked or already or len(names) > 2:
        return asked or already
    evident = evident_positive(list(names.values()))
    if len(names) == 2 and not evident:
        raise Refusal(
            f"Say with --positive which class must not be missed: {_listed(names, 'or')}."
        )
    return {fold(evident)} if evident else set()


def _store_classes(
    collection: Collection, stored: dict[str, Label], names: dict[str, str], positive: set[str]
) -> None:
    changed = False
    for position, (key, name) in enumerate(names.items()):
        label = stored.get(key) or Label(collection=collection, name=name)
        if not label.pk or (label.position, label.positive) != (position, key in positive):
            if not changed:
                collection.bump_bank_version()
            label.position, label.positive, changed = position, key in positive, True
            label.save()


def _listed(names: Mapping[str, str], conjunction: str) -> str:
    return str(get_text_list([quoted(name) for name in names.values()], conjunction))


def _check_lengths(rows: Sequence[ManifestRow]) -> None:
    for row in rows:
        for column, longest in MAX_LENGTHS.items():
            if len(getattr(row, column)) > longest:
                raise Refusal(f"{row.place}: the {column} is over {longest} characters long.")


def evident_positive(names: Sequence[str]) -> str | None:
    """Return which of one or two class names is positive, or None if the names do not say."""
    plain = {name: words(name) for name in names}

    def leaning(text: str) -> int:
        negated = any(text == no + other for no in NEGATIONS for other in plain.values())
        return (text in POSITIVE) - (text in NEGATIVE or negated)

    ranked = sorted(names, key=lambda name: leaning(plain[name]))
    lowest = leaning(plain[ranked[0]]) if len(ranked) > 1 else 0
    return ranked[-1] if leaning(plain[ranked[-1]]) > lowest else None
