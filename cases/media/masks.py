"""Masks: the parts of a file that are blacked out wherever it is shown or analysed.

A mask is stored as JSON, with x and y from 0 to 1 across the upright original:

    {"version": 1, "field": [[x, y], ...], "boxes": [[left, top, right, bottom], ...]}

All that is outside the polygon `field` or inside a box is black. The polygon may reach beyond the
picture, as a clipped disc does. With `"field": null` the margin stays visible. In a mask that is
asked for and not yet applied, `field` may be "find".
"""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cases.media import outlines
from cases.media.field_of_view import FieldOfView, find_clip_field, without_rim
from cases.media.images import Image, Mask
from common.errors import Refusal

MaskJson = dict[str, Any]

VERSION = 1
FIND = "find"


def fingerprint(mask: MaskJson) -> str:
    """Return a short name for a mask, which is the same after a trip through the database."""
    numbers = [np.asarray(mask[key] or [], float).round(6) + 0.0 for key in ("field", "boxes")]
    return hashlib.sha256(json.dumps([part.tolist() for part in numbers]).encode()).hexdigest()[:12]


def named(name: str, mask: MaskJson | None) -> str:
    """Return the name of a file that is made under a mask. Without one it stays as it is."""
    return name.replace(".", f"-mask-{fingerprint(mask)}.", 1) if mask else name


def is_under(name: str, mask: MaskJson | None) -> bool:
    """Return whether a derived file of this name was made under this mask."""
    return re.findall(r"-mask-([0-9a-f]+)", name) == ([fingerprint(mask)] if mask else [])


def remove_outdated(files: Iterable[Path], mask: MaskJson | None) -> None:
    """Remove those of these derived files that were made under another mask."""
    for path in list(files):
        if not is_under(path.name, mask):
            path.unlink(missing_ok=True)


def resolve(
    mask: MaskJson | str | None, shape: tuple[int, ...], frames: Callable[[], Iterable[Image]]
) -> tuple[MaskJson | None, FieldOfView]:
    """Return the mask to store and the field of view. Grey `frames` are read only to find that.

    The mask "field" stands for finding the field, with no boxes.
    """
    if isinstance(mask, str):
        if mask != "field":
            raise Refusal("The only mask that can be asked for by name is “field”.")
        mask = {"version": VERSION, "field": FIND, "boxes": []}
    if mask and mask["version"] != VERSION:
        raise Refusal("This file's mask was made by a later version of EndoQuiz.")
    size = np.array(shape[1::-1])
    if mask and mask["field"] not in (None, FIND):
        return mask, FieldOfView(shape[:2], np.array(mask["field"]) * size - 0.5)
    field = find_clip_field(frames())
    if mask and mask["field"] == FIND:
        found = None if field.outline is None else ((field.outline + 0.5) / size).round(5).tolist()
        mask = {**mask, "field": found}
    return mask, field


def visible(mask: MaskJson, shape: tuple[int, ...]) -> Mask:
    """Return the (h, w) pixels that a mask leaves. A pixel that a box touches is hidden."""
    height, width = shape[:2]
    if mask["field"]:
        shown = outlines.filled(np.array(mask["field"]) * (width, height) - 0.5, shape)
    else:
        shown = np.ones((height, width), bool)
    for left, top, right, bottom in mask["boxes"]:
        rows = slice(max(0, math.floor(top * height)), max(0, math.ceil(bottom * height)))
        shown[rows, max(0, math.floor(left * width)) : max(0, math.ceil(right * width))] = False
    if not shown.any():
        raise Refusal("The mask leaves nothing of the picture.")
    return shown


def analysed(mask: MaskJson | None, field: FieldOfView) -> Mask:
    """Return the (h, w) pixels that regions may be taken from."""
    if mask is None:
        return field.interior
    shown = without_rim(visible(mask, field.shape))
    inside = shown & field.interior
    return inside if inside.any() else shown


def masked(frames: Iterable[Image], mask: MaskJson | None) -> Iterator[Image]:
    """Yield grey or colour frames of one size, with the hidden pixels black."""
    keep = None
    for frame in frames:
        if mask and keep is None:
            keep = visible(mask, frame.shape).astype(np.uint8)
        yield frame if keep is None else np.asarray(cv2.copyTo(frame, keep), np.uint8)
