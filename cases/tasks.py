from cases.dropping import finishing, lifetime, previews
from cases.editing import converting
from cases.importing import ingesting
from cases.models import Collection, Drop, DropState, Media, Outcome, Upload, UploadEntry
from cases.rebuilds import request_rebuild
from jobs.attempt import Attempt
from jobs.registry import CLEANUPS, Step, handler

CLEANUPS.append(lifetime.expire_drops)


@handler("import")
def import_upload(job: Attempt, upload_id: int) -> list[Step] | None:
    if not (upload := Upload.objects.filter(pk=upload_id).first()):
        return None
    if job.stage == 0:
        return ingesting.plan_entries(job, upload)
    finishing.settle_drop(upload)
    request_rebuild(upload.collection)
    return None


@handler("ingest")
def ingest(job: Attempt, entry_id: int) -> None:
    if entry := UploadEntry.objects.filter(pk=entry_id, outcome=Outcome.WAITING).first():
        ingesting.ingest(job, entry)


@handler(previews.KIND)
def preview_drop(job: Attempt, drop_id: int) -> list[Step] | None:
    return previews.plan_previews(job, drop_id) if job.stage == 0 else None


@handler("preview_files")
def preview_files(job: Attempt, file_ids: list[int]) -> None:
    for file_id in file_ids:
        previews.make_preview(job, file_id)


@handler("stage_drop")
def stage_drop(job: Attempt, drop_id: int) -> None:
    if drop := Drop.objects.filter(pk=drop_id, state=DropState.IMPORTING).first():
        finishing.stage_drop(job, drop)


@handler("trim")
def trim(
    job: Attempt, case_id: int, start: float | None, end: float | None, media_id: int | None = None
) -> None:
    files = Media.objects.filter(case=case_id)  # Release 1 queued no id: a case had one file.
    if media := (files.filter(pk=media_id) if media_id else files).first():
        converting.trim(job, media, start, end)


@handler("masks")
def masks(job: Attempt, collection_id: int) -> list[Step] | None:
    if not (collection := Collection.objects.filter(pk=collection_id).first()):
        return None
    if job.stage == 0:
        return converting.masking_steps(collection)
    request_rebuild(collection)
    return None


@handler("mask")
def mask(job: Attempt, media_id: int) -> None:
    if media := Media.objects.filter(pk=media_id).first():
        converting.apply_mask(job, media)
