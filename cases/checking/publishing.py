"""Publishing drafts, and taking cases back to draft."""

import hashlib
from collections.abc import Collection as Many
from typing import NamedTuple

from django.db import transaction

from accounts.audit.recording import Kind, record
from cases.collections.services import lock_collection
from cases.models import Collection, Media
from cases.rebuilds import request_rebuild
from common.text import counted


class Published(NamedTuple):
    cases: int
    held_back: list[str]  # names of the cases that stay drafts


def stamp(media: Media) -> str:
    """Return a name for a file as it looks now, which a page sends back to say what it showed."""
    look = media.key.hex, media.playable, media.trim_start, media.trim_end, bool(media.pending_mask)
    return f"{media.pk}-{hashlib.sha256(repr(look).encode()).hexdigest()[:12]}"


@transaction.atomic
def publish(collection: Collection, seen: Many[str] | None = None) -> Published:
    """Publish the drafts with these stamps, or all of them.

    A case is held back whole if one of its drafts is not yet under its newest mask, or looks
    different from when it was seen.
    """
    lock_collection(collection)
    drafts = list(
        collection.media.filter(draft=True).select_related("case").defer("case__features")
    )
    if seen is not None:
        ids = {each.partition("-")[0] for each in seen}
        drafts = [media for media in drafts if str(media.pk) in ids]
    held_back = {
        media.case_id: media.case.name
        for media in drafts
        if media.pending_mask or (seen is not None and stamp(media) not in seen)
    }
    ready = [media for media in drafts if media.case_id not in held_back]
    _set_draft(collection, [media.pk for media in ready], False)
    return Published(len({media.case_id for media in ready}), sorted(held_back.values()))


@transaction.atomic
def unpublish(collection: Collection, case_ids: Many[int]) -> int:
    """Take all the files of these cases back to draft, and return how many cases that changed."""
    lock_collection(collection)
    files = dict(collection.media.published().filter(case__in=case_ids).values_list("pk", "case"))
    _set_draft(collection, list(files), True)
    return len(set(files.values()))


def _set_draft(collection: Collection, media_ids: list[int], draft: bool) -> None:
    for first in range(0, len(media_ids), 500):
        Media.objects.filter(pk__in=media_ids[first : first + 500]).update(draft=draft)
    if media_ids:
        kind = Kind.UNPUBLISHED if draft else Kind.PUBLISHED
        record(kind, counted(len(media_ids), "file"), collection=collection)
        collection.bump_bank_version()
        request_rebuild(collection)
