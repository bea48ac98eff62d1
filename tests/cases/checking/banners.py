"""Synthetic clips with a name burnt in, and ways to look for it and to draw over it."""

import io

import av
import cv2
import numpy as np

from tests.retrieval.clips import make_clip_case, straight, sweep

# In a frame of 256 pixels: one name in the margin, and one on the tissue.
MARGIN, TISSUE = np.s_[2:18, 2:44], np.s_[60:84, 80:176]
BOX = [0.29, 0.21, 0.71, 0.35]  # around TISSUE


def named_frames(count=10, seed=0, only=None):
    """With `only`, the name on the tissue is in those frames alone."""
    frames = sweep(straight(count), seed)
    for number, frame in enumerate(frames):
        cv2.putText(frame, "DOE", (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255, 2)
        if only is None or number in only:
            cv2.putText(frame, "J. DOE", (84, 80), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    return frames


def make_named_case(collection, name="named-900", draft=False, count=10, **options):
    case = make_clip_case(collection, name, named_frames(count, **options))
    case.media.update(draft=draft)
    (case.cover.folder / "playable.jpg").unlink()
    return case


def frames_in(content):
    """Return the (n, h, w) grey frames of a JPEG or an MP4."""
    if content.startswith(b"\xff\xd8"):
        return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)[None]
    with av.open(io.BytesIO(content)) as clip:
        return np.array([f.to_ndarray(format="rgb24").max(axis=2) for f in clip.decode(video=0)])


def brightest(content, place):
    return int(frames_in(content)[:, place[0], place[1]].max())


def on_picture(page, x, y):
    box = page.locator(".mask-picture").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    page.mouse.move(*on_picture(page, *start))
    page.mouse.down()
    page.mouse.move(*on_picture(page, *end), steps=3)
    page.mouse.up()
