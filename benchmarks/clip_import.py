"""What each further copy of a real clip adds to `import_cases`, as a ratio to decoding it once.

The command imports few copies, and then more, each time into a new SQLite installation. The
difference is divided by the number of further copies. Each copy is its own patient, of one of two
classes, so the search for a disk radius is included. Wall time needs an idle machine. Linux only.

Decoding is the least CPU time of several rounds in this process, between the imports.
"""

import argparse
import os
import sqlite3
import struct
import sys
import time
from contextlib import closing
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from benchmarks.cpu_time import least_cpu_times
from benchmarks.decoding import CLIP, plain
from benchmarks.operations.demo import cpu_seconds
from cases.media.decoding import count_frames
from common.arrays import Floats
from tests.support.installation import installation

PADDING_PACKET = b"\0\0\1\xbe"
ASKABLE = """
    SELECT count(*) FROM difficulty_casedifficulty JOIN difficulty_difficultymodel AS model
    ON model.id = model_id WHERE model.live
"""


def on_one_thread(arrays: bool) -> None:
    reformatter = VideoReformatter()
    with av.open(str(CLIP)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for frame in container.decode(video=0):
            if arrays:
                reformatter.reformat(frame, format="gray", threads=1).to_ndarray()


DECODINGS = {
    "PyAV to grey arrays, on one thread": lambda: on_one_thread(arrays=True),
    "the same with PyAV's defaults, whose threads a busy machine slows": plain,
    "EndoQuiz's own reader to grey arrays": lambda: count_frames(CLIP),
    "the decoder alone, with no arrays": lambda: on_one_thread(arrays=False),
}


def write_copies(folder: Path, count: int) -> Path:
    """Write copies that differ in their padding, as equal files are refused. Return a manifest."""
    rows = ["case,file,patient,diagnosis"]
    for number in range(count):
        padding = PADDING_PACKET + struct.pack(">H", number + 1) + b"\xff" * (number + 1)
        (folder / f"{number}.mpeg").write_bytes(CLIP.read_bytes() + padding)
        rows.append(f"clip-{number},{number}.mpeg,p{number},{('benign', 'neoplastic')[number % 2]}")
    (folder / "cases.csv").write_text("\n".join(rows))
    return folder / "cases.csv"


def import_seconds(count: int, options: list[str]) -> Floats:
    """Return (2, 2): until all can be asked and until the command ends; wall and CPU time."""
    with installation("sqlite") as site:
        site.python("")  # makes the database
        manifest = write_copies(site.folder, count)
        started, cpu_before = time.monotonic(), sum(os.times()[2:4])
        command = site.spawn("import_cases", "Copies", manifest, "--positive=neoplastic", *options)
        with closing(sqlite3.connect(site.folder / "data" / "endoquiz.sqlite3")) as database:
            while True:
                has_ended = command.poll() is not None
                if database.execute(ASKABLE).fetchall() == [(count,)]:
                    break
                if has_ended:
                    sys.exit(f"Not every copy can be asked:\n{site.log.read_text()}")
                time.sleep(0.02)
        askable = time.monotonic() - started, cpu_seconds(command.pid)
        if command.wait():
            sys.exit(site.log.read_text())
        whole = time.monotonic() - started, sum(os.times()[2:4]) - cpu_before
        return np.array([whole if has_ended else askable, whole])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--few", type=int, default=10, help="under 10, no radius is searched for")
    parser.add_argument("--more", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    parser.add_argument("--mask", action="store_true", help="import with --mask field")
    asked = parser.parse_args()
    options = ["--mask=field"] if asked.mask else []
    timed, differences = [least_cpu_times(*DECODINGS.values(), rounds=9)], []
    for _ in range(asked.rounds):
        few, more = (import_seconds(count, options) for count in (asked.few, asked.more))
        print(f"Asked after {few[0, 0]:.1f} s ({asked.few}) and {more[0, 0]:.1f} s ({asked.more})")
        differences.append((more - few) / (asked.more - asked.few))
        timed.append(least_cpu_times(*DECODINGS.values(), rounds=9))
    seconds = np.median(differences, axis=0).ravel()
    print(f"Each further copy on {os.cpu_count()} cores, in seconds and as ratios to decoding:")
    print("  Until asked    Until the end")
    print("   Wall    CPU    Wall    CPU")
    print(" ".join(f"{each:7.2f}" for each in seconds), " seconds")
    for name, decoding in zip(DECODINGS, np.min(timed, axis=0), strict=True):
        print(" ".join(f"{each:7.1f}" for each in seconds / decoding), f" {decoding:.3f} s: {name}")


if __name__ == "__main__":
    main()
