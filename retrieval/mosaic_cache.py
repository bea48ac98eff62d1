"""Making clips' mosaics. A quiz needs none, so they follow the rebuild, in a job of their own."""

from collections.abc import Iterable

from cases.models import Case, Collection, Kind, Media
from cases.rebuilds import MOSAICS, follow_ups, request_follow_up
from common.errors import Refusal
from jobs.isolation import isolated
from jobs.registry import Step
from retrieval.description_cache import FileDescription, case_descriptions, source_of
from retrieval.vision.derived import remove_other_mosaics, store_mosaics


def request_mosaics(collection: Collection) -> None:
    """Queue the mosaics that are missing, if any are. They hold up no other job."""
    if _lacking(collection, _cases_with_clips(collection)):
        request_follow_up(MOSAICS, collection, can_wait=True)


def mosaic_steps(collection: Collection) -> list[Step]:
    return [
        Step("mosaic", f"Mosaics of {file.media.case.name}", {"media_id": file.media.pk})
        for file in _lacking(collection, _cases_with_clips(collection))
    ]


def awaits_mosaics(case: Case) -> bool:
    """Whether a job has still to make some of a case's mosaics."""
    collection = case.collection
    jobs = follow_ups(MOSAICS, collection.subject).unfinished()
    return jobs.exists() and bool(_lacking(collection, [case]))


def make_mosaics(media: Media) -> None:
    """Store a clip's mosaics, unless it no longer lacks them, and remove any outdated ones."""
    for file in _lacking(media.collection, [media.case]):
        if file.media == media:
            if not file.source.original.is_file():
                raise Refusal("Its original is missing from the media folder. Restore a backup.")
            isolated(store_mosaics, file.source, file.path)
    # Read again: those just made are outdated too if the trim or the mask changed meanwhile.
    if present := Media.objects.filter(pk=media.pk).first():
        remove_other_mosaics(source_of(present))


def _cases_with_clips(collection: Collection) -> Iterable[Case]:
    clips = collection.media.filter(kind=Kind.VIDEO).values("case")
    return collection.cases.filter(pk__in=clips).defer("features").order_by("name")


def _lacking(collection: Collection, cases: Iterable[Case]) -> list[FileDescription]:
    """Return the clips that are described, and have no mosaics under their trim and mask."""
    return [
        file
        for description in case_descriptions(collection, cases, collection.method)
        for file in description.files
        if file.media.kind == Kind.VIDEO
        and not (description.case.retired or file.media.pending_mask)
        and not file.source.mosaics_path.exists()
        and file.path.exists()
    ]
