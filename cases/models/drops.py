import uuid
from pathlib import Path

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models.collections import Collection
from cases.models.uploads import Upload, incoming_folder
from jobs.models import Job


class DropState(models.TextChoices):
    OPEN = "open"
    IMPORTING = "importing"
    DONE = "done"  # and empty: it only leads an open page on to the upload


class Drop(models.Model):
    """Files sent from a browser that wait to be described and imported."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="drops")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=DropState, default=DropState.OPEN)
    levels = models.JSONField(default=dict)  # the user's meanings, by `Level.key`
    classes = models.JSONField(default=dict)  # the fields of a `Mapped`, by folded diagnosis
    positives = models.JSONField(default=dict)  # by folded name of a new class
    generate_names = models.BooleanField(null=True)  # none until the user has chosen
    problem = models.TextField(blank=True)  # why the last import did not begin
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # that stages it
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Drop {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("cases:drop", args=[self.pk])


class Arrival(models.TextChoices):
    EXPECTED = "expected"
    ARRIVED = "arrived"
    READY = "ready"  # it has a thumbnail
    UNREADABLE = "unreadable"  # and not kept
    UNPACKED = "unpacked"  # a zip or a table whose contents were taken


class DroppedFile(models.Model):
    drop = models.ForeignKey(Drop, models.CASCADE, related_name="files")
    # As the browser gave them. By these two a file is known when it is dropped again.
    path = models.TextField()
    size = models.PositiveBigIntegerField()

    key = models.UUIDField(default=uuid.uuid4, unique=True)
    state = models.CharField(max_length=10, choices=Arrival, default=Arrival.EXPECTED)
    checksum = models.CharField(max_length=64, blank=True)  # of `original_path`
    patient = models.CharField(max_length=200, blank=True)  # generated from a DICOM's identity
    problem = models.TextField(blank=True)  # why it is unreadable, or failed in the last import
    edits = models.JSONField(default=dict)  # by field, what the user has set
    left_out = models.BooleanField(default=False)
    # While it is imported: its `UploadEntry.file`, and the edits with which it would come back.
    imported_as = models.TextField(blank=True)
    planned = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.path

    @property
    def is_kept(self) -> bool:
        return self.state in (Arrival.ARRIVED, Arrival.READY)

    @property
    def folder(self) -> Path:
        return incoming_folder() / self.key.hex

    @property
    def original_path(self) -> Path:
        return self.folder / "original"

    @property
    def thumbnail_path(self) -> Path:
        return self.folder / "thumbnail.jpg"


class DroppedTable(models.Model):
    """The cells of a spreadsheet that came with a drop. They go when the drop does."""

    drop = models.ForeignKey(Drop, models.CASCADE, related_name="tables")
    name = models.TextField()
    sheet = models.TextField(blank=True)
    header = models.JSONField(default=list)
    rows = models.JSONField(default=list)
    manifest = models.JSONField(null=True)  # the fields of each `ManifestRow`, if it reads as one
    problem = models.TextField(blank=True)  # or else why it does not
    columns = models.JSONField(null=True)  # see proposals/sheets.py; none until the user has chosen
    chosen = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.name} ({self.sheet})" if self.sheet else self.name
