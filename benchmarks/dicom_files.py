"""Import every DICOM file in pydicom's wheel, and compare it with pydicom's own rendering.

python -m benchmarks.dicom_files
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import pixels

from cases.media.decoding import colour_frames
from cases.media.originals import keep_original
from cases.media.playback import make_playable
from common.errors import Refusal

FOLDER = Path(pydicom.__file__).parent / "data"
OTHER_SUFFIXES = (".py", ".pyc", ".txt", ".md", ".json", ".dump", ".icc", ".gz")
# Broken as they are shipped, most of them to test how pydicom fails.
BROKEN = {
    "MR_truncated.dcm": "cut short",
    "badVR.dcm": "its number of frames is “1A”",
    "JPEG2000-embedded-sequence-delimiter.dcm": "a delimiter overwrites its width",
    "meta_missing_tsyntax.dcm": "no transfer syntax and no size",
    "no_meta.dcm": "a stray byte comes first, and pydicom reads nothing",
    "nested_priv_SQ.dcm": "pixel data without a size",
}
TOLERANCE = 3  # levels of 255, in any pixel. Lossy JPEG decoders may differ by that.
ALIKE, UNLIKE, REFUSED = "Imported alike", "Imported unlike", "Refused"
UNCOMPARED = "Imported, with nothing to compare"
LEFT_OUT, NO_IMAGE = "Left out as broken", "Not an image"


@dataclass(frozen=True)
class Result:
    path: Path
    outcome: str
    cause: str = ""
    difference: float = 0


def compare_all(scratch: Path) -> Iterator[Result]:
    for path in sorted(FOLDER.rglob("*")):
        if path.is_file() and path.suffix not in OTHER_SUFFIXES and path.name != "README":
            yield compare(path, scratch)


def compare(path: Path, scratch: Path) -> Result:
    """Store a file as an import does, and compare every frame of the stored original."""
    dataset = pydicom.dcmread(path, force=True)
    try:
        keep_original(path, scratch / "original")
        make_playable(scratch / "original", scratch)
    except Refusal as refusal:
        outcome = REFUSED if "PixelData" in dataset else NO_IMAGE
        return Result(path, LEFT_OUT if path.name in BROKEN else outcome, str(refusal))
    ours = np.stack(list(colour_frames(scratch / "original")))
    try:
        theirs = in_square_pixels(rendering(dataset), dataset)
    except RuntimeError:
        return Result(path, UNCOMPARED, "None of pydicom's decoders reads it.")
    difference = float(np.abs(ours - theirs).max()) if ours.shape == theirs.shape else np.inf
    return Result(path, ALIKE if difference <= TOLERANCE else UNLIKE, difference=difference)


def rendering(dataset: pydicom.Dataset) -> NDArray[Any]:
    """Return (frames, height, width, 3) levels from 0 to 255, by pydicom's own functions."""
    values = pixels.pixel_array(dataset)
    if int(dataset.get("NumberOfFrames") or 1) == 1:
        values = values[np.newaxis]
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        values = pixels.apply_color_lut(values, dataset)
        return np.rint(values * (255 / np.iinfo(values.dtype).max))
    if dataset.SamplesPerPixel == 3:
        return np.rint(values * (255 / (2**dataset.BitsStored - 1)))
    values = pixels.apply_modality_lut(values, dataset)
    if dataset.get("WindowWidth"):
        values = pixels.apply_voi_lut(values, dataset)
        ends = pixels.apply_voi_lut(np.array([-1e12, 1e12]), dataset)
    else:
        ends = np.array([0, 255] if dataset.BitsStored == 8 else [values.min(), values.max()])
    grey = (values - float(ends[0])) * (255 / (float(ends[1]) - float(ends[0]) or 1))
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        grey = 255 - grey
    return np.repeat(np.rint(grey)[..., np.newaxis], 3, axis=3)


def in_square_pixels(frames: NDArray[Any], dataset: pydicom.Dataset) -> NDArray[Any]:
    """Stretch the coarser axis, which pydicom leaves to whatever displays its arrays."""
    spacing = np.array(dataset.get("PixelSpacing") or [1, 1], float)
    height, width = np.rint(frames.shape[1:3] * spacing / spacing.min()).astype(int)
    stretched = [cv2.resize(one, (width, height), interpolation=cv2.INTER_CUBIC) for one in frames]
    return np.rint(stretched).clip(0, 255)


def main() -> None:
    groups = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for result in compare_all(Path(scratch)):
            groups[result.outcome, result.cause].append(result)
    print(f"pydicom {pydicom.__version__}")
    for outcome in (ALIKE, UNLIKE, UNCOMPARED, REFUSED, LEFT_OUT, NO_IMAGE):
        found = {cause: results for (kind, cause), results in groups.items() if kind == outcome}
        print(f"\n{outcome}: {sum(map(len, found.values()))}")
        for cause, results in found.items():
            worst = max(result.difference for result in results)
            print(f"  {len(results)}: {cause or f'They differ by at most {worst:g} of 255.'}")
            print("    " + ", ".join(result.path.name for result in results))


if __name__ == "__main__":
    main()
