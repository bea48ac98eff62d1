"""The first half of an import: taking safe copies of the files and queueing the rest."""

import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from django.conf import settings
from django.db import transaction

from accounts.models import User
from cases.importing.locating import Locate
from cases.importing.manifests import ManifestRow
from cases.models import Collection, Outcome, Upload, UploadEntry
from common import limits
from common.errors import Refusal, is_disk_full
from common.files import checksum
from common.text import fold, quoted
from jobs.queue import enqueue
from jobs.registry import Step

ABANDONED_AFTER_SECONDS = 24 * 3600


def stage_import(
    collection: Collection,
    name: str,
    rows: Sequence[ManifestRow],
    locate: Locate,
    *,
    features: Mapping[str, list[float]] | None = None,
    unlisted: Sequence[str] = (),
    user: User | None = None,
) -> Upload:
    """Copy the files and queue the import, durably. `rows` come from `resolve_classes`."""
    _remove_abandoned_files()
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
    try:
        _copy_files(entries, locate)
        with transaction.atomic():
            upload.save()
            UploadEntry.objects.bulk_create(entries)
            step = Step("import", f"Importing {name}", {"upload_id": upload.pk})
            upload.job = enqueue(step, subject=collection.subject)
            upload.save()
    except Exception:
        for entry in entries:
            shutil.rmtree(entry.folder, ignore_errors=True)
        raise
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


def _copy_files(entries: list[UploadEntry], locate: Locate) -> None:
    """Copy the files, marking duplicates now so that the manifest's order picks the one kept."""
    first_with: dict[str, UploadEntry] = {}
    for entry in entries:
        if not entry.file or entry.outcome != Outcome.WAITING:
            continue
        try:
            _copy_file(entry, locate(entry.file))
        except Refusal as refusal:
            entry.outcome, entry.message = Outcome.FAILED, str(refusal)
        except OSError as error:
            if is_disk_full(error):
                raise  # no fault of this file
            entry.outcome, entry.message = Outcome.FAILED, f"{error.strerror}."
        else:
            first = first_with.setdefault(entry.details["checksum"], entry)
            if first is entry:
                continue
            entry.outcome = Outcome.DUPLICATE
            entry.message = duplicate_message(entry, first.name, first.details["diagnosis"])
        shutil.rmtree(entry.folder, ignore_errors=True)


def duplicate_message(entry: UploadEntry, other: str, its_diagnosis: str) -> str:
    message = f"The same file as the case {quoted(other)}."
    if entry.details["diagnosis"] != its_diagnosis:
        message += f" That one is {quoted(its_diagnosis)}, so one of the two diagnoses is wrong."
    return message


def _copy_file(entry: UploadEntry, source: Path) -> None:
    # Imported late: the video libraries are slow to load, and most requests need none.
    from cases.media.decoding import SUFFIXES
    from cases.media.playback import keep_original

    size = source.stat().st_size
    if not size:
        raise Refusal("The file is empty.")
    if size > limits.MAX_UPLOAD_BYTES:
        raise Refusal(f"The file is over the limit of {limits.MAX_UPLOAD_BYTES // limits.GIB} GiB.")
    suffix = Path(entry.file).suffix.lower()
    target = entry.folder / f"original{suffix if suffix in SUFFIXES else ''}"
    keep_original(source, target)
    entry.details |= {"original": target.name, "checksum": checksum(target)}


def _remove_abandoned_files() -> None:
    """Clear what an import left if it was killed before it had recorded its files."""
    waiting = UploadEntry.objects.filter(outcome=Outcome.WAITING).values_list("key", flat=True)
    wanted = {key.hex for key in waiting}
    cutoff = time.time() - ABANDONED_AFTER_SECONDS
    for folder in Path(settings.MEDIA_ROOT).glob("incoming/*"):
        if folder.name not in wanted and folder.stat().st_mtime < cutoff:
            shutil.rmtree(folder, ignore_errors=True)
