"""How well the field of view is found, and what finding and masking cost."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.cpu_time import least_cpu_times
from benchmarks.data import DATA
from cases.media.decoding import grey_frames
from cases.media.field_of_view import find_clip_field, find_field
from cases.media.outlines import filled
from cases.media.playback import make_playable
from tests.support import field_stops

CLIP = DATA / "pcle" / "colon.mpeg"
SEEDS = range(300, 310)  # not those of the tests, nor any that the thresholds were chosen on
TOLERANCE = 0.03


def is_found(shape: str, fault: str, seed: int) -> bool:
    picture, inside = field_stops.endoscope_picture(shape, fault, seed)
    outline = find_field(picture).outline
    found = np.ones_like(inside) if outline is None else filled(outline, picture.shape)
    return bool((found ^ inside).mean() <= TOLERANCE)


def main() -> None:
    for fault in field_stops.FAULTS:
        right = [is_found(shape, fault, seed) for shape in field_stops.SHAPES for seed in SEEDS]
        print(f"Synthetic, {fault}: {sum(right)} of {len(right)} found")
    for kind in field_stops.WITHOUT_STOP:
        shares = [find_field(field_stops.picture_without_stop(kind, seed)).share for seed in SEEDS]
        print(f"Synthetic, {kind}: {shares.count(1)} of {len(shares)} used whole")
    for name in "colon-histology", "mitoses", "animals":
        paths = (DATA / name / "images").iterdir()
        shares = [find_field(next(grey_frames(path))).share for path in paths]
        print(f"{name}: {shares.count(1)} of {len(shares)} used whole")
    with tempfile.TemporaryDirectory() as folder:
        plain, masked, finding = least_cpu_times(
            lambda: make_playable(CLIP, Path(folder)),
            lambda: make_playable(CLIP, Path(folder), mask="field"),
            lambda: find_clip_field(grey_frames(CLIP)),
            rounds=2,
        )
    print(f"Finding the field: {finding / plain:.0%} of the CPU time of making a playable copy")
    print(f"Masking and surveying: {masked / plain:.2f} times that time")


if __name__ == "__main__":
    main()
