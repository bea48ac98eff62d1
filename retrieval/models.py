from pathlib import Path

from django.db import models
from django.utils import timezone

from cases.models import Case, Collection, Label
from cases.models.media import cases_folder
from cases.parameters import Parameters


class Index(models.Model):
    """One version of a collection's signatures and neighbours. It never changes once built."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="indexes")
    live = models.BooleanField(default=False)
    parameters = models.JSONField()
    microns_per_pixel = models.FloatField(null=True)  # at which the radius and step hold
    vocabularies = models.BinaryField()  # one array for each scale; empty for supplied features
    # Digests of all that the signatures depend on, and of all that the whole index depends on.
    signatures_digest = models.CharField(max_length=64)
    digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection"], condition=models.Q(live=True), name="one_live_index"
            )
        ]

    def __str__(self) -> str:
        return f"Index {self.pk}"

    @property
    def method(self) -> Parameters:
        return Parameters(**self.parameters)


class Signature(models.Model):
    """A case's signature and neighbours in one index."""

    index = models.ForeignKey(Index, models.CASCADE, related_name="signatures")
    case = models.ForeignKey(Case, models.CASCADE, related_name="signatures")
    position = models.PositiveIntegerField()  # in order of case name
    # As they were when the neighbours were found.
    patient = models.CharField(max_length=200)
    label = models.ForeignKey(Label, models.CASCADE, related_name="+")
    positive = models.BooleanField()

    descriptions = models.JSONField(default=list)  # for each analysed file: "folder/name"
    warnings = models.JSONField(default=list)
    # Little-endian float32. The last two are empty where the descriptor has none.
    histogram = models.BinaryField()
    cooccurrence = models.BinaryField()
    embedding = models.BinaryField()

    # NEIGHBOUR records (vision/storage.py), nearest first. A row each would be 50 times the rows.
    neighbours = models.BinaryField()
    other_class = models.BinaryField()  # the nearest case of another class, if there is one

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["index", "case"], name="one_signature_per_case"),
            models.UniqueConstraint(fields=["index", "position"], name="signature_position_unique"),
        ]

    def __str__(self) -> str:
        return f"Signature {self.position} of index {self.index_id}"

    @property
    def description_paths(self) -> list[Path]:
        return [cases_folder() / name for name in self.descriptions]


class Comparison(models.Model):
    """Retrieval methods side by side, on the cases of the index that was live when it began."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="comparisons")
    index_digest = models.CharField(max_length=64)
    parameters = models.JSONField()
    classes = models.JSONField(default=list)  # StoredClass records
    cases = models.JSONField()  # [id, a number for the patient, label's id], in order of name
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
    # For each query, by position in the comparison's classes.
    truth = models.JSONField()
    called = models.JSONField(default=list)  # NO_CLASS for one that got no vote
    scores = models.JSONField()  # null for a query that got no vote
    accuracy_by_k = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["comparison", "name"], name="one_result_per_method")
        ]

    def __str__(self) -> str:
        return self.name
