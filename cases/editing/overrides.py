"""Remembering what manifests have said of a field that was edited in the app.

`Case.overridden` lists fingerprints of those values by field. A cell that only repeats one of them
has not changed, so the edit stands.
"""

import hashlib
from collections.abc import Mapping
from typing import Any

from cases.models import Case, Collection, Label, Subtype
from common.text import fold, tidy

Fingerprint = list[str | float | None]

# A subtype belongs to its class, so the two are overridden as one.
UNITS = {
    "diagnosis": ("label", "subtype"),
    "patient": ("patient",),
    "explanation": ("explanation",),
    "history": ("history",),
    "microns_per_pixel": ("microns_per_pixel",),
}


def note_edit(case: Case, changes: Mapping[str, Any]) -> None:
    """Add to `case.overridden` the values that these changes are the first to replace."""
    for unit, names in UNITS.items():
        if changes.keys() & names:
            case.overridden.setdefault(unit, [_stored(case, unit)])


def note_row(case: Case, cells: Mapping[str, Any]) -> list[str]:
    """Update `case.overridden` from a manifest's row, and return the units that it must leave."""
    kept = []
    for unit, known in list(case.overridden.items()):
        said = [_part(name, cells.get(name)) for name in UNITS[unit]]
        agrees = _repeats(said, _stored(case, unit))
        if any(_repeats(said, earlier) for earlier in known):
            kept += [] if agrees else [unit]
        elif agrees:
            known.append(said)
        else:
            del case.overridden[unit]
    return kept


def replace(collection: Collection, old: Label | Subtype, new: Label | Subtype) -> None:
    """Make the fingerprints follow a class or subtype whose row gives way to another."""
    at = int(isinstance(old, Subtype))
    for case in collection.cases.filter(overridden__has_key="diagnosis").only("overridden"):
        if stale := [known for known in case.overridden["diagnosis"] if known[at] == old.pk]:
            for known in stale:
                known[at] = new.pk
            case.save(update_fields=["overridden"])


def is_overridden(case: Case, subtype: Subtype) -> bool:
    """Return whether an edit has replaced this subtype, as a manifest had given it."""
    return [subtype.label_id, subtype.pk] in case.overridden.get("diagnosis", ())


def _repeats(said: Fingerprint, other: Fingerprint) -> bool:
    """Return whether every cell is empty or equal to the other's."""
    return all(cell in (None, value) for cell, value in zip(said, other, strict=True))


def _stored(case: Case, unit: str) -> Fingerprint:
    return [_part(name, getattr(case, name)) for name in UNITS[unit]]


def _part(name: str, value: Any) -> str | float | None:
    if not value:
        return None
    if name in ("label", "subtype"):
        return int(value.pk)
    if name == "microns_per_pixel":
        return float(value)
    # No text is kept, since it may name a patient who is later erased.
    text = fold(str(value)) if name == "patient" else tidy(value)
    return hashlib.sha256(text.encode()).hexdigest()
