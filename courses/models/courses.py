from datetime import timedelta

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from quiz.models.courses import new_token

# The same thing, asked for again within this, is a double click or a form sent again.
REPEAT_WINDOW = timedelta(minutes=10)


class CourseQuerySet(models.QuerySet["Course"]):
    def taught_by(self, user: User) -> "CourseQuerySet":
        if not user.teaches:
            return self.none()
        return self.all() if user.is_admin else self.with_instructor(user)

    def with_instructor(self, user: User) -> "CourseQuerySet":
        """Filter to those that name the user as owner or co-instructor, whatever their role now."""
        return self.filter(Q(owner=user) | Q(pk__in=user.co_taught.values("pk")))

    def taken_by(self, user: User) -> "CourseQuerySet":
        return self.filter(group__user=user)


class Course(models.Model):
    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.PROTECT, related_name="courses")
    co_instructors = models.ManyToManyField(User, blank=True, related_name="co_taught")
    # Holds the trainees and the assigned collections, so that `cases` can enforce a restriction.
    group = models.OneToOneField(Group, models.PROTECT, related_name="course")
    created_at = models.DateTimeField(default=timezone.now)

    objects = CourseQuerySet.as_manager()

    class Meta:
        db_table = "quiz_course"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("courses:course", args=[self.pk])

    def is_led_by(self, user: User) -> bool:
        """Return whether the user may choose its co-instructors and delete it."""
        return user.is_admin or (user.teaches and user.pk == self.owner_id)

    @property
    def instructors(self) -> list[User]:
        """The owner and then the co-instructors, without any who is demoted or suspended."""
        named = [self.owner, *sorted(self.co_instructors.all(), key=lambda each: each.name_key)]
        return [each for each in named if each.teaches and each.is_active]

    @property
    def trainees(self) -> models.QuerySet[User]:
        return User.objects.filter(groups=self.group_id).order_by("username")

    @property
    def collections(self) -> models.QuerySet[Collection]:
        return Collection.objects.filter(groups=self.group_id)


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
        db_table = "quiz_invitation"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Invitation to {self.course}"

    def get_absolute_url(self) -> str:
        return reverse("courses:join", args=[self.token])
