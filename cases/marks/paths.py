"""Where a file's marks are in each frame of its playable copy.

A job works that out (retrieval/marks.py) and keeps it in `Media.mark_paths`, so that serving marks
takes no query and no file. Until then a mark shows on the frame that it was drawn on.
"""

import hashlib
import json
from typing import Any

from cases.marks.schema import MarkJson, from_document
from cases.media.recording import frame_at
from cases.models import Kind, Media

METHOD = 1  # Raise this when the same marks would be followed differently.


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def marks_of(media: Media) -> list[MarkJson]:
    return from_document(media.marks)


def path_basis(media: Media) -> list[Any]:
    """Return all that paths depend on besides the marks. A copy is named after its mask."""
    trim = media.trim_start, media.trim_end
    return [METHOD, media.checksum, media.playable, media.frame_rate, *trim, media.is_question]


def path_key(mark: MarkJson) -> str:
    """Return the name of a mark's path, which a new label leaves as it is."""
    return digest(mark["shape"], mark["time"], mark["points"])


def stored_paths(media: Media) -> dict[str, dict[str, Any]]:
    """Return the paths that still hold, by `path_key`."""
    stored = media.mark_paths
    return stored["paths"] if stored and stored["basis"] == path_basis(media) else {}


def unfollowed(media: Media) -> list[MarkJson]:
    """Return the marks on a clip whose paths are still to be worked out."""
    paths = stored_paths(media)
    marks = marks_of(media) if media.kind == Kind.VIDEO else []
    return [mark for mark in marks if path_key(mark) not in paths]


def copy_frames(media: Media) -> range:
    """Return the numbers, in the original, of the playable copy's frames."""
    first = frame_at(media.trim_start or 0, media.frame_rate)
    return range(first, first + max(1, round(media.duration * media.frame_rate)))


def drawn_frame(media: Media, mark: MarkJson) -> int:
    """Return the number, in the original, of the frame that a mark was drawn on."""
    return frame_at(mark["time"], media.frame_rate)


def placement(media: Media, mark: MarkJson) -> dict[str, Any]:
    """Return a mark's `path` through the playable copy, and the `frame` that shows it best.

    A row of the path is [first frame, last frame, dx, dy]. A trim may leave no row and no frame.
    """
    frames, drawn = copy_frames(media), drawn_frame(media, mark)
    own = drawn - frames.start
    if followed := stored_paths(media).get(path_key(mark)):
        path = followed["path"]
    else:
        path = [[own, own, 0, 0]] if drawn in frames else []
    nearest = (min(max(own, first), last) for first, last, *_ in path)
    return {"frame": min(nearest, key=lambda frame: abs(frame - own), default=None), "path": path}


def describe_marks(media: Media) -> list[dict[str, Any]]:
    """Return the marks that the playable copy shows, for the viewer. They give the answer away."""
    described = (
        {name: mark[name] for name in ("shape", "label", "points")} | placement(media, mark)
        for mark in marks_of(media)
    )
    return [mark for mark in described if mark["path"]]


def marks_on_mosaic(media: Media, first_frame: int) -> list[dict[str, Any]]:
    """Return the marks on the mosaic that begins at a frame, with their points in its pixels."""
    found, paths = [], stored_paths(media)
    for mark in marks_of(media):
        mosaic = paths.get(path_key(mark), {}).get("mosaic")
        if mosaic and mosaic["first_frame"] == first_frame:
            left, top, width, height = mosaic["box"]
            points = [[left + x * width, top + y * height] for x, y in mark["points"]]
            found.append({"shape": mark["shape"], "label": mark["label"], "points": points})
    return found


def marks_of_copy(media: Media) -> list[MarkJson]:
    """Return the marks as if the playable copy were the original, which it is in a package."""
    # A clip's copy is padded to even sides.
    across, down = (
        side / (side + side % 2) if media.kind == Kind.VIDEO else 1
        for side in (media.width, media.height)
    )
    found = []
    for mark in describe_marks(media):
        dx, dy = next(row[2:] for row in mark["path"] if row[0] <= mark["frame"] <= row[1])
        moved = [((x + dx) * across, (y + dy) * down) for x, y in mark["points"]]
        found.append(
            {
                "shape": mark["shape"],
                "label": mark["label"],
                "time": mark["frame"] / media.frame_rate if media.frame_rate else 0,
                "points": [[min(max(value, -1), 2) for value in point] for point in moved],
            }
        )
    return found
