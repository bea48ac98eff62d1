import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models.collections import Collection, Label, Subtype


class Patient(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="patients")
    pseudonym = models.CharField(max_length=200)
    reserved = models.BooleanField(default=False)  # for exams

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "pseudonym"], name="pseudonym_unique")
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Kind(models.TextChoices):
    VIDEO = "video"
    IMAGE = "image"


class CaseQuerySet(models.QuerySet["Case"]):
    def active(self) -> "CaseQuerySet":
        return self.filter(retired=False)

    def servable(self) -> "CaseQuerySet":
        return self.active().exclude(kind="")

    def for_practice(self) -> "CaseQuerySet":
        return self.servable().filter(patient__reserved=False)


class Case(models.Model):
    collection = models.ForeignKey(Collection, models.PROTECT, related_name="cases")
    name = models.CharField(max_length=200)
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="cases")
    label = models.ForeignKey(Label, models.PROTECT, related_name="cases")
    subtype = models.ForeignKey(Subtype, models.PROTECT, null=True, blank=True)
    explanation = models.TextField(blank=True)
    microns_per_pixel = models.FloatField(null=True, blank=True)
    features = models.JSONField(null=True, blank=True)
    # By field edited in the app, what the manifest had said. See editing/overrides.py.
    overridden = models.JSONField(default=dict, blank=True, editable=False)
    retired = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    # All blank for a case that has only supplied features. The files are in `folder`.
    kind = models.CharField(max_length=5, choices=Kind, blank=True)
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    checksum = models.CharField(max_length=64, blank=True)  # SHA-256 of the stored original
    original = models.CharField(max_length=100, blank=True)
    playable = models.CharField(max_length=100, blank=True)
    poster = models.CharField(max_length=100, blank=True)
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    frame_rate = models.FloatField(default=0)
    duration = models.FloatField(default=0)  # seconds, of the playable copy

    # Seconds: the trim within the original, the key frame within the playable copy.
    trim_start = models.FloatField(null=True, blank=True)
    trim_end = models.FloatField(null=True, blank=True)
    key_time = models.FloatField(null=True, blank=True)

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="case_name_unique"),
            models.UniqueConstraint(
                fields=["collection", "checksum"],
                condition=~models.Q(checksum=""),
                name="case_file_unique",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("cases:case", args=[self.pk])

    @property
    def folder(self) -> Path:
        """Holds the original and everything derived from it."""
        return Path(settings.MEDIA_ROOT) / "cases" / self.key.hex

    @property
    def original_path(self) -> Path:
        return self.folder / self.original

    @property
    def playable_path(self) -> Path:
        return self.folder / self.playable

    @property
    def poster_path(self) -> Path:
        return self.folder / self.poster


class Correction(models.Model):
    """A change of a case's reference diagnosis."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="corrections")
    old_label = models.ForeignKey(Label, models.PROTECT, related_name="+")
    new_label = models.ForeignKey(Label, models.PROTECT, related_name="+")
    old_subtype = models.ForeignKey(Subtype, models.PROTECT, null=True, related_name="+")
    new_subtype = models.ForeignKey(Subtype, models.PROTECT, null=True, related_name="+")
    reason = models.TextField()
    from_manifest = models.BooleanField(default=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.old_label} → {self.new_label}"
