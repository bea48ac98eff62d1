"""Changing one of a case's files: when it is shown, its place, and whether it is a draft."""

from django.db import transaction

from accounts.audit.recording import Kind, record
from cases.editing.services import lock_media
from cases.models import Media, Shown
from cases.rebuilds import request_rebuild
from common.errors import Conflict, Refusal
from common.text import quoted


def files_in_order(files: list[Media]) -> list[Media]:
    """Sort a case's files as trainees meet them: the question, its context, then feedback."""
    return sorted(files, key=lambda media: Shown.values.index(media.shown))


def is_asked(media: Media) -> bool:
    return media.is_question and not media.draft


@transaction.atomic
def set_shown(media: Media, shown: str) -> None:
    lock_media(media)
    same = media.collection.media.filter(checksum=media.checksum, shown=Shown.QUESTION)
    if shown == Shown.QUESTION and (other := same.exclude(pk=media.pk).first()):
        raise Refusal(f"The same file is the question of the case {quoted(other.case.name)}.")
    _update(media, shown=shown)


@transaction.atomic
def withdraw(media: Media) -> None:
    """Make a file a draft again."""
    lock_media(media)
    if not media.draft:
        record(Kind.UNPUBLISHED, "1 file", collection=media.collection, case=media.case)
    _update(media, draft=True)


@transaction.atomic
def swap(media: Media, other_id: int, earlier: bool) -> None:
    """Put a file before or after another of its case, by exchanging them unless it is there."""
    lock_media(media)
    order = list(media.case.media.values_list("pk", flat=True))
    if other_id not in order:
        raise Conflict("The file next to this one has just been removed.")
    own, other = order.index(media.pk), order.index(other_id)
    if (own < other) == earlier:
        return
    order[own], order[other] = other_id, media.pk
    for position, pk in enumerate(order, 1):
        Media.objects.filter(pk=pk).update(position=position)
    if is_asked(media):
        request_rebuild(media.collection)  # a signature lists its files in order


def _update(media: Media, **changes: str | bool) -> None:
    was_asked = is_asked(media)
    for name, value in changes.items():
        setattr(media, name, value)
    media.save(update_fields=changes)
    if is_asked(media) != was_asked:
        media.collection.bump_bank_version()
        request_rebuild(media.collection)
