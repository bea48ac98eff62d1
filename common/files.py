"""Scratch folders, atomic writes and checksums."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from filelock import FileLock, Timeout

_SCRATCH_NAME = re.compile(r"\.[0-9a-f]{32}\.part")


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder in `parent`, and remove it afterwards.

    A lock marks it as in use. The system frees the lock of a killed process, so the next caller
    can tell that its folder is abandoned, and removes it.
    """
    parent.stat()  # raises if it is missing, where the lock would create it
    remove_abandoned_scratch(parent)
    folder = parent / f".{uuid.uuid4().hex}.part"
    with _owning(folder):
        folder.mkdir(mode=0o700)
        yield folder


def remove_abandoned_scratch(parent: Path) -> None:
    for path in filter(is_scratch, parent.glob(".*.part")):
        with suppress(Timeout, PermissionError), _owning(path):
            pass


def is_scratch(path: Path) -> bool:
    return bool(_SCRATCH_NAME.fullmatch(path.name))


@contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    """Hold its lock, then remove it. Raises Timeout if it is in use."""
    lock_file = scratch.with_suffix(".lock")
    lock = FileLock(lock_file, blocking=False)
    lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # a later caller tries again
            remove(scratch)
        lock.release()
        with suppress(OSError):
            lock_file.unlink()


def discard(folders: Iterable[Path]) -> None:
    """Remove folders that others may be writing to: renamed first, they are out of their reach."""
    for parent, siblings in groupby(sorted(filter(Path.exists, folders)), attrgetter("parent")):
        with scratch_folder(parent) as scratch:
            for folder in siblings:
                with suppress(FileNotFoundError):
                    remove(folder.rename(scratch / folder.name))


def remove(path: Path) -> None:
    """Remove a file or a folder, though others may be removing it too."""
    while path.is_dir() and not path.is_symlink():
        with suppress(FileNotFoundError):
            shutil.rmtree(path)
    path.unlink(missing_ok=True)


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to the target on success.

    The target's folder must exist, so that a late writer cannot bring back an erased one.
    """
    with scratch_folder(target.parent) as folder:
        draft = folder / target.name
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(content)
