"""How long light commands take, against another checkout in the same run."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMANDS = ("help", "--version", "start --help")


def time_command(checkout: Path, line: str, folder: Path) -> tuple[float, float]:
    """Return the CPU and the wall time of one run, in seconds."""
    # Both checkouts keep their bytecode, as an installation does, but outside their own folders.
    own = {"ENDOQUIZ_DATA": str(folder / "data"), "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment = os.environ | own | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "manage.py", *line.split()]
    before, start = _children_cpu(), time.perf_counter()
    subprocess.run(command, cwd=checkout, env=environment, stdout=subprocess.DEVNULL, check=True)
    return _children_cpu() - before, time.perf_counter() - start


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout to compare with")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    checkouts = [Path.cwd(), options.other]
    with tempfile.TemporaryDirectory() as folder:
        for line in COMMANDS:
            # They take turns, so that load affects them alike. The first round only compiles.
            rounds = [
                [time_command(checkout, line, Path(folder)) for checkout in checkouts]
                for _ in range(options.rounds + 1)
            ][1:]
            for index, clock in enumerate(("CPU", "wall")):
                own, other = (
                    statistics.median(each[side][index] for each in rounds) for side in (0, 1)
                )
                print(f"{line}, {clock}: {own:.2f} s / {other:.2f} s = {own / other:.2f}")


if __name__ == "__main__":
    main()
