from functools import cache

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models.collections import Collection, Label, Subtype
from cases.models.media import Media, Shown
from common.prepared import prepared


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


@cache
def _has_question() -> models.Exists:
    """Built once: for every answer, composing a query costs more than running it."""
    return models.Exists(Media.objects.asked().filter(case=models.OuterRef("pk")))


@prepared
def _files_of(case_id: int) -> models.QuerySet[Media]:
    return Media.objects.filter(case=case_id)


class CaseQuerySet(models.QuerySet["Case"]):
    def active(self) -> "CaseQuerySet":
        return self.filter(retired=False)

    def servable(self) -> "CaseQuerySet":
        """Filter to the active cases that have a published file to ask."""
        return self.filter(_has_question(), retired=False)

    def for_practice(self) -> "CaseQuerySet":
        return self.servable().filter(patient__reserved=False)


class Case(models.Model):
    collection = models.ForeignKey(Collection, models.PROTECT, related_name="cases")
    name = models.CharField(max_length=200)
    # What trainees see instead of a name that was made from the names of files or folders.
    alias = models.CharField(max_length=200, blank=True, default="", db_default="")
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="cases")
    label = models.ForeignKey(Label, models.PROTECT, related_name="cases")
    subtype = models.ForeignKey(Subtype, models.PROTECT, null=True, blank=True)
    history = models.TextField(blank=True, default="", db_default="")  # shown with the question
    explanation = models.TextField(blank=True)
    microns_per_pixel = models.FloatField(null=True, blank=True)  # see Media.pixel_size
    features = models.JSONField(null=True, blank=True)
    # By field edited in the app, what the manifest had said. See editing/overrides.py.
    overridden = models.JSONField(default=dict, blank=True, editable=False)
    retired = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="case_name_unique"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("cases:case", args=[self.pk])

    @property
    def public_name(self) -> str:
        return self.alias or self.name

    @property
    def published_media(self) -> list[Media]:
        """The files that trainees may come to see: the question, its context, then feedback.

        This and the next three take a query, unless `media` is prefetched.
        """
        prefetched = "media" in getattr(self, "_prefetched_objects_cache", ())
        stored = self.media.all() if prefetched else _files_of(self.pk)
        files = [media for media in stored if not media.draft]
        for media in files:
            media.case = self
        return sorted(files, key=lambda media: Shown.values.index(media.shown))

    @property
    def questions(self) -> list[Media]:
        return [media for media in self.published_media if media.is_question]

    @property
    def lead(self) -> Media | None:
        """The published file that stands for the case, where only one is shown."""
        return next(iter(self.questions), None)

    @property
    def cover(self) -> Media | None:
        """Like `lead`, for those who manage the case: failing that, any file, even a draft."""
        return min(self.media.all(), key=lambda m: (not m.is_question, m.draft), default=None)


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
