from cases.editing import services as editing
from cases.importing import ingesting
from cases.models import Case, Outcome, Upload, UploadEntry
from cases.rebuilds import request_rebuild
from jobs.attempt import Attempt
from jobs.registry import Step, handler


@handler("import")
def import_upload(job: Attempt, upload_id: int) -> list[Step] | None:
    if not (upload := Upload.objects.filter(pk=upload_id).first()):
        return None
    if job.stage == 0:
        return ingesting.plan_entries(job, upload)
    request_rebuild(upload.collection)
    return None


@handler("ingest")
def ingest(job: Attempt, entry_id: int) -> None:
    if entry := UploadEntry.objects.filter(pk=entry_id, outcome=Outcome.WAITING).first():
        ingesting.ingest(job, entry)


@handler("trim")
def trim(job: Attempt, case_id: int, start: float | None, end: float | None) -> None:
    if case := Case.objects.filter(pk=case_id).first():
        editing.trim(job, case, start, end)
