from typing import Any

from django.db import models, transaction
from django.db.models import Exists, Func, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection, Label, Subtype
from jobs.hiding import Hideable, Presence, ShownManager

MAX_STORED_NAME = 255  # of a reader


class Expertise(models.TextChoices):
    EXPERT = "expert", "Expert"
    NON_EXPERT = "non_expert", "Non-expert"


class ShownReaderManager(models.Manager["Reader"]):
    """A manager that hides readers whom only an unfinished or an undone import has."""

    def get_queryset(self) -> models.QuerySet["Reader"]:
        own = Rating.with_replaced.filter(IsShown("rating_import"), reader=OuterRef("pk"))
        return super().get_queryset().filter(Exists(own))


class Reader(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="readers")
    name = models.CharField(max_length=MAX_STORED_NAME)
    expertise = models.CharField(max_length=10, choices=Expertise, blank=True)
    # Set by the first renaming, so that files which use that name still find the reader.
    imported_as = models.CharField(
        max_length=MAX_STORED_NAME, blank=True, default="", db_default=""
    )

    objects = ShownReaderManager()
    with_hidden = models.Manager["Reader"]()

    class Meta:
        db_table = "difficulty_reader"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="reader_name_unique")
        ]

    def __str__(self) -> str:
        return self.name


class RatingImport(Hideable):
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

    objects = ShownManager["RatingImport"]()
    with_hidden = models.Manager["RatingImport"]()

    class Meta:
        db_table = "difficulty_ratingimport"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def after_purge(self) -> None:
        delete_idle_readers(self.collection_id)


@transaction.atomic
def delete_idle_readers(collection_id: int) -> None:
    # An import finds a reader and stores their first ratings under this lock.
    Collection.with_hidden.filter(pk=collection_id).select_for_update(no_key=True).exists()
    has_ratings = Exists(Rating.with_replaced.filter(reader=OuterRef("pk")))
    Reader.with_hidden.filter(~has_ratings, collection=collection_id).delete()


# Plain SQL, since for every answer, composing these would cost more than running them.
_HIDDEN = f"(SELECT id FROM difficulty_ratingimport WHERE presence <> '{Presence.SHOWN}')"


class IsShown(Func):
    """Whether an import, given by id, is complete and not undone."""

    template = f"%(expressions)s NOT IN {_HIDDEN}"
    output_field = models.BooleanField()


class IsLatest(Func):
    """Whether a rating's import is shown, and no later such import has its case and reader."""

    output_field = models.BooleanField()

    def __init__(self) -> None:
        super().__init__("case", "reader", "rating_import")

    def as_sql(self, compiler: Any, connection: Any, *rest: Any, **options: Any) -> Any:
        case, reader, record = (compiler.compile(each)[0] for each in self.source_expressions)
        later = (
            f"SELECT 1 FROM difficulty_rating later WHERE later.case_id = {case} "
            f"AND later.reader_id = {reader} AND later.rating_import_id > {record} "
            f"AND later.rating_import_id NOT IN {_HIDDEN}"
        )
        return f"({record} NOT IN {_HIDDEN} AND NOT EXISTS ({later}))", ()


class CurrentRatingManager(models.Manager["Rating"]):
    """A manager that hides ratings replaced by a later import. They are kept for an undo.

    That is worked out on reading, so one update of its import brings in or undoes a million.
    A join would bypass this manager, so no relation to ratings or counts has a reverse name.
    """

    def get_queryset(self) -> models.QuerySet["Rating"]:
        return super().get_queryset().filter(IsLatest())


class CurrentCountManager(models.Manager["RatingCount"]):
    def get_queryset(self) -> models.QuerySet["RatingCount"]:
        return super().get_queryset().filter(current=True)


class Rating(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    reader = models.ForeignKey(Reader, models.CASCADE, related_name="+", db_index=False)
    label = models.ForeignKey(Label, models.RESTRICT, related_name="+")
    subtype = models.ForeignKey(Subtype, models.SET_NULL, null=True, related_name="+")
    rating_import = models.ForeignKey(RatingImport, models.CASCADE, related_name="+")

    with_replaced = models.Manager["Rating"]()  # and with those of hidden imports
    objects = CurrentRatingManager()

    class Meta:
        db_table = "difficulty_rating"
        constraints = [
            models.UniqueConstraint(
                fields=["case", "reader", "rating_import"], name="one_rating_an_import"
            ),
        ]
        indexes = [models.Index(fields=["reader", "rating_import"], name="ratings_by_reader")]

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
    objects = CurrentCountManager()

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
