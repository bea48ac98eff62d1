import uuid
from typing import TypeVar

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from accounts.models import TEACHING_ROLES, Role, User
from cases.parameters import Parameters
from jobs.hiding import Hideable, ShownManager

Row = TypeVar("Row", bound=models.Model)


class CollectionQuerySet(models.QuerySet["Collection"]):
    def managed_by(self, user: User) -> "CollectionQuerySet":
        """Filter to all for an admin, and to their own and ownerless ones for an instructor."""
        if not user.teaches:
            return self.none()
        return self.all() if user.is_admin else self.filter(Q(owner=user) | Q(owner=None))

    def open_to(self, user: User) -> "CollectionQuerySet":
        return self.open_to_role(user.role, user.pk)

    def open_to_role(self, role: str, user: int) -> "CollectionQuerySet":
        """Like `open_to`, by the user's role and id."""
        if role == Role.ADMIN:
            return self.all()
        assigned = Collection.groups.through.objects.filter(group__user=user)
        allowed = Q(restricted=False) | Q(pk__in=assigned.values("collection"))
        if role in TEACHING_ROLES:
            # A course's instructors may see what its trainees see, such as the lesson they set.
            teaching = Q(group__course__owner=user) | Q(group__course__co_instructors=user)
            taught = Collection.groups.through.objects.filter(teaching)
            allowed |= Q(owner=user) | Q(owner=None) | Q(pk__in=taught.values("collection"))
        return self.filter(allowed)


CollectionManager = ShownManager.from_queryset(CollectionQuerySet)


class RadiusChoice(models.TextChoices):
    """Who decides a collection's disk radius and grid step. See retrieval/radius/."""

    FIXED = "fixed"  # a person, a preset or the default
    AUTOMATIC = "automatic"  # a rebuild, when the cases call for it
    REQUESTED = "requested"  # the next rebuild, come what may. Then it is automatic


class Collection(Hideable):
    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    criteria = models.TextField(blank=True)
    credit = models.TextField(blank=True, default="", db_default="")  # source and terms of use
    synthetic = models.BooleanField(default=False)
    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    restricted = models.BooleanField(default=False)  # to the members of `groups`
    groups = models.ManyToManyField(Group, blank=True)
    parameters = models.JSONField(default=dict, blank=True)
    radius_choice = models.CharField(
        max_length=10,
        choices=RadiusChoice,
        default=RadiusChoice.FIXED,
        db_default=RadiusChoice.FIXED,
        editable=False,
    )
    radius_search = models.JSONField(null=True, blank=True, editable=False)  # a RadiusSearch
    bank_version = models.PositiveBigIntegerField(default=0, editable=False)
    # The secret from which pseudonyms are generated, so that a patient always gets the same one.
    pseudonym_key = models.UUIDField(default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = CollectionManager()
    with_hidden = models.Manager["Collection"]()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="collection_name_unique",
                violation_error_message="A collection with that name already exists.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.pk])

    def bump_bank_version(self) -> None:
        """Invalidate cached banks. Call when practice cases, classes or difficulties change.

        In a transaction, call it first: it locks the collection, as imports do before a case.
        """
        Collection.objects.filter(pk=self.pk).update(bank_version=F("bank_version") + 1)

    @property
    def method(self) -> Parameters:
        return Parameters(**self.parameters)

    @property
    def subject(self) -> str:
        """The `Job.subject` of this collection's jobs."""
        return f"collection:{self.pk}"


class OfferedManager(models.Manager[Row]):
    """A manager that hides removed classes and subtypes. They are kept only for logs to name."""

    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(removed=False)


class Label(models.Model):
    """One of a collection's classes: a diagnosis that trainees can choose."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=100)
    position = models.PositiveSmallIntegerField(default=0)
    positive = models.BooleanField()  # must not be missed: true of any number of classes, or none
    former_names = models.JSONField(default=list, blank=True)  # which files may still use
    removed = models.BooleanField(default=False, db_default=False)

    objects = OfferedManager["Label"]()
    with_removed = models.Manager["Label"]()

    class Meta:
        ordering = ["position", "positive", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "name"], condition=Q(removed=False), name="label_name_unique"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Subtype(models.Model):
    label = models.ForeignKey(Label, models.CASCADE, related_name="subtypes")
    name = models.CharField(max_length=100)
    former_names = models.JSONField(default=list, blank=True)  # which files may still use
    removed = models.BooleanField(default=False, db_default=False)

    objects = OfferedManager["Subtype"]()
    with_removed = models.Manager["Subtype"]()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["label", "name"], condition=Q(removed=False), name="subtype_name_unique"
            )
        ]

    def __str__(self) -> str:
        return self.name
