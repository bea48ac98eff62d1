"""Dense oriented SIFT against OpenCV's SIFT on the same grid, on a 500 px frame at radius 60."""

from itertools import islice

import cv2
import numpy as np

from benchmarks.cpu_time import least_cpu_times
from benchmarks.data import DATA
from cases.media.decoding import grey_frames
from cases.media.field_of_view import find_field
from cases.media.images import resized
from retrieval.vision.grid import disk_grid
from retrieval.vision.sift import DenseSift

RADIUS, STEP = 60, 20


def main() -> None:
    cv2.setNumThreads(1)
    frame = next(islice(grey_frames(DATA / "pcle/colon.mpeg"), 120, None))
    frame = resized(frame, 500 / frame.shape[1])
    for name, field in ("disc", find_field(frame).interior), ("whole", np.ones(frame.shape, bool)):
        compare(name, frame, field)


def compare(name: str, frame: np.ndarray, field: np.ndarray) -> None:
    centres = disk_grid(field, RADIUS, STEP).centres
    # A keypoint of size s describes a window 6·s wide.
    keypoints = [cv2.KeyPoint(float(x), float(y), RADIUS / 3, 0) for x, y in centres]
    opencv, ours = cv2.SIFT.create(), DenseSift(field, centres, RADIUS)
    theirs, in_clip, alone = least_cpu_times(
        lambda: opencv.compute(frame, keypoints),
        lambda: ours(frame),
        lambda: DenseSift(field, centres, RADIUS)(frame),
        rounds=15,
    )
    print(
        f"{name}, {len(centres)} disks: OpenCV without orientation {1000 * theirs:.0f} ms; "
        f"ours {1000 * in_clip:.1f} ms ({theirs / in_clip:.0f} times as fast), "
        f"or {1000 * alone:.1f} ms with the one-off set-up ({theirs / alone:.0f} times)"
    )


if __name__ == "__main__":
    main()
