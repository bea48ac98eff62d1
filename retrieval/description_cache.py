"""Each case's description, computed once and kept in the case's folder."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from django.conf import settings

from cases.models import Case, Collection
from cases.parameters import Parameters
from common.errors import Refusal
from common.files import write_atomically
from jobs.isolation import isolated
from retrieval.vision.derived import Source, derive
from retrieval.vision.description import Description
from retrieval.vision.recipe import Recipe, usual_pixel_size, zoom
from retrieval.vision.storage import load_description

logger = logging.getLogger(__name__)


def source_of(case: Case) -> Source:
    return Source(case.original_path, case.checksum, case.trim_start, case.trim_end)


def pixel_size_of(collection: Collection) -> float | None:
    # Retired cases count too: retiring a case is no reason to describe the others again.
    return usual_pixel_size(collection.cases.values_list("microns_per_pixel", flat=True))


@dataclass(frozen=True)
class CaseDescription:
    """The cache entry for one case's description, which may not be computed yet."""

    case: Case
    recipe: Recipe

    @cached_property
    def source(self) -> Source:
        return source_of(self.case)

    @cached_property
    def path(self) -> Path:
        return self.source.description_path(self.recipe)

    @property
    def failure(self) -> str:
        """Why the last attempt failed, if it did."""
        marker = self.source.failure_path(self.recipe)
        return marker.read_text("utf-8") if marker.exists() else ""

    def compute(self) -> None:
        """Describe the case unless that has been done. A refusal is recorded, then raised."""
        if self.path.exists():
            return
        marker = self.source.failure_path(self.recipe)
        marker.unlink(missing_ok=True)
        try:
            if not self.source.original.is_file():
                raise Refusal("Its file is missing from the media folder. Restore a backup.")
            isolated(derive, self.source, self.recipe)
        except OSError:
            raise  # the disk's fault, not the case's: no index should be built without it
        except Refusal as refusal:
            write_atomically(marker, str(refusal).encode())
            raise
        except Exception as error:
            logger.exception("Describing case %s failed", self.case.pk)
            message = f"Describing it raised {type(error).__name__}. The server's log says more."
            write_atomically(marker, message.encode())
            raise Refusal(message) from error

    def load(self) -> Description:
        self.compute()
        return load_description(self.path)


def case_descriptions(
    collection: Collection, cases: Iterable[Case], parameters: Parameters
) -> list[CaseDescription]:
    usual, model = pixel_size_of(collection), settings.DINOV2_MODEL
    return [
        CaseDescription(case, Recipe.of(parameters, zoom(case.microns_per_pixel, usual), model))
        for case in cases
    ]


def describe_cases(case_ids: list[int]) -> None:
    """Describe as many as can be, then name those that could not."""
    cases = list(Case.objects.servable().filter(pk__in=case_ids).order_by("name"))
    if not cases:
        return
    collection, failures = cases[0].collection, []
    for description in case_descriptions(collection, cases, collection.method):
        try:
            description.compute()
        except Refusal as refusal:
            failures.append(f"{description.case.name} is left out of the index. {refusal}")
    if failures:
        raise Refusal(" ".join(failures))
