"""Making a new collection from a package, which is trusted no more than any upload."""

import struct
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from accounts.models import User
from cases.collections.services import create_collection, find_collection, unused_name
from cases.importing.archives import unpack
from cases.importing.manifests import ManifestRow
from cases.importing.staging import stage_into_new
from cases.marks.schema import to_document
from cases.models import Collection, Shown, Upload
from cases.rebuilds import request_rebuild
from common import limits
from common.errors import Refusal
from common.files import checksum, scratch_folder
from common.text import plain_name, quoted, tidy
from endoquiz.packages import schema
from endoquiz.packages.sections import SECTIONS, SOURCE, Arrival
from jobs.hiding import show, staged


class Imported(NamedTuple):
    collection: Collection
    upload: Upload | None  # of its files, if it has any
    summary: str
    notes: list[str]


def import_package(
    path: Path, name: str = "", owner: User | None = None, *, restricted: bool = False
) -> Imported:
    """Store the collection out of sight, then show it and queue its files in one transaction."""
    _check_free(name)
    with scratch_folder(Path(settings.FILE_UPLOAD_TEMP_DIR)) as scratch:
        package, files = _read(path, scratch)
        _check_free(name := name or package.collection.name)
        _make_distinct(files)

        def create() -> Collection:
            created = create_collection(name, owner=owner, restricted=restricted)
            Collection.objects.filter(pk=created.pk).update(name=unused_name())
            return created

        @transaction.atomic
        def switch() -> Collection:
            _check_free(name)
            show(collection, "The import was interrupted. Try again.")
            collection.name = plain_name(tidy(name))
            collection.save(update_fields=["name"])
            request_rebuild(collection)
            return collection

        with staged(create) as collection:
            arrival = Arrival(collection)
            for key, section in SECTIONS.items():
                section.store(arrival, getattr(package, key))
            rows = _rows(package)
            upload = stage_into_new(switch, SOURCE, rows, files.__getitem__) if rows else None
            if not upload:
                switch()
    return Imported(collection, upload, package.summary, arrival.notes)


def _check_free(name: str) -> None:
    if name and (taken := find_collection(name)):
        raise Refusal(
            f"There is already a collection {quoted(taken.name)}. Give this one another name "
            "(on the command line, with --name)."
        )


def _read(path: Path, folder: Path) -> tuple[schema.Package, dict[str, Path]]:
    """Unpack and check a package. Return it with the files that it lists, by their paths in it."""
    members = unpack(path, folder)
    # Some browsers unpack a download, and zipping it again puts a folder around it.
    indexes = [member for member in members if member.name == schema.INDEX]
    if not indexes:
        raise Refusal(f"{schema.NOT_A_PACKAGE} To import clips, upload them to a collection.")
    if len(indexes) > 1:
        raise Refusal("The zip holds several shared collections. Import one at a time.")
    index = folder / indexes[0]
    if index.stat().st_size > limits.MAX_PACKAGE_INDEX_BYTES:
        limit = limits.MAX_PACKAGE_INDEX_BYTES // limits.MIB
        raise Refusal(f"The package's {schema.INDEX} is over the limit of {limit} MiB.")
    package = schema.parse(index.read_bytes())
    present = {member.as_posix(): folder / member for member in members}
    prefix = indexes[0].as_posix().removesuffix(schema.INDEX)
    files = {}
    for file in package.files:
        if not (found := present.get(prefix + file.path)):
            raise Refusal(f"The package lists {quoted(file.path)}, but does not hold it.")
        with found.open("rb") as content:
            head = content.read(8)
        if not (head.startswith(b"\xff\xd8\xff") or head[4:] == b"ftyp"):
            raise Refusal(f"The package's {quoted(file.path)} is neither JPEG nor MP4.")
        files[file.path] = found
    return package, files


def _make_distinct(files: Mapping[str, Path]) -> None:
    """Pad equal files, which an import would take for duplicates. Their originals differed.

    The padding is MP4's box for free space. After the end of a JPEG it is ignored too.
    """
    sizes = Counter(path.stat().st_size for path in files.values())
    seen = set()
    for number, path in enumerate(files.values()):
        if sizes[path.stat().st_size] > 1:
            if (digest := checksum(path)) in seen:
                with path.open("ab") as file:
                    file.write(struct.pack(">I4sQ", 16, b"free", number))
            seen.add(digest)


def _rows(package: schema.Package) -> list[ManifestRow]:
    from cases.media.masks import VERSION  # late: OpenCV is slow to load

    pairs = ((case, file) for case in package.cases for file in case.media)
    return [
        ManifestRow(
            row=number,
            case=case.name,
            file=file.path,
            patient=case.patient,
            diagnosis=case.diagnosis,
            subtype=case.subtype or "",
            shown=file.shown,
            microns_per_pixel=file.microns_per_pixel
            or (case.microns_per_pixel if file.shown == Shown.QUESTION else None),
            mask={"version": VERSION, **file.mask.model_dump()} if file.mask else None,
            media_fields={
                "key_time": file.key_time,
                "marks": to_document(mark.model_dump() for mark in file.annotations),
            },
        )
        for number, (case, file) in enumerate(pairs, 1)
    ]
