"""The JSON that describes a clip or a still to the viewer, in pages and in the API."""

import json
from typing import Any

from django import template

from cases.models import Case

register = template.Library()


def describe_clip(case: Case, media_url: str) -> dict[str, Any]:
    """Return what the viewer needs to play a case. Nothing in it gives the answer away."""
    return {
        "media_url": media_url,
        "kind": case.kind,
        "frame_rate": case.frame_rate,
        "microns_per_pixel": case.microns_per_pixel,
    }


@register.simple_tag
def clip_json(case: Case, media_url: str, poster_url: str | None = None) -> str:
    """Return a `data-clip` attribute's value. It has the key frame, so is not for a question."""
    extras = {"key_time": case.key_time, "poster_url": poster_url}
    return json.dumps(describe_clip(case, media_url) | extras)
