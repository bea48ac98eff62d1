from django.db import models

from cases.models import Collection
from cases.parameters import Parameters


class Comparison(models.Model):
    """Retrieval methods side by side, on the cases of the index that was live when it began."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="comparisons")
    index_digest = models.CharField(max_length=64)
    parameters = models.JSONField()
    cases = models.JSONField()  # [id, a number for the patient, positive], in order of name
    families = models.JSONField()  # the groups of methods that suit these cases
    omissions = models.JSONField(default=list)  # sentences on what could not be compared
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection"],
                condition=models.Q(finished_at=None),
                name="one_comparison_under_way",
            )
        ]

    def __str__(self) -> str:
        return f"Comparison {self.pk}"

    @property
    def method(self) -> Parameters:
        return Parameters(**self.parameters)


class MethodResult(models.Model):
    """A stored `Outcome`."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="results")
    name = models.CharField(max_length=50)
    positive = models.JSONField()
    scores = models.JSONField()  # null for a query that got no vote
    accuracy_by_k = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["comparison", "name"], name="one_result_per_method")
        ]

    def __str__(self) -> str:
        return self.name
