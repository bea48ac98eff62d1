"""The second half of an import: turning staged entries into cases, in background jobs."""

from dataclasses import asdict
from itertools import chain
from typing import Any

from cases.collections.services import lock_collection
from cases.importing.copying import is_question
from cases.importing.storing import store_entry
from cases.models import Outcome, Shown, Upload, UploadEntry
from common.errors import Refusal
from common.files import remove
from common.text import fold
from jobs.attempt import Attempt
from jobs.batches import in_batches
from jobs.isolation import isolated
from jobs.registry import Step


def plan_entries(job: Attempt, upload: Upload) -> list[Step]:
    """Finish the entries that need no decoding, and return a step for each of the others."""
    collection = upload.collection
    stored = {fold(case.name): case for case in collection.cases.only("name")}
    held = set(collection.media.values_list("case", "checksum"))
    asked = set(collection.media.filter(shown=Shown.QUESTION).values_list("checksum", flat=True))
    patients = {fold(patient.pseudonym): patient.pseudonym for patient in collection.patients.all()}
    entries = list(upload.entries.filter(outcome=Outcome.WAITING))
    steps, respelt = [], []
    # Each entry is a transaction, and without pauses between them no answer would get its turn.
    for number, entry in enumerate(chain.from_iterable(in_batches(entries, 10))):
        job.report(number, len(entries), "Checking what is new")
        known = stored.get(fold(entry.name))
        spelling = (
            known.name if known else entry.name,
            patients.get(fold(entry.patient), entry.patient),
        )
        if spelling != (entry.name, entry.patient):
            entry.name, entry.patient = spelling
            respelt.append(entry)
        checksum = entry.details.get("checksum")
        is_stored = (known and (known.pk, checksum) in held) or (
            is_question(entry) and checksum in asked
        )
        if entry.file and not is_stored:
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
        mask = entry.details.get("mask") or ("field" if entry.details.get("mask_field") else None)
        facts = isolated(make_playable, original, entry.folder, None, None, mask)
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
            result = (Outcome.FAILED, problem) if problem else store_entry(entry, facts)
        except Refusal as refusal:
            result = Outcome.FAILED, str(refusal)
        entry.outcome, entry.message = result
        entry.details = {}
        entry.save()
    remove(entry.folder)
