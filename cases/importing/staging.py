"""The first half of an import: taking safe copies of the files and queueing the rest."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from django.db import transaction

from accounts.models import User
from cases.collections.services import lock_collection
from cases.importing.locating import Locate
from cases.importing.manifests import ManifestRow
from cases.importing.traces import StoredCase, Traces, stored_cases
from cases.models import Collection, Outcome, Upload, UploadEntry
from cases.models.uploads import incoming_folder
from common import limits
from common.errors import Refusal, is_disk_full
from common.files import checksum, remove, scratch_folder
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
    user: User | None = None,
    stored: Mapping[int, StoredCase] | None = None,
) -> Upload:
    """Copy the files and queue the import, durably. `rows` come from `resolve_classes`.

    `stored` holds the cases as the upload began. Those erased since are left out of it.
    """
    stored = stored_cases(collection.cases.all()) if stored is None else stored
    upload = Upload(collection=collection, name=name, user=user)
    entries = [_entry(upload, row) for row in rows]
    if features is not None:
        _attach_features(collection, entries, features)
    entries += [
        UploadEntry(
            upload=upload, file=file, outcome=Outcome.FAILED, message="No manifest row names it."
        )
        for file in unlisted
    ]
    incoming_folder().mkdir(parents=True, exist_ok=True)
    with scratch_folder(incoming_folder()) as scratch:
        _copy_files(entries, locate, scratch, stored.values())
        with transaction.atomic():
            lock_collection(collection)  # from here on, an erasure waits for us
            left = set(collection.cases.values_list("pk", flat=True))
            if erased := stored.keys() - left:
                traces = Traces(stored, erased, entries)
                upload.name = traces.redact(name)
                entries = [entry for entry in entries if not traces.concern(entry)]
                for entry in entries:
                    traces.clean(entry)
            upload.save()
            for entry in UploadEntry.objects.bulk_create(entries):
                if entry.file and entry.outcome == Outcome.WAITING:
                    (scratch / entry.key.hex).rename(entry.folder)
            step = Step("import", f"Importing {upload.name}", {"upload_id": upload.pk})
            upload.job = enqueue(step, subject=collection.subject)
            upload.save()
    return upload


def _entry(upload: Upload, row: ManifestRow) -> UploadEntry:
    fields = ("diagnosis", "subtype", "explanation", "microns_per_pixel")
    details = {field: getattr(row, field) for field in fields}
    return UploadEntry(
        upload=upload,
        row=row.row,
        name=row.case,
        file=row.file,
        patient=row.patient,
        details=details,
    )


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


def _copy_files(
    entries: list[UploadEntry], locate: Locate, scratch: Path, stored: Iterable[StoredCase]
) -> None:
    """Copy the files, marking duplicates now so that the manifest's order picks the one kept."""
    with_media = {fold(case.name): case.checksums for case in stored if case.checksums}
    checksums = set[str]().union(*with_media.values())
    first_with: dict[str, UploadEntry] = {}
    for entry in entries:
        if not entry.file or entry.outcome != Outcome.WAITING:
            continue
        folder = scratch / entry.key.hex
        try:
            _copy_file(entry, locate(entry.file), folder)
        except Refusal as refusal:
            entry.outcome, entry.message = Outcome.FAILED, str(refusal)
        except OSError as error:
            if is_disk_full(error):
                raise  # no fault of this file
            entry.outcome, entry.message = Outcome.FAILED, f"{error.strerror}."
        else:
            # Only a row that would bring in its file can make a duplicate of a later one.
            if fold(entry.name) in with_media or entry.details["checksum"] in checksums:
                continue
            first = first_with.setdefault(entry.details["checksum"], entry)
            if first is entry:
                continue
            entry.outcome = Outcome.DUPLICATE
            entry.message = duplicate_message(entry, first.name, first.details["diagnosis"])
        remove(folder)


def duplicate_message(entry: UploadEntry, other: str, its_diagnosis: str) -> str:
    message = f"The same file as the case {quoted(other)}."
    if entry.details["diagnosis"] != its_diagnosis:
        message += f" That one is {quoted(its_diagnosis)}, so one of the two diagnoses is wrong."
    return message


def _copy_file(entry: UploadEntry, source: Path, folder: Path) -> None:
    # Imported late: the video libraries are slow to load, and most requests need none.
    from cases.media.decoding import SUFFIXES
    from cases.media.originals import keep_original

    size = source.stat().st_size
    if not size:
        raise Refusal("The file is empty.")
    if size > limits.MAX_UPLOAD_BYTES:
        raise Refusal(f"The file is over the limit of {limits.MAX_UPLOAD_BYTES // limits.GIB} GiB.")
    suffix = Path(entry.file).suffix.lower()
    folder.mkdir()
    target = folder / f"original{suffix if suffix in SUFFIXES else ''}"
    keep_original(source, target)
    entry.details |= {"original": target.name, "checksum": checksum(target)}
