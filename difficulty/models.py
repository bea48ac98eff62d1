import math

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from cases.models import Case, Collection
from retrieval.models import Index


class DifficultyModel(models.Model):
    """A difficulty fit to one index. Recalibration changes only what rests on answers.

    It goes live without its statistics: `report`, the check, and its cases' `panels`. Until they
    follow, the model before it is kept for its own, and may outlive its index.
    """

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="difficulty_models")
    index = models.ForeignKey(Index, models.SET_NULL, null=True, related_name="difficulty_models")
    live = models.BooleanField(default=False)
    calibrated = models.BooleanField(default=False)  # enough ratings to set its scale
    # Of the cases and ratings behind the prediction, which its statistics must share.
    ratings_digest = models.CharField(max_length=64, blank=True, default="", db_default="")
    report = models.JSONField(default=dict)  # as `evaluate --json` prints it, or else empty
    # The prediction against trainees' answers: an AnswerCheck with its `trust`, and a row of
    # ImpliedDifficulty for each case, by id. Both are empty in release 1's models.
    answer_check = models.JSONField(null=True, blank=True)
    implied = models.JSONField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    recalibrated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection"], condition=Q(live=True), name="one_live_difficulty_model"
            )
        ]

    def __str__(self) -> str:
        return f"Difficulty model {self.pk}"


class CaseDifficulty(models.Model):
    model = models.ForeignKey(DifficultyModel, models.CASCADE, related_name="cases", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="difficulties")

    # None of these depends on the ratings of the case's own patient.
    alpha = models.FloatField()
    beta = models.FloatField(null=True)  # needs positive and negative classes
    predicted = models.FloatField()
    # For each panel that rated the case: readers, wrong, and its `predicted` and `paper` values.
    panels = models.JSONField(default=dict)

    # The working estimate. On the Rasch scale, P(correct) = expit(ability − logit).
    difficulty = models.FloatField()
    logit = models.FloatField()
    logit_sd = models.FloatField()

    # What it rests on. A share is of the estimate's precision, and the prediction has the rest.
    ratings = models.PositiveIntegerField(default=0)
    ratings_wrong = models.PositiveIntegerField(default=0)
    ratings_share = models.FloatField(default=0)
    expert_ratings = models.PositiveIntegerField(default=0)
    expert_wrong = models.PositiveIntegerField(default=0)
    answers = models.PositiveIntegerField(default=0)
    answers_wrong = models.PositiveIntegerField(default=0)
    answers_share = models.FloatField(default=0)
    rating_value = models.FloatField(default=0)  # of one more rating; only the order matters

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["model", "case"], name="one_difficulty_per_case"),
            models.CheckConstraint(
                condition=Q(predicted__range=(0, 1), difficulty__range=(0, 1), logit_sd__gt=0),
                name="difficulty_in_range",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.case}: {self.difficulty:.2f}"

    def get_absolute_url(self) -> str:
        return reverse("difficulty:case", args=[self.case_id])

    @property
    def prediction_share(self) -> float:
        return 1 - self.ratings_share - self.answers_share

    @property
    def interval(self) -> tuple[float, float]:
        """The difficulty's 95% credible interval."""
        low, middle, high = (
            1 / (1 + math.exp(-self.logit - z * self.logit_sd)) for z in (-1.96, 0, 1.96)
        )
        # The logit stops short of a prediction of 0 or 1, and the interval must not.
        offset = self.difficulty - middle
        return max(low + min(offset, 0), 0), min(high + max(offset, 0), 1)
