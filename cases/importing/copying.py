"""Taking safe copies of the files that an upload names, and settling duplicates."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cases.importing.locating import Locate
from cases.importing.pseudonyms import generated_pseudonym
from cases.models import Collection, Media, Outcome, Shown, UploadEntry
from common import limits
from common.errors import Refusal, is_disk_full
from common.files import checksum, remove
from common.text import fold, quoted


class Holder(NamedTuple):
    case: str
    diagnosis: str


def by_case(entries: Sequence[UploadEntry]) -> list[list[UploadEntry]]:
    cases = defaultdict(list)
    for entry in entries:
        cases[fold(entry.name)].append(entry)
    return list(cases.values())


def is_question(entry: UploadEntry) -> bool:
    return entry.details.get("shown", "") in ("", Shown.QUESTION)


def copy_files(
    collection: Collection, entries: Sequence[UploadEntry], locate: Locate, scratch: Path
) -> None:
    """Copy each waiting entry's file into `scratch`, and note in the entry what became of it."""
    stored: dict[str, dict[str, str]] = defaultdict(dict)  # by case: names by checksum
    media = Media.objects.filter(collection=collection.pk)  # none, if it is still to be saved
    for case, known, name in media.values_list("case__name", "checksum", "name"):
        stored[fold(case)][known] = name
    # Marked now, so that the manifest's order picks the one that is kept.
    questions = media.filter(shown=Shown.QUESTION)
    asked = {
        known: Holder(case, diagnosis)
        for known, case, diagnosis in questions.values_list(
            "checksum", "case__name", "case__label__name"
        )
    }
    for rows in by_case([entry for entry in entries if entry.outcome == Outcome.WAITING]):
        own = stored[fold(rows[0].name)]
        files = [entry for entry in rows if entry.file]
        try:
            limits.check_files_in_case(len(files))
        except Refusal as refusal:
            for entry in rows:
                entry.outcome, entry.message = Outcome.FAILED, str(refusal)
            continue
        identities = [_take(entry, locate, scratch / entry.key.hex, own) for entry in files]
        _fill_in_patient(collection, rows, identities)
        files = [entry for entry in files if entry.outcome == Outcome.WAITING]
        for entry in files:
            entry.details["siblings"] = [other.details["checksum"] for other in files]
        _mark_duplicates(files, {} if own else asked)
    for entry in entries:
        if entry.outcome != Outcome.WAITING:
            entry.details = {}
            remove(scratch / entry.key.hex)


def duplicate_message(entry: UploadEntry, other: str, its_diagnosis: str) -> str:
    message = f"The same file as the case {quoted(other)}."
    if entry.details["diagnosis"] != its_diagnosis:
        message += f" That one is {quoted(its_diagnosis)}, so one of the two diagnoses is wrong."
    return message


def _take(entry: UploadEntry, locate: Locate, folder: Path, stored: dict[str, str]) -> str:
    """Copy an entry's file, and return the identity of the patient that it names, if any."""
    try:
        try:
            source = locate(entry.file)
        except Refusal:
            if not (known := _stored_checksum(entry.file, stored)):
                raise
            entry.details |= {"original": "not-sent", "checksum": known}
            return ""
        return _copy_file(entry, source, folder)
    except Refusal as refusal:
        entry.outcome, entry.message = Outcome.FAILED, str(refusal)
    except OSError as error:
        if is_disk_full(error):
            raise  # no fault of this file
        entry.outcome, entry.message = Outcome.FAILED, f"{error.strerror}."
    return ""


def _stored_checksum(file: str, stored: dict[str, str]) -> str:
    """Return which of a case's stored files a row means that comes without its file."""
    for key in (fold, lambda path: fold(PurePosixPath(path).name)):
        found = [known for known, name in stored.items() if not name or key(name) == key(file)]
        if len(found) == 1:
            return found[0]
    return ""


def _copy_file(entry: UploadEntry, source: Path, folder: Path) -> str:
    # Imported late: the video libraries are slow to load, and most requests need none.
    from cases.media.decoding import SUFFIXES
    from cases.media.originals import keep_original

    size = source.stat().st_size
    if not size:
        raise Refusal("The file is empty.")
    if size > limits.MAX_UPLOAD_BYTES:
        raise Refusal(f"The file is over the limit of {limits.MAX_UPLOAD_BYTES // limits.GIB} GiB.")
    suffix = Path(entry.file).suffix.lower()
    folder.mkdir()
    target = folder / f"original{suffix if suffix in SUFFIXES else ''}"
    identity = keep_original(source, target)
    entry.details |= {"original": target.name, "checksum": checksum(target)}
    return identity


def _fill_in_patient(
    collection: Collection, rows: list[UploadEntry], identities: list[str]
) -> None:
    """Give rows without a patient the one that their files name. A case may be left with none."""
    if rows[0].patient:
        return
    pseudonyms = {generated_pseudonym(collection, identity) for identity in identities if identity}
    for entry in rows:
        if len(pseudonyms) > 1:
            entry.outcome = Outcome.FAILED
            entry.message = "The files of this case name different patients."
        else:
            entry.patient = min(pseudonyms, default="")


def _mark_duplicates(files: list[UploadEntry], asked: dict[str, Holder]) -> None:
    """Mark a case's repeated files. `asked` holds, and gains, other cases' questions."""
    in_case: dict[str, UploadEntry] = {}
    for entry in files:
        first = in_case.setdefault(entry.details["checksum"], entry)
        if first is not entry:
            entry.outcome = Outcome.DUPLICATE
            entry.message = "The same file as an earlier one of this case."
        elif is_question(entry):
            own = Holder(entry.name, entry.details["diagnosis"])
            if (holder := asked.setdefault(entry.details["checksum"], own)) != own:
                entry.outcome, entry.message = Outcome.DUPLICATE, duplicate_message(entry, *holder)
    if {entry.outcome for entry in files if is_question(entry)} == {Outcome.DUPLICATE}:
        for entry in files:
            if entry.outcome == Outcome.WAITING:
                entry.outcome, entry.message = Outcome.DUPLICATE, "Its case is a duplicate."
