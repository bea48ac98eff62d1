"""The first half of an import: taking safe copies of the files and queueing the rest."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from django.db import transaction

from accounts.models import User
from cases.collections.services import lock_collection
from cases.importing.copying import by_case, copy_files, is_question
from cases.importing.locating import Locate
from cases.importing.manifests import ManifestRow
from cases.importing.traces import StoredCase, Traces, stored_cases
from cases.models import Collection, Outcome, Upload, UploadEntry
from cases.models.uploads import incoming_folder
from common.errors import Refusal
from common.files import scratch_folder
from common.text import fold, quoted
from jobs.queue import enqueue
from jobs.registry import Step


def stage_import(
    collection: Collection,
    name: str,
    rows: Sequence[ManifestRow],
    locate: Locate,
    *,
    features: Mapping[str, list[float]] | None = None,
    unlisted: Sequence[str] = (),
    why_unlisted: str = "No manifest row names it.",
    draft: bool = False,
    mask_field: bool = False,
    user: User | None = None,
    stored: Mapping[int, StoredCase] | None = None,
) -> Upload:
    """Copy the files and queue the import, durably. `rows` come from `resolve_classes`.

    Rows of one case are its files, in order. A row without a patient gets a pseudonym for the one
    that its files name, or else the case's name. `draft` and `mask_field` apply to new files.
    `stored` holds the cases as the upload began. Those erased since are left out of it.
    """
    stored = stored_cases(collection.cases.all()) if stored is None else stored
    upload = Upload(collection=collection, name=name, user=user)
    entries = _entries(upload, rows, draft=draft, mask_field=mask_field)
    if features is not None:
        _attach_features(collection, entries, features)
    entries += [
        UploadEntry(upload=upload, file=file, outcome=Outcome.FAILED, message=why_unlisted)
        for file in unlisted
    ]
    incoming_folder().mkdir(parents=True, exist_ok=True)
    with scratch_folder(incoming_folder()) as scratch:
        copy_files(collection, entries, locate, scratch)
        with transaction.atomic():
            lock_collection(collection)  # from here on, an erasure waits for us
            left = set(collection.cases.values_list("pk", flat=True))
            if erased := stored.keys() - left:
                traces = Traces(stored, erased, entries)
                upload.name = traces.redact(name)
                entries = [entry for entry in entries if not traces.concern(entry)]
                for entry in entries:
                    traces.clean(entry)
            _queue(upload, entries, scratch)
    return upload


def stage_into_new(
    create: Callable[[], Collection], name: str, rows: Sequence[ManifestRow], locate: Locate
) -> Upload:
    """Like `stage_import`, for a collection that must not exist without its files.

    `create` is called after the copying, in the transaction that queues the import.
    Every row must name its patient.
    """
    upload = Upload(name=name)
    entries = _entries(upload, rows)
    incoming_folder().mkdir(parents=True, exist_ok=True)
    with scratch_folder(incoming_folder()) as scratch:
        copy_files(Collection(), entries, locate, scratch)
        with transaction.atomic():
            upload.collection = create()
            upload.user = upload.collection.owner
            _queue(upload, entries, scratch)
    return upload


def _queue(upload: Upload, entries: list[UploadEntry], scratch: Path) -> None:
    upload.save()
    for entry in UploadEntry.objects.bulk_create(entries):
        if (scratch / entry.key.hex).exists():
            (scratch / entry.key.hex).rename(entry.folder)
    step = Step("import", f"Importing {upload.name}", {"upload_id": upload.pk})
    upload.job = enqueue(step, subject=upload.collection.subject)
    upload.save()


def _entries(upload: Upload, rows: Sequence[ManifestRow], **options: bool) -> list[UploadEntry]:
    entries = [_entry(upload, row, **options) for row in rows]
    for own in by_case(entries):
        _number_files(own)
    return entries


def _entry(upload: Upload, row: ManifestRow, **options: bool) -> UploadEntry:
    fields = (
        "diagnosis",
        "subtype",
        "explanation",
        "history",
        "alias",
        "microns_per_pixel",
        "shown",
        "mask",
        "media_fields",
    )
    details = {field: getattr(row, field) for field in fields} | options
    return UploadEntry(
        upload=upload,
        row=row.row,
        name=row.case,
        file=row.file,
        patient=row.patient,
        details=details,
    )


def _number_files(entries: list[UploadEntry]) -> None:
    """Number a case's rows, and give the case the pixel size of its first question."""
    lead = next(filter(is_question, entries), None)
    case_size = lead.details["microns_per_pixel"] if lead else None
    for position, entry in enumerate(entries, 1):
        size = entry.details["microns_per_pixel"]
        entry.details |= {
            "position": position,
            "leads": entry is lead,
            "microns_per_pixel": case_size,
            "own_pixel_size": None if is_question(entry) and size == case_size else size,
        }


def _attach_features(
    collection: Collection, entries: list[UploadEntry], features: Mapping[str, list[float]]
) -> None:
    by_case = {fold(case): values for case, values in features.items()}
    count = len(next(iter(by_case.values())))
    listed = {fold(entry.name) for entry in entries}
    stored = collection.cases.active().filter(features__isnull=False)
    other = next(
        (name for name in stored.values_list("name", flat=True) if fold(name) not in listed), ""
    )
    if other and len(stored.get(name=other).features or ()) != count:
        raise Refusal(
            f"The file has {count} features for each case, unlike the stored case {quoted(other)}."
        )
    for entry in entries:
        entry.details["features"] = by_case.get(fold(entry.name))
        if not entry.details["features"]:
            entry.outcome, entry.message = Outcome.FAILED, "The features file has no row for it."
