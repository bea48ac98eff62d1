"""Writing a package as a stream, so that no copy of it lies in memory or in the data folder."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from pydantic import ValidationError

from cases.models import Collection, Media
from common import limits
from common.errors import Conflict, Refusal
from common.files import atomic_write
from common.text import quoted
from endoquiz.packages import schema
from endoquiz.packages.sections import SECTIONS
from endoquiz.packages.selection import Selection, shared_cases, shared_media

_CHANGED = "The collection changed while its package was written. Try again."


class Export:
    """A package that is ready to be written. What can be refused beforehand is refused here."""

    def __init__(self, collection: Collection) -> None:
        self.selection = Selection(collection)
        if not self.selection.cases:
            raise Refusal("The collection has no published cases to share.")
        sections = {key: section.write(self.selection) for key, section in SECTIONS.items()}
        try:
            self.package = schema.Package(format=schema.FORMAT, version=schema.VERSION, **sections)
        except ValidationError as error:
            raise Refusal(f"The collection cannot be shared. {schema.first_fault(error)}") from None
        self._index = self.package.model_dump_json(exclude_none=True).encode()
        self.size = len(self._index) + sum(map(_size, self.selection.paths))
        if (
            len(self._index) > limits.MAX_PACKAGE_INDEX_BYTES
            or len(self.selection.paths) >= limits.MAX_ZIP_FILES
            or self.size > limits.MAX_UNPACKED_BYTES
        ):
            raise Refusal(
                "The collection is too large for a package, which holds fewer than "
                f"{limits.MAX_ZIP_FILES:,} files, {limits.MAX_UNPACKED_BYTES // limits.GIB} GiB, "
                f"and {limits.MAX_PACKAGE_INDEX_BYTES // limits.MIB} MiB of text and numbers."
            )

    def chunks(self) -> Iterator[bytes]:
        """Yield the zip. If what it holds is erased, withdrawn or remade, it gets no valid end."""
        pipe = _Pipe()
        with zipfile.ZipFile(pipe, "w") as archive:
            archive.writestr(_member(schema.INDEX), self._index, zipfile.ZIP_DEFLATED)
            for media, path in self.selection.paths.items():
                try:
                    source = media.playable_path.open("rb")
                except FileNotFoundError:
                    raise Conflict(_CHANGED) from None
                with source, archive.open(_member(path, _size(media)), "w") as member:
                    while chunk := source.read(limits.MIB):
                        member.write(chunk)
                        yield pipe.drain()
            if not self._is_current():
                raise Conflict(_CHANGED)
        yield pipe.drain()

    def save(self, target: Path) -> None:
        if target.is_dir() or (target.exists() and target.stat().st_size):
            raise Refusal(f"{target} already exists. Give the package a new name.")
        if not target.parent.is_dir():
            raise Refusal(f"There is no folder {target.parent}.")
        if target.resolve().is_relative_to(settings.MEDIA_ROOT):
            raise Refusal("A package cannot be written into the media folder.")
        with atomic_write(target) as draft, draft.open("wb") as file:
            file.writelines(self.chunks())

    def _is_current(self) -> bool:
        collection = self.selection.collection
        cases = set(shared_cases(collection).values_list("pk", flat=True))
        copies = set(map(_copy, shared_media(collection)))
        return cases >= {case.pk for case in self.selection.cases.values()} and copies >= set(
            map(_copy, self.selection.paths)
        )


def _copy(media: Media) -> tuple[Any, ...]:
    """Return what tells one playable copy of a file from another."""
    return media.playable_path, media.trim_start, media.trim_end


def _size(media: Media) -> int:
    try:
        return media.playable_path.stat().st_size
    except FileNotFoundError:
        raise Refusal(
            f"A file of the case {quoted(media.case.name)} is missing from the server. "
            "Retire the case, or ask an admin to run check_files."
        ) from None


def _member(path: str, size: int = 0) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(path)  # with no date, which might be that of an examination
    member.external_attr, member.file_size = 0o644 << 16, size  # the size decides on ZIP64
    return member


class _Pipe(io.RawIOBase):
    """A file that cannot seek, and keeps what is written only until it is drained."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)
