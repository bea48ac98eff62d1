"""What the holder of a link may see and do: their next cases, an answer, and its correction."""

from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from accounts.models import User
from cases.classes.names import label_named
from common.errors import Conflict
from ratings.models import Reading, ReadingItem
from ratings.rounds.ratings import lock_reading, store_as_ratings

# The last answer finishes a reading. A slip in that one can be mended for this long.
CORRECTION_WINDOW = timedelta(minutes=10)

NO_SUCH_LINK = "This link has been withdrawn or replaced, or was not copied in full."
_CASE_GONE = "That case is no longer being asked."


class Given(NamedTuple):
    choice: str | None  # a class's name, or None for "cannot tell"
    confidence: str = ""
    seconds: float | None = None


@dataclass(frozen=True)
class Place:
    """How far a reader has come."""

    answered: int
    length: int
    waiting: list[ReadingItem]  # the case to answer now, and the one after it
    correctable: ReadingItem | None


def linked_reading(token: str) -> Reading:
    if reading := Reading.objects.select_related("collection", "round").filter(token=token).first():
        return reading
    raise Http404(NO_SUCH_LINK)


def place_of(reading: Reading) -> Place:
    """Return where the reader is. If their last cases went meanwhile, this finishes the reading."""
    waiting = reading.items.waiting()
    upcoming = list(waiting.select_related("case").order_by("position")[:2])
    if not upcoming and not reading.finished_at:
        with transaction.atomic():
            lock_reading(reading)
            _finish_if_complete(reading)
    answered = reading.items.answered().count()
    return Place(answered, answered + waiting.count(), upcoming, _correctable(reading))


def viewable_item(reading: Reading, item_id: UUID) -> ReadingItem:
    """Return an item whose pictures the reader may fetch: one to answer, or to correct."""
    if item := reading.items.waiting().filter(pk=item_id).first():
        return item
    if (last := _correctable(reading)) and last.pk == item_id:
        return last
    raise Http404(_CASE_GONE)


@transaction.atomic
def record_answer(
    reading: Reading, item_id: UUID, given: Given, signed_in: User | None = None
) -> None:
    """Record an answer. Idempotent; of two different answers, the first stands."""
    item = _locked_item(reading, item_id)
    answer = _as_stored(reading, given)
    if item.answered_at:
        if answer != (item.label_id, item.confidence):
            raise Conflict("That case was already answered, perhaps in another tab.")
        return
    if not reading.items.waiting().filter(pk=item_id).exists():
        raise Http404(_CASE_GONE)
    item.label_id, item.confidence = answer
    item.seconds, item.answered_at = given.seconds, timezone.now()
    reading.finished_at = None  # if a case has come back, this answer may finish it anew
    _save(reading, item, signed_in)
    _finish_if_complete(reading)


@transaction.atomic
def correct_answer(
    reading: Reading, item_id: UUID, given: Given, signed_in: User | None = None
) -> None:
    """Replace the reader's last answer. Idempotent. Its time and viewing time stay."""
    item = _locked_item(reading, item_id)
    answer = _as_stored(reading, given)
    if item.answered_at and answer == (item.label_id, item.confidence):
        return
    if item != _correctable(reading):
        raise Conflict("That answer can no longer be changed.")
    was_undone = not reading.rating_import_id and reading.items.diagnosed().exists()
    item.label_id, item.confidence = answer
    _save(reading, item, signed_in)
    if reading.finished_at and not was_undone:
        store_as_ratings(reading)


def _locked_item(reading: Reading, item_id: UUID) -> ReadingItem:
    token = reading.token
    lock_reading(reading)
    if reading.token != token:
        raise Http404(NO_SUCH_LINK)
    if item := reading.items.filter(pk=item_id).first():
        return item
    raise Http404(_CASE_GONE)


def _as_stored(reading: Reading, given: Given) -> tuple[int | None, str]:
    if given.choice is None:
        return None, ""
    return label_named(reading.collection, given.choice).pk, given.confidence


def _save(reading: Reading, item: ReadingItem, signed_in: User | None) -> None:
    item.save(update_fields=["label", "confidence", "seconds", "answered_at"])
    reading.answered_at = timezone.now()
    reading.save(update_fields=["answered_at", "finished_at"])
    if signed_in:
        reading.accounts.add(signed_in)


def _finish_if_complete(reading: Reading) -> None:
    if reading.answered_at and not reading.finished_at and not reading.items.waiting().exists():
        reading.finished_at = timezone.now()
        reading.save(update_fields=["finished_at"])
        store_as_ratings(reading)


def _correctable(reading: Reading) -> ReadingItem | None:
    if reading.finished_at and timezone.now() > reading.finished_at + CORRECTION_WINDOW:
        return None
    last = reading.items.answered().order_by("answered_at", "position").last()
    shown = reading.items.showable().select_related("case", "label")
    return last and shown.filter(pk=last.pk).first()
