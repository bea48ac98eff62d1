from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from cases.models import Collection
from courses.models.courses import Course
from quiz.learning.scale import LEVELS
from quiz.models.lessons import Lesson
from quiz.models.quizzes import Quiz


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
    def is_arm(self) -> bool:
        return hasattr(self, "arm")

    @property
    def hides_policy(self) -> bool:
        """Whether it is an arm of a trial that has not ended. Trainees are not told which."""
        return self.is_arm and self.arm.trial.ended_at is None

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
