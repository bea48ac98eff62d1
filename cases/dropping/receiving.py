"""Taking a drop's files one at a time. Only their de-identified copies outlast the request."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from accounts.models import User
from cases.collections.services import lock_collection
from cases.dropping.lifetime import current_drops, lock_open
from cases.dropping.previews import request_previews
from cases.dropping.tables import is_table, store_table
from cases.importing.archives import unpack
from cases.importing.patterns import is_clutter
from cases.importing.pseudonyms import generated_pseudonym
from cases.models import Arrival, Collection, Drop, DroppedFile, DropState
from cases.models.uploads import incoming_folder
from common import limits
from common.errors import Refusal
from common.files import checksum, remove, scratch_folder
from common.text import tidy

# Reports lie beside the clips, and name the patient. They are not even sent.
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".htm", ".html", ".xml")
PROGRAMS = (".exe", ".dll", ".inf", ".lnk", ".log", ".json")
LONGEST_PATH = 1000
_PIECE = 2**20


class Offered(NamedTuple):
    path: str
    size: int


@transaction.atomic
def drop_for(collection: Collection, user: User, offered: Sequence[Offered]) -> Drop:
    """Return the user's open drop that has some of these files already, or else a new one."""
    lock_collection(collection)
    own = current_drops().filter(collection=collection, user=user, state=DropState.OPEN)
    files = DroppedFile.objects.filter(drop__in=own).values_list("drop", "path", "size")
    wanted = {Offered(_clean(path), size) for path, size in offered}
    begun = {drop for drop, path, size in files if Offered(path, size) in wanted}
    return own.filter(pk__in=begun).first() or collection.drops.create(user=user)


@transaction.atomic
def announce(drop: Drop, offered: Sequence[Offered]) -> dict[int, DroppedFile]:
    """Record which files are coming. Return, by their place in `offered`, those still to send."""
    lock_open(drop)
    known = {Offered(file.path, file.size): file for file in drop.files.all()}
    files = {}
    for number, (path, size) in enumerate(offered):
        if (path := _clean(path)) and not is_clutter(path):
            file = DroppedFile(drop=drop, path=path, size=size, problem=_reason_against(path, size))
            file.state = Arrival.UNREADABLE if file.problem else Arrival.EXPECTED
            files[number] = known.setdefault(Offered(path, size), file)
    if not files:
        raise Refusal("There are no clips, pictures or tables in that.")
    if len(known) > limits.MAX_DROP_FILES:
        raise Refusal(
            f"That makes {len(known):,} files, and the limit is {limits.MAX_DROP_FILES:,}. "
            "Drop the folder in parts."
        )
    wanted = {number: file for number, file in files.items() if _is_wanted(file)}
    # Each is copied once more when it is imported.
    if 2 * sum(file.size for file in wanted.values()) > shutil.disk_usage(settings.DATA_DIR).free:
        raise Refusal("The server's disk has no room for these files.")
    DroppedFile.objects.bulk_create([file for file in known.values() if not file.pk])
    drop.files.filter(pk__in=[file.pk for file in wanted.values()]).update(state=Arrival.EXPECTED)
    return wanted


def receive(file: DroppedFile, read: Callable[[int], bytes]) -> None:
    """Take an expected file's content. Idempotent. One that cannot be used is marked with why."""
    if file.state != Arrival.EXPECTED:
        return
    with scratch_folder(Path(settings.FILE_UPLOAD_TEMP_DIR)) as scratch:
        source = scratch / "sent"
        with source.open("wb") as target:
            while piece := read(_PIECE):
                target.write(piece)
        if source.stat().st_size != file.size:
            raise Refusal("The file changed while it was being sent. Drop it again.")
        _take(file, source, scratch)


def _clean(path: str) -> str:
    parts = (tidy(part) for part in path.replace("\\", "/").split("/"))
    return "/".join(part for part in parts if part.strip("."))[-LONGEST_PATH:].lstrip("/")


def _is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def _reason_against(path: str, size: int) -> str:
    most = limits.MAX_TABLE_BYTES if is_table(path) else limits.MAX_UPLOAD_BYTES
    if path.lower().endswith(DOCUMENTS + PROGRAMS):
        return "This is neither a clip nor a picture."
    if size >= most:
        return f"The file is over the limit of {most // limits.MIB:,} MiB."
    return "" if size else "The file is empty."


def _is_wanted(file: DroppedFile) -> bool:
    if _reason_against(file.path, file.size):
        return False
    # An edit may leave a table's size as it was. A zip may have met a full disk.
    again = is_table(file.path) or (_is_zip(file.path) and file.state == Arrival.UNREADABLE)
    lost = file.is_kept and not file.original_path.exists()
    return file.state == Arrival.EXPECTED or again or lost


def _take(file: DroppedFile, source: Path, scratch: Path) -> None:
    state, problem = Arrival.UNPACKED, ""
    try:
        if is_table(file.path):
            store_table(file.drop, file.path, source)
        elif _is_zip(file.path):
            _take_zip(file, source, scratch)
        else:
            return _keep(file, source)
    except Refusal as refusal:
        state, problem = Arrival.UNREADABLE, str(refusal)
    with transaction.atomic():
        lock_open(file.drop)
        expected = file.drop.files.filter(pk=file.pk, state=Arrival.EXPECTED)
        expected.update(state=state, problem=problem)


def _take_zip(file: DroppedFile, source: Path, scratch: Path) -> None:
    folder = scratch / "unpacked"
    members = unpack(source, folder)
    source.unlink()
    # Its name counts as a folder's, unless it was made of a folder of that name.
    place = PurePosixPath(file.path).with_suffix("")
    if all(member.parts[0] == place.name and len(member.parts) > 1 for member in members):
        place = place.parent
    offered = [
        Offered(f"{place}/{member.as_posix()}", (folder / member).stat().st_size)
        for member in members
    ]
    for number, inner in announce(file.drop, offered).items():
        if _is_zip(inner.path):
            problem = "A zip within a zip is not unpacked. Drop it by itself."
            file.drop.files.filter(pk=inner.pk).update(state=Arrival.UNREADABLE, problem=problem)
        else:
            _take(inner, folder / members[number], scratch)
        remove(folder / members[number])


def _keep(file: DroppedFile, source: Path) -> None:
    # Imported late: the video libraries are slow to load, and most requests need none.
    from cases.media.originals import keep_original

    drop = file.drop
    incoming_folder().mkdir(parents=True, exist_ok=True)
    with scratch_folder(incoming_folder()) as scratch:
        original = scratch / "file" / file.original_path.name
        original.parent.mkdir()
        identity = keep_original(source, original)
        patient = generated_pseudonym(drop.collection, identity) if identity else ""
        fields = {"checksum": checksum(original), "patient": patient, "problem": ""}
        with transaction.atomic():
            lock_open(drop)
            expected = drop.files.filter(pk=file.pk, state=Arrival.EXPECTED)
            if expected.update(state=Arrival.ARRIVED, **fields):
                remove(file.folder)  # of an attempt that never committed
                original.parent.rename(file.folder)
                request_previews(drop)
