"""Asking for new masks. They are applied by a job: see cases/editing/converting.py."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from cases.collections.services import lock_collection
from cases.editing.converting import request_masking
from cases.models import Collection, Media
from common.errors import Refusal
from common.limits import MAX_MASK_BOXES
from jobs.batches import update_column

KEEP = "keep"
Box = list[float]


@dataclass(frozen=True)
class MaskEdit:
    """A change to masks. It names the boxes that go, so that a file keeps any others of its own."""

    field: Any = KEEP  # or as in a mask: a polygon, None or "find"
    boxes: Sequence[Box] = ()
    removed: Sequence[Box] = ()

    def applied_to(self, media: Media) -> dict[str, Any]:
        from cases.media.masks import VERSION

        mask = media.newest_mask
        kept = [box for box in mask["boxes"] if box not in self.removed]
        boxes = [*kept, *(box for box in self.boxes if box not in kept)]
        if len(boxes) > MAX_MASK_BOXES:
            raise Refusal(f"A file can have at most {MAX_MASK_BOXES} boxes.")
        field = mask["field"] if self.field == KEEP else self.field
        return {"version": VERSION, "field": field, "boxes": boxes}


@transaction.atomic
def change_masks(collection: Collection, files: QuerySet[Media], edit: MaskEdit) -> int:
    """Queue the files whose mask this changes, which withholds them. Returns their number."""
    lock_collection(collection)
    changed = {}
    own = Media.objects.filter(collection=collection, pk__in=files.values("pk"))
    for media in own.only("mask", "pending_mask"):
        mask, former = edit.applied_to(media), media.newest_mask
        if media.pending_mask or (mask["field"], mask["boxes"]) != (
            former["field"],
            former["boxes"],
        ):
            _check_leaves_something(mask)
            changed[media.pk] = mask
    if changed:
        update_column(Media, "pending_mask", changed)
        request_masking(collection)
    return len(changed)


def _check_leaves_something(mask: dict[str, Any]) -> None:
    from cases.media.masks import FIND, visible

    visible(mask | {"field": None} if mask["field"] == FIND else mask, (100, 100))
