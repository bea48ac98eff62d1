"""Applying a manifest's row to a stored case."""

from typing import Any

from cases.editing.services import revise_case
from cases.models import Case, Outcome, UploadEntry


def merge_row(case: Case, entry: UploadEntry, fields: dict[str, Any]) -> tuple[Outcome, str]:
    if fields["label"] == case.label:
        fields["subtype"] = fields["subtype"] or case.subtype
    note = "It stays retired." if case.retired else ""
    # Importing an old manifest again must not undo what an instructor has since corrected.
    last = case.corrections.first()
    stale = last and not last.from_manifest and last.old_label == fields["label"]
    if last and stale and fields["subtype"] in (None, last.old_subtype):
        fields |= {"label": case.label, "subtype": case.subtype}
        note = "The diagnosis corrected on the case's page was kept."
    reason = f"Changed in {entry.upload.name}"
    changed = revise_case(
        case, fields | {"patient": entry.patient}, entry.upload.user, reason, from_manifest=True
    )
    if changed:
        return Outcome.UPDATED, f"Changed: {', '.join(changed)}. {note}".strip()
    return Outcome.UNCHANGED, note
