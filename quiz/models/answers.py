from typing import NamedTuple

from django.db import models
from django.db.models import BooleanField, ExpressionWrapper, Q
from django.utils import timezone
from django.utils.functional import cached_property

from accounts.models import User
from cases.grading import correct_condition, is_correct
from cases.models import Case, Label, Subtype
from quiz.models.quizzes import PRACTICE_MODES, Item

# By the case's present diagnosis, so that a correction regrades.
CORRECT = ExpressionWrapper(correct_condition("choice", "item__case__label"), BooleanField())
CORRECT_AS_ASKED = ExpressionWrapper(correct_condition("choice", "item__label"), BooleanField())


class Confidence(models.TextChoices):
    HIGH = "high"
    LOW = "low"


class Call(NamedTuple):
    """An answer beside its case's present diagnosis, both as label ids."""

    truth: int
    choice: int
    confidence: str = ""

    @property
    def correct(self) -> bool:
        return is_correct(self.choice, self.truth)


class AnswerQuerySet(models.QuerySet["Answer"]):
    def in_practice(self) -> "AnswerQuerySet":
        return self.filter(item__quiz__mode__in=PRACTICE_MODES)

    def calls(self) -> list[tuple[int, int, Call]]:
        """Return each answer's quiz id, case id and call, in the order answered."""
        columns = "item__case__label", "choice", "confidence"
        rows = self.order_by("pk").values_list("item__quiz", "item__case", *columns)
        return [(quiz, case, Call(*call)) for quiz, case, *call in rows]


class Answer(models.Model):
    """A trainee's answer to an item. What they said is never changed."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="answer")
    choice = models.ForeignKey(Label, models.RESTRICT, related_name="+", db_index=False)
    subtype = models.ForeignKey(
        Subtype, models.RESTRICT, null=True, blank=True, related_name="+", db_index=False
    )
    confidence = models.CharField(max_length=4, choices=Confidence, blank=True)
    seconds = models.FloatField()
    answered_at = models.DateTimeField(default=timezone.now)
    # What the feedback showed, as [case id, distance]: the similar cases, the nearest of another
    # class (after a miss, the chosen one), and the nearest of the true class (not in release 1).
    similar = models.JSONField(default=list)
    other_class = models.JSONField(null=True, blank=True)
    same_class = models.JSONField(null=True, blank=True)
    # How much it says about skill: 1 for a first look, 0 for a fresh repeat or in an exam.
    weight = models.FloatField(default=0)
    by_trainee = models.BooleanField(null=True)  # by their role at the time. Empty in release 1
    # The estimate after this answer, rewritten when abilities are replayed. Empty in an exam.
    ability = models.FloatField(null=True, blank=True)
    ability_sd = models.FloatField(null=True, blank=True)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(seconds__gte=0), name="time_taken")]

    def __str__(self) -> str:
        return str(self.choice)

    @property
    def examples(self) -> list[tuple[int, float]]:
        """Every case shown, some twice. An example's address holds its place in this list."""
        return [*self.similar, *filter(None, (self.other_class, self.same_class))]

    @cached_property
    def correct(self) -> bool:
        return is_correct(self.choice_id, self.item.case.label_id)


class Dispute(models.Model):
    """A trainee's doubt about a case, for its instructor to settle."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="disputes")
    trainee = models.ForeignKey(User, models.CASCADE, related_name="disputes")
    comment = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    resolved_at = models.DateTimeField(null=True, blank=True)
    reply = models.TextField(blank=True)  # shown to the trainee in the case's feedback

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["case", "trainee"], condition=Q(resolved_at=None), name="one_open_dispute"
            )
        ]

    def __str__(self) -> str:
        return f"{self.trainee} on {self.case}"
