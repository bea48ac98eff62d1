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
    """Yield each clip's motion. `frame` counts from the trimmed start, repeats included."""
    yield "case", "frame", "segment", "dx", "dy"
    if not (index := live_index(collection)):
        return
    signatures = index.signatures.exclude(description="").select_related("case")
    for signature in signatures.only("index", "description", "case").order_by("position"):
        case = signature.case
        track = load_description(case.folder / signature.description).track
        columns = track.frame.tolist(), track.segment.tolist(), track.shift.tolist()
        for frame, segment, (dx, dy) in zip(*columns, strict=True):
            stable = None if segment == UNSTABLE else segment
            yield case.name, frame, stable, round(dx, 2), round(dy, 2)
