"""The `neighbours` and `frames` tables, header first."""

from collections.abc import Iterator, Sequence

from cases.models import Collection
from retrieval.lookup import live_index, load_index
from retrieval.similarity.neighbours import NO_CASE
from retrieval.vision.description import UNSTABLE
from retrieval.vision.storage import load_description


def neighbour_rows(collection: Collection) -> Iterator[Sequence[object]]:
    yield "case", "rank", "neighbour", "distance"
    if not (index := live_index(collection)):
        return
    arrays = load_index(index)
    lists = arrays.neighbours.positions.tolist(), arrays.neighbours.distances.tolist()
    for name, rows, distances in zip(arrays.names, *lists, strict=True):
        for rank, (row, distance) in enumerate(zip(rows, distances, strict=True), 1):
            if row != NO_CASE:
                yield name, rank, arrays.names[row], distance


def frame_rows(collection: Collection) -> Iterator[Sequence[object]]:
    """Yield each clip's motion. `frame` counts from the trimmed start, repeats included.

    `position` is the file's within its case.
    """
    yield "case", "frame", "segment", "dx", "dy", "position"
    if not (index := live_index(collection)):
        return
    positions = {key.hex: at for key, at in collection.media.values_list("key", "position")}
    signatures = index.signatures.select_related("case").only("index", "descriptions", "case__name")
    for signature in signatures.order_by("position"):
        for path in signature.description_paths:
            if not (position := positions.get(path.parent.name)) or not path.exists():
                continue  # removed or masked anew since the index was built
            track = load_description(path).track
            columns = track.frame.tolist(), track.segment.tolist(), track.shift.tolist()
            for frame, segment, (dx, dy) in zip(*columns, strict=True):
                stable = None if segment == UNSTABLE else segment
                yield signature.case.name, frame, stable, round(dx, 2), round(dy, 2), position
