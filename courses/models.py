from datetime import timedelta

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection
from quiz.level_names import LEVELS
from quiz.models.courses import new_token
from quiz.models.lessons import Lesson
from quiz.models.quizzes import Quiz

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


class Policy(models.TextChoices):
    """How an assignment chooses its cases. Each is a `Mode` of practice."""

    ADAPTIVE = "adaptive"
    EASY_TO_HARD = "easy_to_hard", "Easy to hard"
    RANDOM = "random", "Random order"
    LEVEL = "level"


def describe_policy(policy: str, level: int | None) -> str:
    return f"Level {level}: {LEVELS[level - 1].name}" if level else Policy(policy).label


class Assignment(models.Model):
    """An optional lesson and then a number of practice cases, due by a date."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="assignments")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="assignments")
    name = models.CharField(max_length=100)
    lesson = models.ForeignKey(
        Lesson, models.SET_NULL, null=True, blank=True, related_name="assignments"
    )
    cases = models.PositiveIntegerField()
    policy = models.CharField(max_length=20, choices=Policy, default=Policy.ADAPTIVE)
    level = models.PositiveSmallIntegerField(null=True, blank=True)
    due_at = models.DateTimeField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["due_at", "pk"]
        constraints = [
            models.CheckConstraint(condition=Q(cases__gt=0), name="assignment_has_cases"),
            models.CheckConstraint(
                condition=Q(policy="level", level__isnull=False, level__range=(1, len(LEVELS)))
                | (~Q(policy="level") & Q(level=None)),
                name="assignment_level_fits_policy",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("courses:assignment", args=[self.pk])

    @property
    def policy_name(self) -> str:
        return describe_policy(self.policy, self.level)

    @property
    def open_lesson(self) -> Lesson | None:
        """Its lesson, unless that has been unpublished, when nobody could finish it."""
        return self.lesson if self.lesson and self.lesson.published else None


class AssignedQuiz(models.Model):
    """Marks a practice quiz as one whose answers count towards an assignment."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="quizzes")
    quiz = models.OneToOneField(Quiz, models.CASCADE, related_name="assigned")

    def __str__(self) -> str:
        return f"{self.quiz} of {self.assignment}"


class Exam(models.Model):
    """A fixed set of cases that a course sits up to three times."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="exams")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="exams")
    name = models.CharField(max_length=100)
    cases = models.ManyToManyField(Case, related_name="exams")
    # Percentages, by the name of a field of common.proportions.DiagnosticFigures.
    thresholds = models.JSONField(default=dict, blank=True)
    # The two error rates that the LC-CUSUM tells apart, in per cent.
    acceptable_error = models.PositiveSmallIntegerField(default=10)
    unacceptable_error = models.PositiveSmallIntegerField(default=30)
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)  # for good: answers are then shown

    class Meta:
        db_table = "quiz_exam"
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(
                condition=Q(
                    acceptable_error__gt=0,
                    unacceptable_error__gt=F("acceptable_error"),
                    unacceptable_error__lt=100,
                ),
                name="error_rates_in_order",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("courses:exam", args=[self.pk])

    @property
    def trainees(self) -> models.QuerySet[User]:
        """Those now on the course, and those who sat the exam and have left it."""
        sat = Paper.objects.filter(sitting__exam=self).values("trainee")
        enrolled = self.course.trainees.values("pk")
        return User.objects.filter(Q(pk__in=sat) | Q(pk__in=enrolled)).order_by("username")


class Occasion(models.IntegerChoices):
    BEFORE = 1
    AFTER = 2
    LATER = 3


class SittingQuerySet(models.QuerySet["Sitting"]):
    def open(self) -> "SittingQuerySet":
        return self.filter(Q(closes_at=None) | Q(closes_at__gt=timezone.now()))


class Sitting(models.Model):
    exam = models.ForeignKey(Exam, models.CASCADE, related_name="sittings")
    occasion = models.PositiveSmallIntegerField(choices=Occasion)
    opened_at = models.DateTimeField(default=timezone.now)
    closes_at = models.DateTimeField(null=True, blank=True)

    objects = SittingQuerySet.as_manager()

    class Meta:
        db_table = "quiz_sitting"
        ordering = ["occasion"]
        constraints = [models.UniqueConstraint(fields=["exam", "occasion"], name="one_sitting")]

    def __str__(self) -> str:
        return self.get_occasion_display()

    @property
    def is_open(self) -> bool:
        return self.closes_at is None or self.closes_at > timezone.now()


class Paper(models.Model):
    """One trainee's part in a sitting. The quiz holds the answers."""

    sitting = models.ForeignKey(Sitting, models.CASCADE, related_name="papers")
    trainee = models.ForeignKey(User, models.CASCADE, related_name="papers")
    quiz = models.OneToOneField(Quiz, models.CASCADE, related_name="paper")
    # How many of the exam's patients the trainee had met by then, in practice or a closed exam.
    patients_seen = models.PositiveIntegerField(default=0)

    class Meta:
        db_table = "quiz_paper"
        constraints = [models.UniqueConstraint(fields=["sitting", "trainee"], name="one_paper")]

    def __str__(self) -> str:
        return f"{self.trainee}: {self.sitting}"
