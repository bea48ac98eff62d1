"""From clip to signature: speed, registration, a resting probe, and memory. Linux only."""

import multiprocessing
import resource
import tempfile
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np

from benchmarks.cpu_time import least_cpu_times
from benchmarks.data import DATA
from cases.media.decoding import grey_frames
from cases.media.images import resized
from cases.parameters import Parameters
from retrieval.similarity.neighbours import chi2
from retrieval.similarity.signatures import histograms, signature, words_of
from retrieval.similarity.vocabulary import learn_words, sample_descriptors
from retrieval.vision import extraction
from retrieval.vision.description import Description
from retrieval.vision.extraction import describe_file
from retrieval.vision.footage import Footage
from retrieval.vision.mosaics import build_mosaics
from retrieval.vision.recipe import Recipe
from tests.support.sweeps import probe_frames, wander, write_clip

CLIP = DATA / "pcle/colon.mpeg"
COLON, DEFAULT = Recipe.of(Parameters(radius=60)), Recipe.of(Parameters())


def vocabulary_of(*descriptions: Description) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    cases = [description.scales[0].descriptors for description in descriptions]
    return [learn_words(sample_descriptors(cases, len(cases), rng), 100, rng)]


def tissues() -> list[np.ndarray]:
    """Histology as tissue to sweep over, enlarged to give the probe room."""
    paths = sorted((DATA / "colon-histology/images").glob("*.jpg"))[::28]
    return [resized(next(grey_frames(path)), 2.5) for path in paths]


def decode_only() -> None:
    with av.open(str(CLIP)) as container:
        for frame in container.decode(video=0):
            frame.to_ndarray(format="gray")


def speed() -> None:
    words = vocabulary_of(describe_file(CLIP, COLON))
    decoding, colon, default, mosaics = least_cpu_times(
        decode_only,
        lambda: signature(describe_file(CLIP, COLON), words),
        lambda: signature(describe_file(CLIP, DEFAULT), words),
        lambda: list(build_mosaics(Footage(CLIP))),
        rounds=5,
    )
    print(
        f"Decoding {decoding:.2f} s. File to signature: {colon / decoding:.1f} times that at "
        f"radius 60, {default / decoding:.1f} at 30. File to mosaics: {mosaics / decoding:.1f}"
    )


def real_clip() -> None:
    some = describe_file(CLIP, COLON)
    track = some.track
    print(
        f"{len(track.frame)} distinct frames, median shift "
        f"{np.median(np.linalg.norm(track.shift[1:], axis=1)):.1f} px, "
        f"{track.segment.max() + 1} stable sub-sequences of {(track.segment >= 0).sum()} frames"
    )
    with patch.object(extraction, "SPACING", 0):
        every = describe_file(CLIP, COLON)
    halves = describe_file(CLIP, COLON, end=5.4), describe_file(CLIP, COLON, start=5.4)
    words = vocabulary_of(every)
    print(
        f"χ² from describing {len(set(some.scales[0].frame))} frames instead of "
        f"{len(set(every.scales[0].frame))}: "
        f"{chi2(signature(some, words), signature(every, words)):.4f}; between the clip's halves: "
        f"{chi2(*(signature(half, words) for half in halves)):.4f}"
    )


def peak_memory(path: Path) -> float:
    cv2.setNumThreads(1)
    describe_file(path, COLON)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def memory(folder: Path) -> None:
    peaks = []
    for times in 1, 10:
        frames = (frame for _ in range(times) for frame in grey_frames(CLIP))
        clip = write_clip(folder / "long.avi", frames, 24)
        # A child's peak starts from its parent's, and a fork server is a small parent.
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            peaks.append(pool.apply(peak_memory, [clip]))
    print(
        f"Peak memory {peaks[0] / 1024:.0f} MiB; {peaks[1] / peaks[0]:.2f} times that for a clip "
        "10 times as long"
    )


def known_motion(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for pattern in 12, 40:
        errors = []
        for tissue in tissues():
            places = wander(tissue.shape, 512, 30, 24, rng)
            clip = write_clip(folder / "sweep.avi", probe_frames(tissue, places, 512, pattern))
            track = Footage(clip).track
            truth = -np.diff(places[track.frame], axis=0)
            errors.extend(np.linalg.norm(track.shift[1:] - truth, axis=1))
        print(
            f"Fixed pattern of σ {pattern}: median error {np.median(errors):.2f} px, "
            f"95th percentile {np.percentile(errors, 95):.2f} px, over {len(errors)} shifts"
        )


def resting_probe(folder: Path) -> None:
    rng = np.random.default_rng(0)
    pairs = []
    for tissue in tissues():
        places = wander(tissue.shape, 512, 30, 24, rng)
        rest = places[15] + rng.normal(0, 1.5, (120, 2))
        paths = places, np.concatenate([places[:16], rest, places[16:]])
        clips = (write_clip(folder / "sweep.avi", probe_frames(tissue, p, 512)) for p in paths)
        pairs.append([describe_file(clip, DEFAULT) for clip in clips])
    words = vocabulary_of(*(moving for moving, _ in pairs))

    def unweighted(description: Description) -> np.ndarray:
        regions = description.scales[0]
        own = words_of(description, words)[0]
        return histograms(own, regions.segment, regions.dwell, len(words[0])).mean(axis=0)

    moving, resting = (
        np.array([signature(d, words) for d in own]) for own in zip(*pairs, strict=True)
    )
    between = [chi2(a, b) for row, a in enumerate(moving) for b in moving[:row]]
    print(
        f"Median χ² from resting for 80% of a clip: {np.median(chi2(moving, resting)):.4f}; "
        f"without overlap weights {np.median([chi2(*map(unweighted, p)) for p in pairs]):.4f}; "
        f"between tissues {np.median(between):.4f}"
    )


def main() -> None:
    cv2.setNumThreads(1)
    speed()
    real_clip()
    with tempfile.TemporaryDirectory() as scratch:
        known_motion(Path(scratch))
        resting_probe(Path(scratch))
        memory(Path(scratch))


if __name__ == "__main__":
    main()
