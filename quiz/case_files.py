"""Addresses of a case's files. `visibility.py` says which of them a person may see.

A file is named by its place among those, so that no gap tells of one that is still hidden.
"""

import json
from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from cases.models import Kind, Media, Shown
from cases.templatetags.viewer import describe_clip

FILE_PARAMETER = OpenApiParameter(
    "file", int, description="Which of the case's files, from 1. By default the first."
)


class FileSerializer(serializers.Serializer[Any]):
    media_url = serializers.CharField()
    kind = serializers.ChoiceField(Kind.choices)
    shown = serializers.ChoiceField(Shown.choices)
    frame_rate = serializers.FloatField(help_text="0 for a still.")
    microns_per_pixel = serializers.FloatField(allow_null=True)


class AnsweredFileSerializer(FileSerializer):
    key_time = serializers.FloatField(allow_null=True, help_text="The key frame, in seconds.")


def file_url(url: str, number: int) -> str:
    return url if number == 1 else f"{url}?file={number}"


def requested_file(request: HttpRequest, files: Sequence[Media]) -> Media:
    """Return the file that an address from `file_url` names, or raise 404."""
    numbered = {str(number): media for number, media in enumerate(files, 1)}
    if media := numbered.get(request.GET.get("file", "1")):
        return media
    raise Http404


def describe_files(files: Sequence[Media], url: str) -> list[dict[str, Any]]:
    """Return what the viewer needs to play these files. Nothing in it gives the answer away."""
    return [
        describe_clip(media, file_url(url, number)) | {"shown": media.shown}
        for number, media in enumerate(files, 1)
    ]


def describe_answered(files: Sequence[Media], url: str) -> list[dict[str, Any]]:
    """Add the key frames, which are not for a question."""
    described = zip(describe_files(files, url), files, strict=True)
    return [each | {"key_time": media.key_time} for each, media in described]


def files_json(files: Sequence[Media], url: str, poster_url: str = "") -> str:
    """Return a `data-clip` attribute's value for a case whose diagnosis is shown."""
    described = describe_answered(files, url)
    if poster_url:
        for number, each in enumerate(described, 1):
            each["poster_url"] = file_url(poster_url, number)
    return json.dumps({"media": described})
