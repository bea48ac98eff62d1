from datetime import datetime

from django.db import models

from accounts.models import User
from cases.models import Collection
from quiz.learning.learner import Skill, after_break


class Ability(models.Model):
    """A trainee's standing in one collection. All of it follows from their practice answers."""

    trainee = models.ForeignKey(User, models.CASCADE, related_name="abilities")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="abilities")
    skill = models.JSONField(default=dict)  # the fields of core.learner.Skill
    memory = models.BinaryField(default=bytes)  # a packed core.memory.Memory
    answers = models.PositiveIntegerField(default=0)
    answered_at = models.DateTimeField(null=True, blank=True)
    # Raised by every write to the trainee's quizzes here; see services/turns.py.
    version = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["trainee", "collection"], name="one_ability_each")
        ]

    def __str__(self) -> str:
        return f"{self.trainee} in {self.collection}"

    def skill_at(self, now: datetime) -> Skill:
        return after_break(Skill(**self.skill), (now - (self.answered_at or now)).total_seconds())
