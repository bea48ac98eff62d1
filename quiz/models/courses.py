import secrets

from django.contrib.auth.models import Group
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Collection


class CourseQuerySet(models.QuerySet["Course"]):
    def taught_by(self, user: User) -> "CourseQuerySet":
        if not user.teaches:
            return self.none()
        return self.all() if user.is_admin else self.filter(owner=user)

    def taken_by(self, user: User) -> "CourseQuerySet":
        return self.filter(group__user=user)


class Course(models.Model):
    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.PROTECT, related_name="courses")
    # Holds the trainees and the assigned collections, so that `cases` can enforce a restriction.
    group = models.OneToOneField(Group, models.PROTECT, related_name="course")
    # The accounts that its rosters created: the only ones its instructor gets sign-in links for.
    created_accounts = models.ManyToManyField(User, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = CourseQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("quiz:course", args=[self.pk])

    @property
    def trainees(self) -> models.QuerySet[User]:
        return User.objects.filter(groups=self.group_id).order_by("username")

    @property
    def collections(self) -> models.QuerySet[Collection]:
        return Collection.objects.filter(groups=self.group_id)


def new_token() -> str:
    return secrets.token_urlsafe(24)


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def valid(self) -> "InvitationQuerySet":
        return self.filter(expires_at__gt=timezone.now())


class Invitation(models.Model):
    """A link by which anyone may join a course. Revoking deletes it."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="invitations")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    expires_at = models.DateTimeField()

    objects = InvitationQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Invitation to {self.course}"

    def get_absolute_url(self) -> str:
        return reverse("quiz:join", args=[self.token])
