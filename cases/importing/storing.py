"""Applying one staged entry: making or updating its case, and giving it the entry's file.

Entries that release 1 queued have fewer `details`, so the later ones are read with a default.
"""

from typing import Any

from django.db import transaction
from django.db.models import Max

from accounts.audit.recording import Kind, record
from cases.classes.names import label_named
from cases.editing import overrides
from cases.editing.converting import MEDIA_FIELDS
from cases.editing.services import FIELD_LABELS, patient_named, revise_case, subtype_named
from cases.importing.copying import duplicate_message, is_question
from cases.models import Case, Label, Media, Outcome, Shown, UploadEntry
from common.errors import Refusal
from common.limits import check_files_in_case
from common.text import fold

Facts = dict[str, Any]  # `MediaFacts`, if the file has just been converted


def store_entry(entry: UploadEntry, facts: Facts | None) -> tuple[Outcome, str]:
    """Store an entry, or refuse before anything has changed. Call with the collection locked."""
    collection, details = entry.upload.collection, entry.details
    case = entry.case = collection.cases.filter(name=entry.name).first()
    label = label_named(collection, details["diagnosis"])
    media = None
    if entry.file:
        same = collection.media.filter(checksum=details["checksum"])
        media = same.filter(case=case).first() if case else None
        if case and not media and not _may_join(case, entry, label):
            raise Refusal("A case of this name has a different file. Give the new one a new name.")
        if case and not media:
            check_files_in_case(case.media.count() + 1)
        asked = same.filter(shown=Shown.QUESTION).select_related("case__label").first()
        becomes_question = details.get("shown") == Shown.QUESTION if media else is_question(entry)
        if asked and asked != media and becomes_question:
            return Outcome.DUPLICATE, duplicate_message(
                entry, asked.case.name, asked.case.label.name
            )
        if not media and not facts:
            raise Refusal("The file's stored copy was removed meanwhile. Upload it again.")
    elif not case and not details.get("features"):
        raise Refusal("The row names no file.")

    # An empty cell leaves what is stored as it is.
    optional = ("explanation", "history", "microns_per_pixel", "features")
    fields = {name: details[name] for name in optional if details.get(name)}
    fields |= {"label": label, "subtype": subtype_named(label, details["subtype"], case)}
    if case:
        outcome = _merge_row(case, entry, fields, _revise_file(media, entry) if media else [])
    else:
        case = entry.case = Case.objects.create(
            collection=collection,
            name=entry.name,
            alias=details.get("alias", ""),
            patient=patient_named(collection, entry.patient or entry.name),
            **fields,
        )
        outcome = Outcome.IMPORTED, ""
    if facts and not media:
        _attach_file(case, entry, facts)
        return Outcome.IMPORTED, outcome[1]
    return outcome


@transaction.atomic
def _merge_row(
    case: Case, entry: UploadEntry, fields: dict[str, Any], of_file: list[str]
) -> tuple[Outcome, str]:
    """Apply the row's cells, except those that only repeat what was since edited in the app.

    `of_file` names what the row has changed of its file, for the message.
    """
    cells = fields | ({"patient": entry.patient} if entry.patient else {})
    if cells["label"] == case.label and not cells["subtype"]:
        del cells["subtype"]
    kept = []
    if case.overridden:
        for unit in overrides.note_row(case, cells):
            kept.append(FIELD_LABELS.get(unit, unit))
            for name in overrides.UNITS[unit]:
                cells.pop(name, None)
        case.save(update_fields=["overridden"])
    reason = f"Changed in {entry.upload.name}"
    changed = revise_case(case, cells, entry.upload.user, reason, from_manifest=True) + of_file
    notes = [
        f"Changed: {', '.join(changed)}." if changed else "",
        f"Kept as edited in the app: {', '.join(sorted(kept))}." if kept else "",
        "It stays retired." if case.retired else "",
    ]
    return Outcome.UPDATED if changed else Outcome.UNCHANGED, " ".join(filter(None, notes))


def _may_join(case: Case, entry: UploadEntry, label: Label) -> bool:
    """Return whether a new file belongs to a stored case, and not to a namesake of it."""
    stored, details = list(case.media.all()), entry.details
    if any(media.checksum in details.get("siblings", ()) for media in stored):
        return not any(_is_replaced(media, entry) for media in stored)
    if not (is_question(entry) and any(media.is_question for media in stored)):
        return not stored or _is_same_lesion(case, entry, label)
    # A lesion's folder may get more files; a manifest that means so lists the stored ones too.
    from_folder = details.get("alias") or details.get("draft")
    replaces = any(_is_replaced(media, entry) for media in stored)
    return bool(from_folder) and _is_same_lesion(case, entry, label) and not replaces


def _is_same_lesion(case: Case, entry: UploadEntry, label: Label) -> bool:
    return case.label == label and fold(entry.patient) in ("", fold(case.patient.pseudonym))


def _is_replaced(media: Media, entry: UploadEntry) -> bool:
    is_listed = media.checksum in entry.details.get("siblings", ())
    return fold(media.name) == fold(entry.file) and not is_listed


def _position(case: Case, entry: UploadEntry) -> int:
    """Return the row's place among its case's rows, after the stored files that are not listed."""
    unlisted = case.media.exclude(checksum__in=entry.details.get("siblings", ()))
    last: int = unlisted.aggregate(last=Max("position", default=0))["last"]
    return last + int(entry.details.get("position", 1))


def _said_of_file(entry: UploadEntry) -> dict[str, Any]:
    keys = {"shown": "shown", "microns_per_pixel": "own_pixel_size", "position": "position"}
    return {name: entry.details[key] for name, key in keys.items() if entry.details.get(key)}


def _revise_file(media: Media, entry: UploadEntry) -> list[str]:
    """Apply what a row says of a stored file, and return the names of what changed."""
    said = _said_of_file(entry)
    if media.case.media.exclude(checksum__in=entry.details.get("siblings", ())).exists():
        said.pop("position", None)  # it is a place among only some of the files
    news = {name: value for name, value in said.items() if value != media.listed.get(name)}
    changes = {name: value for name, value in news.items() if value != getattr(media, name)}
    if changes:
        media.collection.bump_bank_version()
    if news:
        Media.objects.filter(pk=media.pk).update(listed=media.listed | news, **changes)
    return [name.replace("microns_per_pixel", "pixel size") for name in changes]


def _attach_file(case: Case, entry: UploadEntry, facts: Facts) -> None:
    details, own_size = entry.details, entry.details.get("own_pixel_size")
    case.collection.bump_bank_version()
    others = case.media.filter(shown=Shown.QUESTION).exclude(
        checksum__in=details.get("siblings", ())
    )
    if details.get("leads", True) and not others.exists():
        case.microns_per_pixel = case.microns_per_pixel or facts["microns_per_pixel"]
        case.save(update_fields=["microns_per_pixel"])
    elif not (is_question(entry) and details["microns_per_pixel"]):
        own_size = own_size or facts["microns_per_pixel"]
    media = case.media.create(
        collection=case.collection,
        key=entry.key,
        name=entry.file,
        listed=_said_of_file(entry),
        position=_position(case, entry),
        shown=details.get("shown") or Shown.QUESTION,
        draft=details.get("draft", False),
        original=details["original"],
        checksum=details["checksum"],
        microns_per_pixel=own_size,
        **{name: facts[name] for name in MEDIA_FIELDS},
        **details.get("media_fields", {}),
    )
    if not media.draft:
        record(
            Kind.PUBLISHED,
            f"a file, by upload {entry.upload_id}",
            actor=entry.upload.user,
            collection=case.collection,
            repeats="counted",
        )
    media.folder.parent.mkdir(exist_ok=True)
    entry.folder.rename(media.folder)
