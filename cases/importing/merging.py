"""Applying a manifest's row to a stored case."""

from typing import Any

from django.db import transaction

from cases.editing import overrides
from cases.editing.services import FIELD_LABELS, revise_case
from cases.models import Case, Outcome, UploadEntry


@transaction.atomic
def merge_row(
    case: Case, entry: UploadEntry, fields: dict[str, Any], of_file: list[str]
) -> tuple[Outcome, str]:
    """Apply the row's cells, except those that only repeat what was since edited in the app.

    `of_file` names what the row has changed of its file, for the message.
    """
    cells = fields | ({"patient": entry.patient} if entry.patient else {})
    if cells["label"] == case.label and not cells["subtype"]:
        del cells["subtype"]
    kept = []
    if case.overridden:
        for unit in overrides.note_row(case, cells):
            kept.append(FIELD_LABELS.get(unit, unit))
            for name in overrides.UNITS[unit]:
                cells.pop(name, None)
        case.save(update_fields=["overridden"])
    reason = f"Changed in {entry.upload.name}"
    changed = revise_case(case, cells, entry.upload.user, reason, from_manifest=True) + of_file
    notes = [
        f"Changed: {', '.join(changed)}." if changed else "",
        f"Kept as edited in the app: {', '.join(sorted(kept))}." if kept else "",
        "It stays retired." if case.retired else "",
    ]
    return Outcome.UPDATED if changed else Outcome.UNCHANGED, " ".join(filter(None, notes))
