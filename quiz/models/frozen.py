from django.db import models

from cases.models import Case, Collection


class FrozenBank(models.Model):
    """A collection's difficulties as they stood when a trial began."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="frozen_banks")

    def __str__(self) -> str:
        return f"Frozen bank {self.pk}"


class FrozenDifficulty(models.Model):
    """A copy of a `CaseDifficulty`'s working estimate. Cases reserved for exams have one too."""

    bank = models.ForeignKey(FrozenBank, models.CASCADE, related_name="cases", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="frozen_difficulties")
    difficulty = models.FloatField()
    logit = models.FloatField()
    logit_sd = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["bank", "case"], name="one_frozen_difficulty")
        ]

    def __str__(self) -> str:
        return f"Frozen difficulty of {self.case}"
