"""CPU time from one new rating to new levels, against another checkout in the same run.

It is that of `import_ratings` with a file of one row, on SQLite, up to the switch of the levels.
The process is new, so it has no classifier in memory. The cases are synthetic, and the readers and
trainees simulated. The installations take turns, so that the machine's load affects them alike.
"""

import argparse
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from scipy.special import expit

from tests.support.installation import ROOT, Installation, installation

CLASSES = "benign", "neoplastic"
READERS, CASES_PER_PATIENT = 6, 4
STILL_SIZE = 160


def write_bank(folder: Path, count: int, features: int) -> None:
    rng = np.random.default_rng(0)
    typicality, look = rng.normal(1, 1, count), rng.normal(size=features)
    cases, ratings = ["case,file,patient,diagnosis"], ["case,reader,expertise,diagnosis"]
    table = [",".join(["case", *(f"f{n}" for n in range(features))])]
    for n, typical in enumerate(typicality):
        lean = typical if n % 2 else -typical
        if features:
            values = 0.2 * lean * look + rng.normal(size=features)
            table.append(",".join([f"c{n}", *(f"{value:.3f}" for value in values)]))
        else:
            noise = rng.normal(size=(STILL_SIZE, STILL_SIZE))
            texture = cv2.GaussianBlur(noise, (0, 0), 3 * np.exp(0.2 * lean))
            picture = np.clip(128 + 40 * texture / texture.std(), 0, 255).astype(np.uint8)
            cv2.imwrite(str(folder / f"{n}.png"), picture)
        file = "" if features else f"{n}.png"
        cases.append(f"c{n},{file},p{n // CASES_PER_PATIENT},{CLASSES[n % 2]}")
        for reader, wrong in enumerate(rng.random(READERS) < expit(-1.5 * typical)):
            expertise = ("expert", "non_expert")[reader % 2]
            ratings.append(f"c{n},reader {reader},{expertise},{CLASSES[(n + wrong) % 2]}")
    for name, lines in (("cases", cases), ("ratings", ratings), ("features", table)):
        (folder / f"{name}.csv").write_text("\n".join(lines))
        (folder / f"first-{name}.csv").write_text("\n".join(lines[: 1 + CASES_PER_PATIENT]))


def probe(site: Installation, *arguments: object) -> str:
    own = {"PYTHONPATH": str(site.checkout), "DJANGO_SETTINGS_MODULE": "endoquiz.settings"}
    script = Path(__file__).with_name("new_rating_probe.py")
    done = subprocess.run(
        [sys.executable, "-P", script, *map(str, arguments)],
        env=site.environment | own,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return done.stdout


def prepare(site: Installation, cases: int, features: int) -> None:
    site.environment["OMP_NUM_THREADS"] = "1"
    write_bank(folder := site.folder, cases, features)
    if features:  # the probe adds the rest, in a fraction of an import's time
        first = folder / "first-cases.csv", "--features", folder / "first-features.csv"
        site.run("import_cases", "bank", *first)
    else:
        site.run("import_cases", "bank", folder / "cases.csv")
    probe(site, "fill", folder)


def one_rating(site: Installation, whole: bool) -> dict[str, float]:
    """Time a rating in a copy of the data, so that the process can stop at the switch."""
    path, data = site.folder / "one.csv", Path(site.environment["ENDOQUIZ_DATA"])
    path.write_text(f"case,reader,expertise,diagnosis\nc0,newcomer,expert,{CLASSES[0]}")
    prepared = site.folder / "prepared"
    if prepared.exists():
        shutil.rmtree(data)
        shutil.copytree(prepared, data)
    else:
        shutil.copytree(data, prepared)
    return dict(json.loads(probe(site, "whole" if whole else "levels", path)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="a checkout to compare with")
    parser.add_argument("--cases", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--features", type=int, default=100, help="0 for described stills")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--whole", action="store_true", help="also time the command to its end")
    options = parser.parse_args()
    checkouts = [ROOT, *([options.other.resolve()] if options.other else [])]
    for cases in options.cases:
        with ExitStack() as stack:
            sites = [stack.enter_context(installation("sqlite", each)) for each in checkouts]
            with ThreadPoolExecutor() as pool:
                list(pool.map(partial(prepare, cases=cases, features=options.features), sites))
            rounds = [
                [one_rating(site, options.whole) for site in sites] for _ in range(options.rounds)
            ]
        print(f"{cases:,} cases, medians of {options.rounds}")
        for checkout, own in zip(checkouts, zip(*rounds, strict=True), strict=True):
            times = (f"{name} {median(each[name] for each in own):.2f} s" for name in own[0])
            print(f"  {checkout}: {', '.join(times)}")
        if options.other:
            ratios = sorted(ours["levels"] / theirs["levels"] for ours, theirs in rounds)
            print(f"  ratio {median(ratios):.3f} ({ratios[0]:.3f} to {ratios[-1]:.3f})", flush=True)


if __name__ == "__main__":
    main()
