"""Files sent through the web: a manifest with its media, loose or in zips."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Count

from accounts.models import User
from cases.importing.archives import unpack
from cases.importing.classes import resolve_classes
from cases.importing.locating import UploadLocator
from cases.importing.manifests import ManifestRow, read_manifest
from cases.importing.staging import stage_import
from cases.importing.traces import stored_cases
from cases.models import Collection, Outcome, Upload
from common.errors import Refusal
from common.files import scratch_folder
from common.tables.reading import read_file
from common.text import quoted
from common.web.files import uploaded_path

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
MOST_TABLES = 20


def receive_upload(collection: Collection, files: Sequence[UploadedFile], user: User) -> Upload:
    stored = stored_cases(collection.cases.all())
    with scratch_folder(Path(settings.FILE_UPLOAD_TEMP_DIR)) as scratch:
        paths = _unpacked(files, scratch)
        tables = [name for name in paths if name.lower().endswith(TABLE_SUFFIXES)]
        name, rows = _manifest({name: paths.pop(name) for name in tables})
        with transaction.atomic():
            rows = resolve_classes(collection, rows)
        locate = UploadLocator(paths, [row.file for row in rows])
        return stage_import(
            collection, name, rows, locate, unlisted=locate.unlisted, user=user, stored=stored
        )


def outcome_counts(upload: Upload) -> dict[str, int]:
    counts = dict(upload.entries.order_by().values_list("outcome").annotate(Count("pk")))
    return {outcome: counts[outcome] for outcome in Outcome.values if outcome in counts}


def _unpacked(files: Sequence[UploadedFile], scratch: Path) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for number, file in enumerate(files):
        name, path = file.name or "", uploaded_path(file, scratch / str(number))
        found = {name: path}
        if name.lower().endswith(".zip"):
            folder = scratch / f"{number}-unpacked"
            found = {member.as_posix(): folder / member for member in unpack(path, folder)}
        if twice := found.keys() & paths.keys():
            raise Refusal(f"{quoted(min(twice))} is in the upload twice.")
        paths |= found
    return paths


def _manifest(tables: dict[str, Path]) -> tuple[str, list[ManifestRow]]:
    """Return the one table that reads as a manifest. A zip may hold others, such as ratings."""
    if len(tables) > MOST_TABLES:
        raise Refusal(f"The upload holds over {MOST_TABLES} tables. Send only the manifest.")
    manifests, problems = [], []
    for path_name, path in tables.items():
        name = PurePosixPath(path_name).name
        try:
            manifests.append((name, read_manifest(read_file(path), name)))
        except Refusal as refusal:
            problems.append(str(refusal))
    if len(manifests) > 1:
        names = " and ".join(quoted(name) for name, _ in manifests)
        raise Refusal(f"{names} are each a manifest. Send one at a time.")
    if not manifests:
        raise Refusal(
            " ".join(problems)
            or "There is no manifest. Add a CSV or XLSX file with the columns case, file, "
            "patient and diagnosis."
        )
    return manifests[0]
