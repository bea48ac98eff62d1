import uuid
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models

from cases.models.collections import Collection
from common.errors import NotReady


def cases_folder() -> Path:
    return Path(settings.MEDIA_ROOT) / "cases"


class Kind(models.TextChoices):
    VIDEO = "video"
    IMAGE = "image"


class Shown(models.TextChoices):
    QUESTION = "question", "As the question"  # the only kind that is analysed
    CONTEXT = "context", "Beside the question"
    FEEDBACK = "feedback", "After the answer"


class MediaQuerySet(models.QuerySet["Media"]):
    def published(self) -> "MediaQuerySet":
        return self.filter(draft=False)

    def asked(self) -> "MediaQuerySet":
        """Filter to the published files that are a question. Only these are analysed."""
        return self.filter(draft=False, shown=Shown.QUESTION)


class Media(models.Model):
    """One of a case's clips or stills. Its original and all that is derived lie in `folder`."""

    case = models.ForeignKey("cases.Case", models.CASCADE, related_name="media")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="media")  # the case's
    position = models.PositiveIntegerField(default=1)
    shown = models.CharField(max_length=10, choices=Shown, default=Shown.QUESTION)
    draft = models.BooleanField(default=False)  # kept from trainees until it is published
    name = models.TextField(blank=True)  # the file's, as imported. Never for trainees.
    # What a manifest last said of it. Saying the same again leaves an edit in the app as it is.
    listed = models.JSONField(default=dict, blank=True, editable=False)

    key = models.UUIDField(default=uuid.uuid4, unique=True)
    checksum = models.CharField(max_length=64)  # SHA-256 of the stored original
    original = models.CharField(max_length=100)
    playable = models.CharField(max_length=100)
    poster = models.CharField(max_length=100)

    # Of the playable copy.
    kind = models.CharField(max_length=5, choices=Kind)
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    frame_rate = models.FloatField(default=0)
    duration = models.FloatField(default=0)  # seconds
    mask = models.JSONField(null=True, blank=True)  # what is blacked out
    field = models.FloatField(null=True, blank=True)  # share of the picture in the field of view
    microns_per_pixel = models.FloatField(null=True, blank=True)  # only if not the case's

    # Asked for and not yet applied. Meanwhile nothing that was made from the file is served.
    pending_mask = models.JSONField(null=True, blank=True)

    # Seconds: the trim within the original, the key frame within the playable copy.
    trim_start = models.FloatField(null=True, blank=True)
    trim_end = models.FloatField(null=True, blank=True)
    key_time = models.FloatField(null=True, blank=True)

    # An instructor's arrows, circles and outlines, and how they move. See cases/marks/.
    marks = models.JSONField(null=True, blank=True, editable=False)
    mark_paths = models.JSONField(null=True, blank=True, editable=False)

    objects = MediaQuerySet.as_manager()

    class Meta:
        ordering = ["position", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["case", "checksum"], name="file_once_in_a_case"),
            # Two lesions may share a white-light picture or a slide, but not a question.
            models.UniqueConstraint(
                fields=["collection", "checksum"],
                condition=models.Q(shown="question"),
                name="question_once_in_a_collection",
            ),
        ]

    def __str__(self) -> str:
        return f"File {self.position}"

    @property
    def is_question(self) -> bool:
        return self.shown == Shown.QUESTION

    @property
    def pixel_size(self) -> float | None:
        """In µm. The case's holds for its questions, and not for other kinds of picture."""
        return self.microns_per_pixel or (self.case.microns_per_pixel if self.is_question else None)

    @property
    def newest_mask(self) -> dict[str, Any]:
        return self.pending_mask or self.mask or {"field": None, "boxes": []}

    @property
    def is_unmasked(self) -> bool:
        return not (self.pending_mask or self.newest_mask["field"] or self.newest_mask["boxes"])

    def require_ready(self) -> None:
        """Refuse while the copies on disk may show what a new mask is to hide."""
        if self.pending_mask:
            raise NotReady("A new mask is being applied to a picture. Try again in a moment.")

    @property
    def folder(self) -> Path:
        return cases_folder() / self.key.hex

    @property
    def original_path(self) -> Path:
        return self.folder / self.original

    @property
    def playable_path(self) -> Path:
        self.require_ready()
        return self.folder / self.playable

    @property
    def poster_path(self) -> Path:
        self.require_ready()
        return self.folder / self.poster

    @property
    def survey_path(self) -> Path:
        """All of a clip's frames in one picture, for whoever checks it. It may not be made yet."""
        return self.folder / self.poster.replace("poster", "survey")
