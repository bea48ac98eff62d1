import uuid
from functools import cache

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection, Label
from ratings.models.ratings import Expertise, RatingImport


class Round(models.Model):
    """Cases that named readers are asked to diagnose blind."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="rounds")
    name = models.TextField()  # never shown to readers
    instructions = models.TextField(blank=True)
    cases = models.ManyToManyField(Case, related_name="+")
    readers_per_case = models.PositiveSmallIntegerField(null=True, blank=True)  # or all of them
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("round", args=[self.pk])


class Reading(models.Model):
    """One reader's part in a round. The reader has no account: their link is all they hold."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="readings")
    # The round's.
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="readings")
    name = models.CharField(max_length=200)
    expertise = models.CharField(max_length=10, choices=Expertise, blank=True)
    email = models.EmailField(blank=True)
    token = models.CharField(max_length=64, unique=True, null=True, blank=True)  # unless withdrawn
    knows_reference = models.BooleanField(default=False)  # as the instructor says
    # Who was signed in on the reader's browser when an answer was given.
    accounts = models.ManyToManyField(User, blank=True, related_name="+")
    answered_at = models.DateTimeField(null=True, blank=True)  # or corrected, most lately
    finished_at = models.DateTimeField(null=True, blank=True)  # until a restored case is answered
    # Its answers as ratings. Undoing the import leaves the answers, so they can be used again.
    rating_import = models.OneToOneField(
        RatingImport, models.SET_NULL, null=True, blank=True, related_name="reading"
    )

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["round", "name"], name="reader_once_in_a_round")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("reading", args=[self.pk])


@cache
def _is_showable() -> models.Exists:
    """Built once: for every answer, composing a query costs more than running it."""
    return models.Exists(Case.objects.servable().filter(pk=models.OuterRef("case")))


class ReadingItemQuerySet(models.QuerySet["ReadingItem"]):
    def answered(self) -> "ReadingItemQuerySet":
        return self.filter(answered_at__isnull=False)

    def diagnosed(self) -> "ReadingItemQuerySet":
        """Filter to the answers other than "cannot tell"."""
        return self.filter(label__isnull=False)

    def showable(self) -> "ReadingItemQuerySet":
        return self.filter(_is_showable())

    def waiting(self) -> "ReadingItemQuerySet":
        """Filter to what a reader has yet to answer. A retired case drops out until restored."""
        return self.showable().filter(answered_at=None)


class ReadingItem(models.Model):
    """A case in one reader's order, with their answer once it is given."""

    class Sureness(models.TextChoices):
        HIGH = "high"
        LOW = "low"

    # Random, since it is in addresses, where a number would tell the order of import.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    reading = models.ForeignKey(Reading, models.CASCADE, related_name="items", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    position = models.PositiveIntegerField()
    answered_at = models.DateTimeField(null=True, blank=True)
    # An answer without one is "cannot tell".
    label = models.ForeignKey(Label, models.RESTRICT, null=True, blank=True, related_name="+")
    confidence = models.CharField(max_length=4, choices=Sureness, blank=True)
    seconds = models.FloatField(null=True, blank=True)

    objects = ReadingItemQuerySet.as_manager()

    class Meta:
        verbose_name = "reader’s answer"
        constraints = [
            models.UniqueConstraint(fields=["reading", "case"], name="case_once_in_a_reading"),
            models.CheckConstraint(
                condition=Q(label=None, confidence="")
                | Q(label__isnull=False, answered_at__isnull=False),
                name="only_an_answer_has_a_diagnosis",
            ),
        ]

    def __str__(self) -> str:
        return f"Case {self.position} of {self.reading}"
