"""Making thumbnails of dropped files, which also shows early whether they can be read."""

from cases.models import Arrival, Drop, DroppedFile
from common.errors import Refusal
from common.files import remove
from jobs.attempt import Attempt
from jobs.isolation import isolated
from jobs.models import Job, State
from jobs.queue import enqueue
from jobs.registry import Step

KIND = "preview_drop"
FILES_PER_STEP = 20
TIMEOUT_SECONDS = 300


def request_previews(drop: Drop) -> None:
    step = Step(KIND, "Making thumbnails", {"drop_id": drop.pk})
    enqueue(step, subject=drop.collection.subject, lock=f"drop:{drop.pk}")


def plan_previews(job: Attempt, drop_id: int) -> list[Step]:
    with job.committing():
        # While files come in one by one, this job is asked for again and again.
        Job.objects.filter(kind=KIND, lock=job.job.lock, state=State.DONE).delete()
    waiting = DroppedFile.objects.filter(drop=drop_id, state=Arrival.ARRIVED)
    ids = list(waiting.values_list("pk", flat=True))
    return [
        Step("preview_files", "Making thumbnails", {"file_ids": ids[at : at + FILES_PER_STEP]})
        for at in range(0, len(ids), FILES_PER_STEP)
    ]


def make_preview(job: Attempt, file_id: int) -> None:
    from cases.media.thumbnails import make_thumbnail

    waiting = DroppedFile.objects.filter(pk=file_id, state=Arrival.ARRIVED)
    if not (file := waiting.first()):
        return
    state, problem = Arrival.READY, file.problem
    try:
        isolated(make_thumbnail, file.original_path, file.thumbnail_path, timeout=TIMEOUT_SECONDS)
    except Refusal as refusal:
        state, problem = Arrival.UNREADABLE, str(refusal)
    except FileNotFoundError:
        state = Arrival.EXPECTED  # discarded meanwhile, or missed by a backup
    with job.committing():
        waiting.update(state=state, problem=problem)
    if state == Arrival.UNREADABLE:
        remove(file.folder)  # it may be anything, such as a letter about the patient
