"""Matching a manifest's diagnoses to a collection's two classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cases.importing.manifests import ManifestRow
from cases.models import Collection, Label
from common.errors import Refusal
from common.text import fold, plain_name, quoted, words

MAX_LENGTHS = {"case": 200, "patient": 200, "diagnosis": 100, "subtype": 100}

POSITIVE = {"neoplastic", "neoplasia", "malignant", "cancer", "carcinoma", "adenoma"}
POSITIVE |= {"dysplastic", "dysplasia", "atypical", "abnormal", "positive"}
NEGATIVE = {"benign", "normal", "healthy", "hyperplastic", "negative"}
NEGATIONS = ("no ", "non ", "not ", "non")


def resolve_classes(
    collection: Collection,
    rows: Sequence[ManifestRow],
    positive: str = "",
    mapping: Mapping[str, str] | None = None,
) -> list[ManifestRow]:
    """Create any class that is missing, and return the rows with each class spelt as stored."""
    meanings = {fold(value): plain_name(label) for value, label in (mapping or {}).items()}
    rows = [
        replace(row, diagnosis=meanings.get(fold(row.diagnosis), row.diagnosis)) for row in rows
    ]
    _check_lengths(rows)
    stored = list(collection.labels.all())
    names = {fold(label.name): label.name for label in stored}
    for row in rows:
        names.setdefault(fold(row.diagnosis), row.diagnosis)
        if len(names) > 2:
            first, second, _ = map(quoted, names.values())
            raise Refusal(
                f"Row {row.row} has the diagnosis {quoted(row.diagnosis)}, but a collection has "
                f"two classes, here {first} and {second}. Put finer diagnoses in the subtype "
                "column or, on the command line, use --map VALUE=LABEL."
            )
    positive = meanings.get(fold(positive), plain_name(positive))
    _store_classes(collection, stored, names, positive)
    return [replace(row, diagnosis=names[fold(row.diagnosis)]) for row in rows]


def _store_classes(
    collection: Collection, stored: list[Label], names: dict[str, str], positive: str
) -> None:
    if len(stored) == 2:
        if positive and fold(positive) != fold(stored[1].name):
            raise Refusal(f"The positive class of this collection is {quoted(stored[1].name)}.")
        return
    if positive:
        names.setdefault(fold(positive), positive[: MAX_LENGTHS["diagnosis"]])
    listed = " or ".join(map(quoted, list(names.values())[:2]))
    if len(names) > 2:
        raise Refusal(f"The positive class must be {listed}, not {quoted(positive)}.")
    already = next((label.name for label in stored if label.positive), "")
    positive = positive or already or evident_positive(list(names.values())) or ""
    if len(names) == 2 and not positive:
        raise Refusal(f"Say with --positive which class must not be missed: {listed}.")
    for key, name in names.items():
        Label.objects.update_or_create(
            collection=collection, name=name, defaults={"positive": key == fold(positive)}
        )


def _check_lengths(rows: Sequence[ManifestRow]) -> None:
    for row in rows:
        for column, longest in MAX_LENGTHS.items():
            if len(getattr(row, column)) > longest:
                raise Refusal(f"Row {row.row}: the {column} is over {longest} characters long.")


def evident_positive(names: Sequence[str]) -> str | None:
    """Return which of one or two class names is positive, or None if the names do not say."""
    plain = {name: words(name) for name in names}

    def leaning(text: str) -> int:
        negated = any(text == no + other for no in NEGATIONS for other in plain.values())
        return (text in POSITIVE) - (text in NEGATIVE or negated)

    ranked = sorted(names, key=lambda name: leaning(plain[name]))
    lowest = leaning(plain[ranked[0]]) if len(ranked) > 1 else 0
    return ranked[-1] if leaning(plain[ranked[-1]]) > lowest else None
