"""Each analysed file's description, computed once and kept in the file's folder."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from django.conf import settings
from django.db.models import prefetch_related_objects
from django.utils.functional import cached_property

from cases.models import Case, Collection, Media
from cases.parameters import Parameters
from common.errors import Refusal
from common.files import write_atomically
from jobs.isolation import isolated
from retrieval.vision.derived import Source, derive
from retrieval.vision.description import Description, joined
from retrieval.vision.recipe import Recipe, usual_pixel_size, zoom
from retrieval.vision.storage import load_description

logger = logging.getLogger(__name__)

NO_FILE = "It has no published file to analyse."


def source_of(media: Media) -> Source:
    return Source(media.original_path, media.checksum, media.trim_start, media.trim_end, media.mask)


def pixel_size_of(collection: Collection) -> float | None:
    # Retired cases count too: retiring a case is no reason to describe the others again.
    return usual_pixel_size(collection.cases.values_list("microns_per_pixel", flat=True))


@dataclass(frozen=True)
class FileDescription:
    """The cache entry for one file's description, which may not be computed yet."""

    media: Media
    recipe: Recipe

    @cached_property
    def source(self) -> Source:
        return source_of(self.media)

    @cached_property
    def path(self) -> Path:
        return self.source.description_path(self.recipe)

    @property
    def failure(self) -> str:
        """Why the last attempt failed, if it did."""
        marker = self.source.failure_path(self.recipe)
        return marker.read_text("utf-8") if marker.exists() else ""

    def compute(self) -> None:
        """Describe the file unless that has been done. A refusal is recorded, then raised."""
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
            logger.exception("Describing case %s failed", self.media.case_id)
            message = f"Describing it raised {type(error).__name__}. The server's log says more."
            write_atomically(marker, message.encode())
            raise Refusal(message) from error

    def load(self) -> Description:
        self.compute()
        return load_description(self.path)


@dataclass(frozen=True)
class CaseDescription:
    """The descriptions of a case's questions. A file that is refused leaves the others in use."""

    case: Case
    files: list[FileDescription]

    @property
    def described(self) -> list[FileDescription]:
        return [file for file in self.files if file.path.exists()]

    @property
    def is_complete(self) -> bool:
        return len(self.described) == len(self.files)

    @property
    def failure(self) -> str:
        """Why the case has no description at all, if that is known."""
        return "" if self.described else next((file.failure for file in self.files), NO_FILE)

    def compute(self, retry: bool = True) -> None:
        """Describe the files that are not yet, and refuse if none can be."""
        for file in self.files:
            if not file.path.exists() and (retry or not file.failure):
                with suppress(Refusal):
                    file.compute()
        if not self.described:
            raise Refusal(self.failure)

    def load(self) -> Description:
        """Return the files' descriptions as one, in which every sub-sequence counts equally."""
        self.compute(retry=False)
        described = self.described
        whole = joined([load_description(file.path) for file in described])
        left_out = (
            f"{file.media} is not analysed. {file.failure}"
            for file in self.files
            if file not in described
        )
        return replace(whole, warnings=(*left_out, *whole.warnings))


def case_descriptions(
    collection: Collection, cases: Iterable[Case], parameters: Parameters
) -> list[CaseDescription]:
    usual, model = pixel_size_of(collection), settings.DINOV2_MODEL

    def entry(media: Media) -> FileDescription:
        return FileDescription(media, Recipe.of(parameters, zoom(media.pixel_size, usual), model))

    cases = list(cases)
    prefetch_related_objects(cases, "media")
    return [CaseDescription(case, [*map(entry, case.questions)]) for case in cases]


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
