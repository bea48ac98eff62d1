from typing import TypeVar

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection, Label, Subtype

Row = TypeVar("Row", bound=models.Model)

MAX_STORED_NAME = 255  # of a reader


class Expertise(models.TextChoices):
    EXPERT = "expert", "Expert"
    NON_EXPERT = "non_expert", "Non-expert"


class Reader(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="readers")
    name = models.CharField(max_length=MAX_STORED_NAME)
    expertise = models.CharField(max_length=10, choices=Expertise, blank=True)
    # Set by the first renaming, so that files which use that name still find the reader.
    imported_as = models.CharField(
        max_length=MAX_STORED_NAME, blank=True, default="", db_default=""
    )

    class Meta:
        db_table = "difficulty_reader"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="reader_name_unique")
        ]

    def __str__(self) -> str:
        return self.name


class RatingImport(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="rating_imports")
    name = models.TextField()
    layout = models.CharField(max_length=30, blank=True)
    count = models.PositiveBigIntegerField(default=0)
    readers = models.PositiveIntegerField(default=0)
    earlier_expertise = models.JSONField(default=dict)  # by reader id, for undoing
    # Whether its readers may be among earlier counts, or its counts include earlier readers.
    may_overlap = models.BooleanField(default=False, db_default=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "difficulty_ratingimport"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name


class CurrentManager(models.Manager[Row]):
    """A manager that hides rows replaced by a later import. They are kept for an undo.

    A join would bypass this manager, so no relation to these rows has a reverse name.
    """

    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(current=True)


class Rating(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    reader = models.ForeignKey(Reader, models.CASCADE, related_name="+")
    label = models.ForeignKey(Label, models.RESTRICT, related_name="+")
    subtype = models.ForeignKey(Subtype, models.SET_NULL, null=True, related_name="+")
    rating_import = models.ForeignKey(RatingImport, models.CASCADE, related_name="+")
    current = models.BooleanField(default=True)

    with_replaced = models.Manager["Rating"]()
    objects = CurrentManager["Rating"]()

    class Meta:
        db_table = "difficulty_rating"
        constraints = [
            models.UniqueConstraint(
                fields=["case", "reader", "rating_import"], name="one_rating_an_import"
            ),
            models.UniqueConstraint(
                fields=["case", "reader"], condition=Q(current=True), name="one_current_rating"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.reader}: {self.case} is {self.label}"


class RatingCount(models.Model):
    """Votes for one class on one case, by readers who are not named."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    expertise = models.CharField(max_length=10, choices=Expertise, blank=True)
    label = models.ForeignKey(Label, models.RESTRICT, related_name="+")
    votes = models.PositiveIntegerField()
    # Taken off the file's number to give `votes`, since these readers are also named.
    named_votes = models.PositiveIntegerField(default=0, db_default=0)
    rating_import = models.ForeignKey(RatingImport, models.CASCADE, related_name="+")
    current = models.BooleanField(default=True)

    with_replaced = models.Manager["RatingCount"]()
    objects = CurrentManager["RatingCount"]()

    class Meta:
        db_table = "difficulty_ratingcount"
        constraints = [
            models.UniqueConstraint(
                fields=["case", "expertise", "label"],
                condition=Q(current=True),
                name="one_current_count",
            ),
            models.CheckConstraint(condition=Q(votes__gt=0), name="count_has_votes"),
        ]

    def __str__(self) -> str:
        return f"{self.case}: {self.votes} for {self.label}"


class RatingUpload(models.Model):
    """A file between upload and confirmation: its cells, less IP addresses and locations."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    name = models.TextField()
    sheets = models.JSONField()
    choices = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "difficulty_ratingupload"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("ratings:preview", args=[self.collection_id, self.pk])
