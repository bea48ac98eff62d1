"""What the last search for a collection's disk radius found, as it is stored and shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from django.db.models import Count, F

from cases.models import Collection, Correction
from retrieval.description_cache import pixel_size_of
from retrieval.radius.search.scoring import SIGNIFICANCE

LEAST_PATIENTS = 5  # of a class. With fewer, not even a perfect radius could clearly beat chance
WEAK_GAIN = 0.2  # of the way from chance to a perfect score


@dataclass(frozen=True)
class RadiusSearch:
    radius: int  # the one that was kept
    began_at: str  # in ISO 8601
    patients: dict[str, int]  # the collection's at the time, by label's id
    microns_per_pixel: float | None  # at which the radii hold
    # The rest is of the sample, which is empty if there were too few patients.
    cases: int = 0
    classes: int = 0
    tried: Sequence[tuple[int, int, float]] = ()  # radius, step and score
    p_value: float | None = None

    @classmethod
    def of(cls, collection: Collection) -> Self | None:
        return cls(**collection.radius_search) if collection.radius_search else None

    @property
    def beats_chance(self) -> bool:
        return self.p_value is not None and self.p_value <= SIGNIFICANCE

    @property
    def chance(self) -> float:
        return 1 / self.classes

    @property
    def is_weak(self) -> bool:
        best = max(score for _, _, score in self.tried)
        return best < self.chance + WEAK_GAIN * (1 - self.chance)

    def is_outgrown(self, collection: Collection) -> bool:
        """Whether the collection has changed so much that the search no longer speaks for it."""
        before, now = Counter(self.patients), Counter(patients_by_class(collection))
        changed = ((before - now) + (now - before)).total()
        return (
            2 * changed >= max(before.total(), now.total())
            or scored_classes(now) != scored_classes(before)
            or self.microns_per_pixel not in (None, pixel_size_of(collection))
            or self._cases_were_replaced(collection)
        )

    def _cases_were_replaced(self, collection: Collection) -> bool:
        """Whether half are new or a quarter have another diagnosis, which counts may not show."""
        cases = collection.cases.servable()
        corrections = Correction.objects.filter(case__in=cases, created_at__gt=self.began_at)
        corrected = corrections.exclude(old_label=F("new_label")).values("case").distinct().count()
        new = cases.filter(created_at__gt=self.began_at).count()
        return max(2 * new, 4 * corrected) >= cases.count()


def patients_by_class(collection: Collection) -> dict[str, int]:
    counts = collection.cases.servable().values("label").annotate(n=Count("patient", distinct=True))
    return {str(row["label"]): row["n"] for row in counts}


def scored_classes(patients: dict[str, int]) -> set[int]:
    """Return the ids of the labels that have enough patients, if at least two do."""
    enough = {int(label) for label, count in patients.items() if count >= LEAST_PATIENTS}
    return enough if len(enough) > 1 else set()
