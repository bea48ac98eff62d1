"""The JSON that describes a clip or a still to the viewer, in pages and in the API."""

import json
from typing import Any

from django import template

from cases.marks.paths import describe_marks, marks_on_mosaic
from cases.models import Media

register = template.Library()


def describe_clip(media: Media, media_url: str) -> dict[str, Any]:
    """Return what the viewer needs to play a file. Nothing in it gives the answer away."""
    return {
        "media_url": media_url,
        "kind": media.kind,
        "frame_rate": media.frame_rate,
        "microns_per_pixel": media.pixel_size,
    }


def describe_revealed(media: Media) -> dict[str, Any]:
    """Return what the viewer is told only once the diagnosis is shown."""
    size = {"width": media.width, "height": media.height}
    return {"key_time": media.key_time, "annotations": describe_marks(media), **size}


@register.simple_tag
def clip_json(media: Media | None, media_url: str, poster_url: str | None = None) -> str:
    """Return a `data-clip` attribute's value. It has the marks, so is not for a question."""
    if not media:
        return ""
    extras = describe_revealed(media) | {"poster_url": poster_url}
    return json.dumps(describe_clip(media, media_url) | extras)


@register.simple_tag
def mosaic_marks_json(media: Media, first_frame: int, width: int, height: int) -> str:
    """Return a `data-mosaic-marks` attribute's value, or "" for a mosaic without marks."""
    marks = [
        mark | {"points": [[round(x / width, 5), round(y / height, 5)] for x, y in mark["points"]]}
        for mark in marks_on_mosaic(media, first_frame)
    ]
    return json.dumps({"marks": marks, "width": width, "height": height}) if marks else ""
