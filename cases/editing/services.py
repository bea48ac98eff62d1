"""Changing a stored case."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from accounts.audit.recording import Kind, record
from accounts.models import User
from cases.classes.names import by_name, label_named
from cases.collections.services import lock_row
from cases.editing import overrides
from cases.models import Case, Collection, Correction, Label, Media, Patient, Subtype
from cases.rebuilds import request_rebuild
from common.errors import Refusal
from common.text import fold, plain_name, quoted, tidy

# No signature, neighbour or difficulty depends on these.
DISPLAY_ONLY = {"explanation", "history", "alias"}
FIELD_LABELS = {"label": "diagnosis", "microns_per_pixel": "pixel size"}


def subtype_named(label: Label, name: str, in_row_of: Case | None = None) -> Subtype | None:
    """Get or create the class's subtype of that name.

    A removed one comes back, except for a manifest's row that repeats what an edit has corrected.
    """
    if not name:
        return None
    subtypes = list(Subtype.with_removed.filter(label=label))
    if offered := by_name(each for each in subtypes if not each.removed).get(fold(name)):
        return offered
    if not (removed := by_name(subtypes).get(fold(name))):
        return Subtype.objects.create(label=label, name=plain_name(name))
    if not (in_row_of and overrides.is_overridden(in_row_of, removed)):
        removed.name, removed.removed = plain_name(name), False
        removed.save(update_fields=["name", "removed"])
    return removed


def patient_named(collection: Collection, pseudonym: str) -> Patient:
    patients, pseudonym = collection.patients, plain_name(pseudonym)
    return (
        patients.filter(pseudonym=pseudonym).first()
        or patients.filter(pseudonym__iexact=pseudonym).first()
        or patients.create(pseudonym=pseudonym)
    )


def lock_case(case: Case) -> None:
    """Wait for any import, trim or edit that is changing the case, and read it afresh."""
    lock_row(case.collection, case, "This case has just been erased.")


def lock_media(media: Media) -> None:
    """Like `lock_case`, for one of its files."""
    lock_row(media.collection, media, "This file has just been removed.")


@transaction.atomic
def edit_case(
    case: Case, user: User, reason: str = "", media: Media | None = None, **fields: Any
) -> None:
    """Update the given fields of a case. `diagnosis`, `subtype` and `patient` go by name.

    `key_time` is that of `media`, by default the case's first file.
    """
    lock_case(case)
    if "key_time" in fields:
        set_key_frame(media or case.cover, fields.pop("key_time"))
    label = label_named(case.collection, fields.pop("diagnosis", case.label.name))
    former = case.subtype.name if case.subtype else ""
    subtype = fields.get("subtype", former) or ""
    if label != case.label and subtype == former:
        subtype = ""  # it belonged to the former class
    fields |= {"label": label, "subtype": subtype_named(label, subtype)}
    if set(revise_case(case, fields, user, reason)) - DISPLAY_ONLY:
        request_rebuild(case.collection)


@transaction.atomic
def set_key_frame(media: Media | None, seconds: float | None) -> None:
    if media:
        lock_media(media)
    duration = media.duration if media else 0
    if (seconds or 0) > duration:
        raise Refusal(f"The key frame must lie within the clip's {duration:.2f} seconds.")
    if media:
        media.key_time = seconds
        media.save(update_fields=["key_time"])


@transaction.atomic
def revise_case(
    case: Case,
    fields: Mapping[str, Any],
    user: User | None,
    reason: str,
    *,
    from_manifest: bool = False,
) -> list[str]:
    """Save the fields that differ and return their names. `patient` is given as a pseudonym."""
    fields, former_patient = dict(fields), case.patient
    if "patient" in fields:
        fields["patient"] = _new_patient(case, tidy(fields["patient"]))
    changes = {name: value for name, value in fields.items() if getattr(case, name) != value}
    label, subtype = changes.get("label", case.label), changes.get("subtype", case.subtype)
    # Adding a subtype where there was none contradicts nothing.
    if label != case.label or (case.subtype and subtype != case.subtype):
        if not reason.strip():
            raise Refusal("Give a reason for changing the diagnosis. Trainees will see it.")
        Correction.objects.create(
            case=case,
            old_label=case.label,
            new_label=label,
            old_subtype=case.subtype,
            new_subtype=subtype,
            reason=reason,
            user=user,
            from_manifest=from_manifest,
        )
        what = "subtype" if label == case.label else "class"
        detail = f"{what}, by a manifest" if from_manifest else what
        record(Kind.CORRECTED, detail, actor=user, collection=case.collection, case=case)
    if changes.keys() - DISPLAY_ONLY:
        case.collection.bump_bank_version()
    if not from_manifest:
        overrides.note_edit(case, changes)
    for name, value in changes.items():
        setattr(case, name, value)
    case.save(update_fields=[*changes, "overridden"] if changes else [])
    if "patient" in changes and not former_patient.cases.exists():
        former_patient.delete()
    return [FIELD_LABELS.get(name, name) for name in changes]


def _new_patient(case: Case, pseudonym: str) -> Patient:
    if fold(pseudonym) == fold(case.patient.pseudonym):
        return case.patient
    if not pseudonym:
        raise Refusal("The patient's pseudonym is missing.")
    if case.patient.reserved:
        raise Refusal(f"The patient {quoted(str(case.patient))} is reserved for an exam.")
    return patient_named(case.collection, pseudonym)
