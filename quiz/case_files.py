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
from cases.templatetags.viewer import describe_clip, describe_revealed

FILE_PARAMETER = OpenApiParameter(
    "file", int, description="Which of the case's files, from 1. By default the first."
)


class FileSerializer(serializers.Serializer[Any]):
    media_url = serializers.CharField()
    kind = serializers.ChoiceField(Kind.choices)
    shown = serializers.ChoiceField(Shown.choices)
    frame_rate = serializers.FloatField(help_text="0 for a still.")
    microns_per_pixel = serializers.FloatField(allow_null=True)


class MarkSerializer(serializers.Serializer[Any]):
    shape = serializers.CharField(help_text="arrow, circle or outline.")
    label = serializers.CharField(allow_blank=True)  # type: ignore[assignment]
    points = serializers.JSONField(help_text="Each [x, y], from 0 to 1 across the picture.")
    frame = serializers.IntegerField(help_text="The frame that shows it best, from 0.")
    path = serializers.JSONField(
        help_text="Where it shows: rows of [first frame, last frame, dx, dy] to add to the points."
    )


class CaseMarkSerializer(MarkSerializer):
    file = serializers.IntegerField(help_text="Its file's place in `media`, from 1.")


class CaseMarksSerializer(serializers.ListSerializer[Any]):
    """The marks of all the files from `describe_answered`, as one list."""

    child = CaseMarkSerializer()

    def to_representation(self, files: Any) -> list[Any]:
        numbered = enumerate(files, 1)
        return [mark | {"file": n} for n, file in numbered for mark in file["annotations"]]


class AnsweredFileSerializer(FileSerializer):
    key_time = serializers.FloatField(allow_null=True, help_text="The key frame, in seconds.")
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    annotations = MarkSerializer(many=True)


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
    """Add the key frames and the marks, which are not for a question."""
    described = zip(describe_files(files, url), files, strict=True)
    return [each | describe_revealed(media) for each, media in described]


def files_json(files: Sequence[Media], url: str, poster_url: str = "") -> str:
    """Return a `data-clip` attribute's value for a case whose diagnosis is shown."""
    described = describe_answered(files, url)
    if poster_url:
        for number, each in enumerate(described, 1):
            each["poster_url"] = file_url(poster_url, number)
    return json.dumps({"media": described})
