"""The `media` table, header first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from cases.models import Collection, Media
from common.errors import Refusal
from jobs.isolation import isolated


def media_rows(collection: Collection) -> Iterator[Sequence[object]]:
    """Yield a row for each file of the active cases, drafts included."""
    yield "case", "position", "file", "kind", "shown", "width", "height", "duration", "field"
    files = collection.media.filter(case__retired=False).select_related("case")
    # Sorted here, because each database collates names in its own way.
    for media in sorted(files.defer("case__features"), key=lambda media: media.case.name):
        identity = media.case.name, media.position, media.name, media.kind, media.shown
        yield *identity, media.width, media.height, media.duration, _field_share(media)


def _field_share(media: Media) -> float | None:
    from cases.media.playback import field_share

    if media.field is not None:
        return media.field
    with suppress(Refusal, OSError):  # Release 1 stored none.
        return isolated(field_share, media.original_path, media.trim_start, media.trim_end)
    return None
