"""Importing a drop in the background, and keeping only those of its files that failed."""

from itertools import count
from pathlib import Path, PurePosixPath

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from cases.collections.services import lock_collection
from cases.dropping.lifetime import delete_files
from cases.dropping.planning import Item, Plan
from cases.importing.classes import resolve_classes
from cases.importing.manifests import ManifestRow
from cases.importing.staging import stage_import
from cases.importing.traces import stored_cases
from cases.models import Drop, DroppedFile, DropState, Outcome, Upload
from common.errors import Refusal
from common.text import counted, fold
from jobs.attempt import Attempt
from jobs.batches import in_batches
from jobs.queue import enqueue
from jobs.registry import Step


def start_import(drop: Drop, user: User) -> None:
    """Close the drop to changes, and queue its import. Idempotent."""
    if drop.state != DropState.OPEN:
        return
    _refuse_obstacles(Plan(drop))
    with transaction.atomic():
        row = Drop.objects.filter(pk=drop.pk)
        fields = {"user": user, "upload": None, "problem": "", "touched_at": timezone.now()}
        if row.filter(state=DropState.OPEN).update(state=DropState.IMPORTING, **fields):
            step = Step("stage_drop", "Preparing dropped files", {"drop_id": drop.pk})
            row.update(job=enqueue(step, subject=drop.collection.subject))


def stage_drop(job: Attempt, drop: Drop) -> None:
    row = Drop.objects.filter(pk=drop.pk)
    if not drop.upload:
        try:
            drop.upload = _stage(job, drop)
        except Refusal as refusal:
            with job.committing():
                row.update(state=DropState.OPEN, problem=str(refusal))
            return
        row.update(upload=drop.upload)  # even if the attempt is outdated: the upload is there
    settle_drop(drop.upload)  # it may have ended before it could find its drop


def planned_rows(plan: Plan) -> list[tuple[Item, ManifestRow]]:
    """Return the manifest row for each item that is imported."""
    names, generate, pairs = plan.names, plan.generates_names, list[tuple[Item, ManifestRow]]()
    for item in plan.imported:
        mapped = plan.diagnoses.mapped(item["diagnosis"])
        case = names.case(item["case"], generate)
        is_named = plan.is_manifest and fold(item.joined.get("case", "")) == fold(case)
        row = ManifestRow(
            row=item.joined.get("row", len(pairs) + 1),
            case=case,
            file=_file_name(item, generate),
            patient=names.patient(item["patient"], generate),
            diagnosis=mapped.label if mapped else "",
            subtype=item["subtype"] or (mapped.subtype if mapped else ""),
            explanation=item["explanation"],
            microns_per_pixel=item.values.get("microns_per_pixel"),
            history=item["history"],
            shown=item["shown"],
            alias="" if generate or is_named else names.alias(case),
        )
        pairs.append((item, row))
    return pairs


def settle_drop(upload: Upload) -> None:
    """Once its import has ended, empty a drop, or open it again with the files that failed."""
    importing = Drop.objects.filter(upload=upload, state=DropState.IMPORTING)
    if not importing.exists() or upload.entries.filter(outcome=Outcome.WAITING).exists():
        return
    refused = upload.entries.filter(outcome=Outcome.FAILED).exclude(file="")
    failures = dict(refused.values_list("file", "message"))
    with transaction.atomic():
        if not (drop := importing.select_for_update().first()):
            return
        files = list(drop.files.all())
        failed = [file for file in files if file.is_kept and failures.get(file.imported_as)]
        for file in failed:
            drop.files.filter(pk=file.pk).update(
                problem=failures[file.imported_as], edits=file.planned, planned={}, imported_as=""
            )
        delete_files(set(files) - set(failed))
        drop.tables.all().delete()
        drop.state = DropState.OPEN if failed else DropState.DONE
        drop.levels, drop.classes, drop.positives = {}, {}, {}
        drop.touched_at = timezone.now()
        drop.save()


def _refuse_obstacles(plan: Plan) -> None:
    if obstacles := plan.obstacles:
        raise Refusal(" ".join(obstacles))


def _stage(job: Attempt, drop: Drop) -> Upload:
    collection = drop.collection
    stored = stored_cases(collection.cases.all())
    plan = Plan(drop)
    _refuse_obstacles(plan)
    pairs, classes = planned_rows(plan), plan.diagnoses.classes
    _note_rows(job, pairs)
    with job.committing():
        lock_collection(collection)
        if [label.name for label in collection.labels.all()] != [*plan.diagnoses.stored]:
            raise Refusal("The collection's classes have just changed. Look them over again.")
        positives = [name for name, positive in classes.items() if positive]
        rows = resolve_classes(collection, [row for _, row in pairs], positives, None, [*classes])
        Drop.objects.filter(pk=drop.pk).update(generate_names=plan.generates_names)
    sources = {row.file: item.file for item, row in pairs if item.file}
    copied = count()

    def locate(name: str) -> Path:
        job.report(next(copied), len(rows))
        if name not in sources:
            raise Refusal("The file is not in the upload.")
        if not (path := sources[name].original_path).exists():
            # Its thumbnail was still to be made, and showed that it cannot be read.
            problem = drop.files.filter(pk=sources[name].pk).values_list("problem", flat=True)
            raise Refusal(problem.first() or "The server no longer has the file. Drop it again.")
        return path

    name = _upload_name(plan, len(sources))
    return stage_import(
        collection, name, rows, locate, user=drop.user, stored=stored, draft=True, mask_field=True
    )


def _note_rows(job: Attempt, pairs: list[tuple[Item, ManifestRow]]) -> None:
    """Note how each file is imported: one that fails comes back so, without its neighbours."""
    files = {}
    for item, row in reversed(pairs):
        if file := item.file:
            said = item.values | {"diagnosis": row.diagnosis, "subtype": row.subtype}
            file.planned = {name: said[name] for name in said.keys() - {"row", "file"}}
            file.imported_as, files[file.pk] = row.file, file
    for batch in in_batches([*files.values()], 200):
        with job.committing():
            DroppedFile.objects.bulk_update(batch, ["imported_as", "planned"])


def _file_name(item: Item, generate: bool) -> str:
    from cases.media.decoding import SUFFIXES

    if not generate:
        return str(item.joined.get("file", item.path))
    if not item.file:
        return ""
    suffix = PurePosixPath(item.path).suffix.lower()
    return f"file-{item.checksum[:10]}{suffix if suffix in SUFFIXES else ''}"


def _upload_name(plan: Plan, files: int) -> str:
    if plan.join and plan.is_manifest and not plan.generates_names:
        return PurePosixPath(plan.join.table.name).name
    return counted(files, "dropped file") if files else "A dropped manifest"
