import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models.cases import Case
from cases.models.collections import Collection
from cases.models.media import cases_folder
from jobs.models import Job


def incoming_folder() -> Path:
    return Path(settings.MEDIA_ROOT) / "incoming"


class Upload(models.Model):
    """One import of a manifest, from the web or the command line."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uploads")
    name = models.TextField()
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("cases:upload", args=[self.pk])


class Outcome(models.TextChoices):
    WAITING = "waiting"
    IMPORTED = "imported"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    DUPLICATE = "duplicate"
    FAILED = "failed"


class UploadEntry(models.Model):
    """A manifest row and the outcome of importing it."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="entries")
    row = models.PositiveIntegerField(null=True)  # none for a file that no row names
    name = models.TextField(blank=True)
    file = models.TextField(blank=True)
    patient = models.TextField(blank=True)
    details = models.JSONField(default=dict)  # fields of the case to be
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.WAITING)
    message = models.TextField(blank=True)
    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.file or self.name

    @property
    def folder(self) -> Path:
        """The staging folder of the entry's file. It becomes the folder of a `Media`."""
        return incoming_folder() / self.key.hex

    @property
    def case_folder(self) -> Path:
        """Where `folder` is moved just before its `Media` is committed."""
        return cases_folder() / self.key.hex
