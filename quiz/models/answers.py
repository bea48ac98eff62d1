from functools import cached_property

from django.db import models
from django.db.models import BooleanField, ExpressionWrapper, F, Q
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Label, Subtype
from quiz.models.quizzes import Item, Mode


class Confidence(models.TextChoices):
    HIGH = "high"
    LOW = "low"


class AnswerQuerySet(models.QuerySet["Answer"]):
    def in_practice(self) -> "AnswerQuerySet":
        return self.exclude(item__quiz__mode=Mode.EXAM)

    def graded(self) -> "AnswerQuerySet":
        """Adds `correct`, by the case's present diagnosis, so that a correction regrades."""
        agrees = Q(choice=F("item__case__label"))
        return self.annotate(correct=ExpressionWrapper(agrees, BooleanField()))


class Answer(models.Model):
    """What the trainee said is never changed."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="answer")
    choice = models.ForeignKey(Label, models.RESTRICT, related_name="+", db_index=False)
    subtype = models.ForeignKey(
        Subtype, models.RESTRICT, null=True, blank=True, related_name="+", db_index=False
    )
    confidence = models.CharField(max_length=4, choices=Confidence, blank=True)
    seconds = models.FloatField()
    answered_at = models.DateTimeField(default=timezone.now)
    # What the feedback showed, as [case id, distance]: the similar cases, and the nearest case of
    # the other class.
    similar = models.JSONField(default=list)
    other_class = models.JSONField(null=True, blank=True)
    # How much it says about skill: 1 for a first look, 0 for a fresh repeat or in an exam.
    weight = models.FloatField(default=0)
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
        return [*self.similar, self.other_class] if self.other_class else self.similar

    @cached_property
    def example_classes(self) -> dict[int, bool]:
        """Whether each example that is still in practice is positive, by case id."""
        cases = Case.objects.for_practice().filter(pk__in=[pk for pk, _ in self.examples])
        return dict(cases.values_list("pk", "label__positive"))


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
