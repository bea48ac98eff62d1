from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection
from courses.models.courses import Course
from quiz.models.quizzes import Quiz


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
