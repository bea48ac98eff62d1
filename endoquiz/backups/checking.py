"""Checking the stored files of every case."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from cases.media.decoding import count_frames
from cases.models import Collection, Media
from common.errors import Refusal
from common.progress import ProgressReporter, no_report
from jobs.isolation import isolated


def file_faults(report: ProgressReporter = no_report) -> Iterator[str]:
    """Yield a line for each original that fails its checksum and each copy that fails to decode."""
    files = Media.objects.filter(collection__in=Collection.objects.all())  # none that is erased
    files = files.select_related("collection", "case").defer("case__features")
    files = files.order_by("collection__name", "case__name", "position")
    for done, media in enumerate(files):
        report(done, len(files), "Files")
        checks = (
            ("original", media.original_path, media.checksum),
            ("playable copy", media.folder / media.playable, ""),
            ("poster", media.folder / media.poster, ""),
        )
        for role, path, checksum in checks:
            if fault := _fault(path, checksum):
                yield f"{media.collection.name}, {media.case.name}: the {role} {fault} ({path})"


def _fault(path: Path, checksum: str) -> str:
    try:
        with path.open("rb") as file:
            if not checksum:
                isolated(count_frames, path)
            elif hashlib.file_digest(file, "sha256").hexdigest() != checksum:
                return "does not match its checksum"
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    except Refusal:
        return "is damaged"
    return ""
