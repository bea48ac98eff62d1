"""Working out and storing the paths of a clip's marks."""

from cases.editing.services import lock_media
from cases.marks import paths
from cases.models import Media
from common.errors import Refusal
from jobs.attempt import Attempt
from jobs.isolation import isolated
from retrieval.description_cache import case_descriptions, source_of
from retrieval.mosaic_cache import make_mosaics
from retrieval.vision.following import Clip, follow_marks


def store_paths(job: Attempt, media: Media) -> None:
    """Follow the marks that lack a path. Whatever changes meanwhile queues this again."""
    if not (marks := paths.unfollowed(media)):
        return
    if not media.original_path.is_file():
        raise Refusal("Its original is missing from the media folder. Restore a backup.")
    make_mosaics(media)  # their own job comes last, and following marks would build them unstored
    collection, basis = media.collection, paths.path_basis(media)
    described = case_descriptions(collection, [media.case], collection.method)[0].described
    clip = Clip(
        source_of(media),
        media.frame_rate,
        paths.copy_frames(media),
        description=next((file.path for file in described if file.media == media), None),
        has_mosaics=media.is_question,
    )
    found = dict(zip(map(paths.path_key, marks), isolated(follow_marks, clip, marks), strict=True))
    with job.committing():
        if not Media.objects.filter(pk=media.pk).exists():
            return
        lock_media(media)
        if paths.path_basis(media) == basis:
            known, wanted = paths.stored_paths(media) | found, paths.marks_of(media)
            kept = {key: known[key] for key in map(paths.path_key, wanted) if key in known}
            media.mark_paths = {"basis": basis, "paths": kept}
            media.save(update_fields=["mark_paths"])
