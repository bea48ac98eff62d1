"""Server CPU for a quiz step, against that of listing the collections.

A step is an answer plus the next case. The cases are synthetic and the trainee is simulated.
The installations take turns, so that the machine's load affects them alike.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from tests.support.installation import ROOT, SETUPS, Installation, installation

FEW_ANSWERS = 10_000
FEATURES = 100


def write_stills(folder: Path, count: int) -> tuple[Path, Path]:
    """Return the manifest and the features of tiny stills."""
    rng = np.random.default_rng(0)
    cases = ["case,file,patient,diagnosis"]
    features = [",".join(["case", *(f"f{n}" for n in range(FEATURES))])]
    for n in range(count):
        cv2.imwrite(str(folder / f"{n}.png"), rng.integers(0, 256, (32, 32), np.uint8))
        cases.append(f"c{n},{n}.png,p{n // 4},{('benign', 'neoplastic')[n % 2]}")
        values = rng.normal(size=FEATURES) + 0.2 * (n % 2)
        features.append(",".join([f"c{n}", *(f"{value:.3f}" for value in values)]))
    (folder / "cases.csv").write_text("\n".join(cases))
    (folder / "features.csv").write_text("\n".join(features))
    return folder / "cases.csv", folder / "features.csv"


def start_probe(site: Installation, cases: int, answers: int) -> "subprocess.Popen[str]":
    manifest, features = write_stills(site.folder, cases)
    site.run("import_cases", "bank", manifest, "--features", features)
    token = site.run("add_user", "simulated", "--role", "trainee", "--token").strip()
    own = {"PYTHONPATH": str(site.checkout), "DJANGO_SETTINGS_MODULE": "endoquiz.settings"}
    with site.log.open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("step_probe.py"), token, str(answers)],
            env=site.environment | own | {"OMP_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )


def one_round(site: Installation, probe: "subprocess.Popen[str]") -> dict[str, float]:
    assert probe.stdin and probe.stdout
    print(file=probe.stdin, flush=True)
    if not (line := probe.stdout.readline()):
        sys.exit(site.log.read_text()[-3000:])
    return dict(json.loads(line))


def describe(rounds: list[dict[str, float]], way: str) -> str:
    def cost(name: str) -> float:
        return median(each[f"{way} {name}"] for each in rounds)

    step, listing = cost("step"), cost("listing")
    line = (
        f"{way}: step {step * 1000:.1f} ms in {cost('step queries'):.0f} queries, "
        f"listing {listing * 1000:.2f} ms, ratio {step / listing:.2f}"
    )
    if database := cost("step database"):
        ratio = (step + database) / (listing + cost("listing database"))
        line += f"; with PostgreSQL's own CPU {ratio:.2f}"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="a checkout to compare with")
    parser.add_argument("--setup", choices=SETUPS, default="sqlite")
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=1_000_000, help="the larger history")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    compared = [(ROOT, FEW_ANSWERS), (ROOT, options.answers)]
    compared += [(options.other.resolve(), FEW_ANSWERS)] if options.other else []
    with ExitStack() as stack:
        sites = [stack.enter_context(installation(options.setup, each)) for each, _ in compared]
        with ThreadPoolExecutor() as pool:
            started = [
                pool.submit(start_probe, site, options.cases, answers)
                for site, (_, answers) in zip(sites, compared, strict=True)
            ]
        probes = list(zip(sites, (stack.enter_context(s.result()) for s in started), strict=True))
        _warm_up, *rounds = (
            [one_round(*each) for each in probes] for _ in range(options.rounds + 1)
        )
    for (checkout, answers), own in zip(compared, zip(*rounds, strict=True), strict=True):
        print(f"{checkout}, {answers:,} earlier answers")
        print(*(f"  {describe(list(own), way)}" for way in ("api", "page")), sep="\n")
        print(f"  hashing a password: {median(each['password'] for each in own) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
