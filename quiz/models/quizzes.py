import uuid

from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection, Label
from quiz.learning.scale import LEVELS
from quiz.models.abilities import Ability
from quiz.models.frozen import FrozenBank


class Mode(models.TextChoices):
    ADAPTIVE = "adaptive"
    LEVEL = "level"
    REVIEW = "review"
    RANDOM = "random"
    EASY_TO_HARD = "easy_to_hard", "Easy to hard"
    EXAM = "exam"


# Only these give feedback and count towards ability and difficulty.
PRACTICE_MODES = (Mode.ADAPTIVE, Mode.LEVEL, Mode.REVIEW, Mode.RANDOM, Mode.EASY_TO_HARD)
# Those that are asked for by name, as a quiz's `policy`.
POLICY_MODES = (Mode.ADAPTIVE, Mode.RANDOM, Mode.EASY_TO_HARD)
HIDDEN_MODE = "assigned"  # told in place of the mode of a trial's arm


class QuizQuerySet(models.QuerySet["Quiz"]):
    def open(self) -> "QuizQuerySet":
        return self.filter(Q(closes_at=None) | Q(closes_at__gt=timezone.now()), finished_at=None)


class Quiz(models.Model):
    trainee = models.ForeignKey(User, models.CASCADE, related_name="quizzes")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="quizzes")
    ability = models.ForeignKey(Ability, models.CASCADE, related_name="quizzes")
    mode = models.CharField(max_length=16, choices=Mode)
    # For an adaptive quiz, where it started.
    level = models.PositiveSmallIntegerField(null=True, blank=True)
    target_difficulty = models.FloatField(null=True, blank=True)
    length = models.PositiveIntegerField()
    answered = models.PositiveIntegerField(default=0)
    notice = models.TextField(blank=True)  # where the collection fell short of the request
    # The labels as offered: [{"id", "name", "positive", "subtypes": {name: id}}].
    choices = models.JSONField()
    # Of every random choice in it, so never shown. Empty in exams and in release 1's quizzes.
    seed = models.BigIntegerField(null=True, blank=True)
    # Ids of the cases kept for later, and of those whose diagnosis this quiz has shown.
    plan = models.JSONField(default=list)
    revealed = models.JSONField(default=list)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)  # completed, or ended early
    closes_at = models.DateTimeField(null=True, blank=True)  # exams only
    # Set on a trial's practice until the trial ends. Its mode is not told meanwhile.
    frozen_bank = models.ForeignKey(
        FrozenBank, models.SET_NULL, null=True, blank=True, related_name="quizzes"
    )

    objects = QuizQuerySet.as_manager()

    # Of the collection, read with the row by visibility.py.
    restricted: bool
    bank_version: int

    class Meta:
        indexes = [
            models.Index(fields=["ability"], condition=Q(finished_at=None), name="unfinished")
        ]
        constraints = [
            models.CheckConstraint(condition=Q(answered__lte=F("length")), name="within_length"),
            models.CheckConstraint(condition=Q(level__range=(1, len(LEVELS))), name="known_level"),
        ]

    def __str__(self) -> str:
        if self.hides_mode:
            return "Assigned cases"
        return f"Level {self.level} quiz" if self.mode == Mode.LEVEL else _TITLES[self.mode]

    def get_absolute_url(self) -> str:
        return reverse("quiz:quiz", args=[self.pk])

    @property
    def is_practice(self) -> bool:
        return self.mode in PRACTICE_MODES

    @property
    def is_exam(self) -> bool:
        return self.mode == Mode.EXAM

    @property
    def hides_mode(self) -> bool:
        """Whether its trainee is kept from its mode, and from the levels that would tell it."""
        return self.frozen_bank_id is not None

    @property
    def asks_subtype(self) -> bool:
        return any(choice["subtypes"] for choice in self.choices)

    @property
    def is_open(self) -> bool:
        return not self.finished_at and not (self.closes_at and self.closes_at <= timezone.now())


_TITLES: dict[str, str] = {
    Mode.ADAPTIVE: "Adaptive quiz",
    Mode.REVIEW: "Review",
    Mode.RANDOM: "Random quiz",
    Mode.EASY_TO_HARD: "Easy-to-hard quiz",
    Mode.EXAM: "Exam",
}


class ItemQuerySet(models.QuerySet["Item"]):
    def pending(self) -> "ItemQuerySet":
        """Filter to items drawn and not yet answered: at most one for each unfinished quiz."""
        return self.filter(quiz__finished_at=None, position=F("quiz__answered") + 1)


class Item(models.Model):
    """One case put to a trainee, with its truth and difficulty as they stood when it was drawn."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()  # from 1
    case = models.ForeignKey(Case, models.CASCADE, related_name="items")
    label = models.ForeignKey(Label, models.RESTRICT, related_name="+", db_index=False)
    # In an exam, empty if the case had none yet, or was asked by release 1.
    difficulty = models.FloatField(null=True, blank=True)
    logit = models.FloatField(null=True, blank=True)
    logit_sd = models.FloatField(null=True, blank=True)
    drawn_at = models.DateTimeField(default=timezone.now)

    objects = ItemQuerySet.as_manager()

    # Read with the row by visibility.py.
    reserved: bool  # the case's patient is kept for exams
    restricted: bool  # the collection is
    bank_version: int  # the collection's

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["quiz", "position"], name="one_item_per_position"),
            models.UniqueConstraint(fields=["quiz", "case"], name="case_once_per_quiz"),
        ]

    def __str__(self) -> str:
        return f"Case {self.position}"

    def get_absolute_url(self) -> str:
        return reverse("quiz:item", args=[self.pk])
