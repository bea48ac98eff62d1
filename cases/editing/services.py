"""Changing a stored case."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from accounts.models import User
from cases.collections.services import lock_collection
from cases.editing import overrides
from cases.models import Case, Collection, Correction, Kind, Label, Patient, Subtype
from cases.rebuilds import request_rebuild
from common.errors import Conflict, Refusal
from common.text import fold, plain_name, quoted, tidy
from jobs.attempt import Attempt
from jobs.isolation import isolated
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import Step

MEDIA_FIELDS = ("kind", "playable", "poster", "width", "height", "frame_rate", "duration")
# No signature, neighbour or difficulty depends on these.
DISPLAY_ONLY = {"explanation", "key_time"}
FIELD_LABELS = {"label": "diagnosis", "microns_per_pixel": "pixel size"}


def subtype_named(label: Label, name: str) -> Subtype | None:
    """Get or create the class's subtype of that name."""
    if not name:
        return None
    known = {fold(subtype.name): subtype for subtype in label.subtypes.all()}
    return known.get(fold(name)) or Subtype.objects.create(label=label, name=plain_name(name))


def patient_named(collection: Collection, pseudonym: str) -> Patient:
    patients, pseudonym = collection.patients, plain_name(pseudonym)
    return (
        patients.filter(pseudonym=pseudonym).first()
        or patients.filter(pseudonym__iexact=pseudonym).first()
        or patients.create(pseudonym=pseudonym)
    )


def lock_case(case: Case) -> None:
    """Wait for any import, trim or edit that is changing the case, and read it afresh."""
    lock_collection(case.collection)
    try:
        case.refresh_from_db()
    except Case.DoesNotExist:
        raise Conflict("This case has just been erased.") from None


@transaction.atomic
def edit_case(case: Case, user: User, reason: str = "", **fields: Any) -> None:
    """Update the given fields of a case. `diagnosis`, `subtype` and `patient` go by name."""
    lock_case(case)
    diagnosis = fields.pop("diagnosis", case.label.name)
    labels = {fold(label.name): label for label in case.collection.labels.all()}
    if not (label := labels.get(fold(diagnosis))):
        raise Refusal(f"This collection has no class {quoted(diagnosis)}.")
    former = case.subtype.name if case.subtype else ""
    subtype = fields.get("subtype", former) or ""
    if label != case.label and subtype == former:
        subtype = ""  # it belonged to the other class
    fields |= {"label": label, "subtype": subtype_named(label, subtype)}
    if set(revise_case(case, fields, user, reason)) - DISPLAY_ONLY:
        request_rebuild(case.collection)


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
    if (changes.get("key_time") or 0) > case.duration:
        raise Refusal(f"The key frame must lie within the clip's {case.duration:.2f} seconds.")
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


def request_trim(case: Case, start: float | None, end: float | None) -> None:
    if case.kind != Kind.VIDEO:
        raise Refusal("Only a clip can be trimmed.")
    if end is not None and end <= (start or 0):
        raise Refusal("The end must come after the start.")
    _queue_conversion(case, f"Trimming {case.name}", start or None, end)


def request_reconversion(case: Case) -> Job:
    """Queue the making of a case's playable copy from its original, under its present trim."""
    return _queue_conversion(case, f"Converting {case.name}", **latest_trim(case))


def _queue_conversion(case: Case, title: str, start: float | None, end: float | None) -> Job:
    step = Step("trim", title, {"case_id": case.pk, "start": start, "end": end})
    return enqueue(step, subject=case.collection.subject, lock=_trim_lock(case))


def latest_trim(case: Case) -> dict[str, float | None]:
    """Return the start and end that the clip will have once its queued trims are done."""
    queued = Job.objects.unfinished().filter(kind="trim", lock=_trim_lock(case)).last()
    if queued:
        return {name: queued.arguments[name] for name in ("start", "end")}
    return {"start": case.trim_start, "end": case.trim_end}


def _trim_lock(case: Case) -> str:
    return f"case:{case.pk}"


def retimed(seconds: float, old_start: float | None, new_start: float | None) -> float:
    """Return where a moment of the playable copy lies once the trim starts elsewhere."""
    return round(seconds + (old_start or 0) - (new_start or 0), 6)


def trim(job: Attempt, case: Case, start: float | None, end: float | None) -> None:
    """Re-encode the playable copy. The original stays whole, so a trim can be undone."""
    from cases.media.playback import remake_playable

    former_copy = case.playable_path
    facts, pace = isolated(
        remake_playable, case.original_path, case.folder, start, end, case.frame_rate
    )
    with job.committing():
        lock_case(case)  # a key frame may have been set while the clip was encoded
        if case.key_time is not None:
            case.key_time = round(retimed(case.key_time, case.trim_start, start) * pace, 6)
            if not 0 <= case.key_time <= facts.duration:
                case.key_time = None
                job.warning = "The key frame lay outside the trim. Choose a new one."
        case.trim_start, case.trim_end = start and start * pace, end and end * pace
        for name in MEDIA_FIELDS:
            setattr(case, name, getattr(facts, name))
        case.save(update_fields=["trim_start", "trim_end", "key_time", *MEDIA_FIELDS])
        request_rebuild(case.collection)
    if former_copy != case.playable_path:  # a picture's channels had been taken for a clip
        former_copy.unlink(missing_ok=True)
