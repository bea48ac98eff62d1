from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from quiz.models.frozen import FrozenBank

if TYPE_CHECKING:
    from quiz.learning.learner import LearnerState, Skill


class Ability(models.Model):
    """A trainee's skill and memory in one collection, from their practice answers and lessons."""

    trainee = models.ForeignKey(User, models.CASCADE, related_name="abilities")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="abilities")
    skill = models.JSONField(default=dict)  # from Skill.to_dict
    memory = models.BinaryField(default=bytes)  # a packed Memory
    answers = models.PositiveIntegerField(default=0)
    answered_at = models.DateTimeField(null=True, blank=True)
    # Raised by every write to the trainee's quizzes here; see locking.py.
    version = models.PositiveBigIntegerField(default=0)
    # Set while the trainee is in a trial here, and so may do no other practice.
    frozen_bank = models.ForeignKey(
        FrozenBank, models.SET_NULL, null=True, blank=True, related_name="abilities"
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["trainee", "collection"], name="one_ability_each")
        ]

    def __str__(self) -> str:
        return f"{self.trainee} in {self.collection}"

    @property
    def state(self) -> "LearnerState":
        # Every command loads the models, and few need NumPy and SciPy.
        from quiz.learning.learner import LearnerState, Skill

        answered_at = self.answered_at.timestamp() if self.answered_at else None
        return LearnerState(Skill.from_dict(self.skill), answered_at)

    def skill_now(self) -> "Skill":
        return self.state.skill_at(timezone.now().timestamp())
