"""The second half of an import: turning staged entries into cases, in background jobs."""

from dataclasses import asdict
from typing import Any

from cases.collections.services import lock_collection
from cases.editing.converting import MEDIA_FIELDS
from cases.editing.services import patient_named, subtype_named
from cases.importing.merging import merge_row
from cases.importing.staging import duplicate_message
from cases.models import Case, Outcome, Upload, UploadEntry
from common.errors import Refusal
from common.files import remove
from common.text import fold
from jobs.attempt import Attempt
from jobs.isolation import isolated
from jobs.registry import Step


def plan_entries(job: Attempt, upload: Upload) -> list[Step]:
    """Finish the entries that need no decoding, and return a step for each of the others."""
    collection = upload.collection
    stored = {fold(case.name): case for case in collection.cases.only("name")}
    checksums = set(collection.media.values_list("checksum", flat=True))
    with_media = set(collection.media.values_list("case", flat=True))
    patients = {fold(patient.pseudonym): patient.pseudonym for patient in collection.patients.all()}
    entries = list(upload.entries.filter(outcome=Outcome.WAITING))
    steps, respelt = [], []
    for number, entry in enumerate(entries):
        job.report(number, len(entries), "Checking what is new")
        known = stored.get(fold(entry.name))
        spelling = (
            known.name if known else entry.name,
            patients.get(fold(entry.patient), entry.patient),
        )
        if spelling != (entry.name, entry.patient):
            entry.name, entry.patient = spelling
            respelt.append(entry)
        has_media = known and known.pk in with_media
        if entry.file and not has_media and entry.details["checksum"] not in checksums:
            steps.append(Step("ingest", f"Converting {entry.file}", {"entry_id": entry.pk}))
        else:
            _finish_entry(job, entry)
    with job.committing():
        UploadEntry.objects.bulk_update(respelt, ["name", "patient"], batch_size=500)
    return steps


def ingest(job: Attempt, entry: UploadEntry) -> None:
    from cases.media.playback import make_playable

    original = entry.folder / entry.details["original"]
    if entry.case_folder.exists():
        with job.committing():
            _take_back_folder(entry)
    try:
        if not original.exists():
            raise Refusal("The server no longer has the file. Upload it again.")
        facts = isolated(make_playable, original, entry.folder)
    except Refusal as refusal:
        _finish_entry(job, entry, problem=str(refusal))
    else:
        _finish_entry(job, entry, asdict(facts))


def _take_back_folder(entry: UploadEntry) -> None:
    """Undo the move of an attempt that never committed. A backup may hold files in both places."""
    entry.folder.mkdir(parents=True, exist_ok=True)
    for original in entry.case_folder.glob(entry.details["original"]):
        original.replace(entry.folder / original.name)
    remove(entry.case_folder)


def _finish_entry(
    job: Attempt, entry: UploadEntry, facts: dict[str, Any] | None = None, problem: str = ""
) -> None:
    with job.committing():
        # Two imports of one manifest may run at once.
        lock_collection(entry.upload.collection)
        if not facts:
            remove(entry.case_folder)  # see _take_back_folder
        try:
            result = (Outcome.FAILED, problem) if problem else _store(entry, facts)
        except Refusal as refusal:
            result = Outcome.FAILED, str(refusal)
        entry.outcome, entry.message = result
        entry.details = {}
        entry.save()
    remove(entry.folder)


def _store(entry: UploadEntry, facts: dict[str, Any] | None) -> tuple[Outcome, str]:
    collection, details = entry.upload.collection, entry.details
    case = entry.case = collection.cases.filter(name=entry.name).first()
    if entry.file:
        holder = collection.cases.filter(media__checksum=details["checksum"]).first()
        if case and case.media.exists() and holder != case:
            raise Refusal("A case of this name has a different file. Give the new one a new name.")
        if holder and holder != case:
            return Outcome.DUPLICATE, duplicate_message(entry, holder.name, holder.label.name)
    elif not case and not details.get("features"):
        raise Refusal("The row names no file.")

    label = collection.labels.get(name=details["diagnosis"])
    # An empty cell leaves what is stored as it is.
    optional = ("explanation", "microns_per_pixel", "features")
    fields = {name: details[name] for name in optional if details.get(name)}
    subtype = subtype_named(label, details["subtype"])
    if case:
        outcome = merge_row(case, entry, fields | {"label": label, "subtype": subtype})
    else:
        patient = patient_named(collection, entry.patient)
        case = entry.case = Case.objects.create(
            collection=collection,
            name=entry.name,
            patient=patient,
            label=label,
            subtype=subtype,
            **fields,
        )
        outcome = Outcome.IMPORTED, ""
    if facts and not case.media.exists():
        _attach_media(case, entry, facts)
        return Outcome.IMPORTED, outcome[1]
    return outcome


def _attach_media(case: Case, entry: UploadEntry, facts: dict[str, Any]) -> None:
    case.collection.bump_bank_version()
    case.microns_per_pixel = case.microns_per_pixel or facts["microns_per_pixel"]
    case.save(update_fields=["microns_per_pixel"])
    media = case.media.create(
        collection=case.collection,
        key=entry.key,
        name=entry.file,
        original=entry.details["original"],
        checksum=entry.details["checksum"],
        **{name: facts[name] for name in MEDIA_FIELDS},
    )
    media.folder.parent.mkdir(exist_ok=True)
    entry.folder.rename(media.folder)
