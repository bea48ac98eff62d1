"""How much faster two workers index than one, each held to one core. Linux only."""

import os
import tempfile
import time
from pathlib import Path

from benchmarks.installation import SETUPS, installation
from benchmarks.services import wait_until
from benchmarks.synthetic import write_bank

PATIENTS = 48


def seconds(setup: str, manifest: Path, workers: int) -> tuple[float, float]:
    """For a whole import, and for a rebuild that describes every clip again."""
    with installation(setup) as site:
        site.run("migrate")
        for core in sorted(os.sched_getaffinity(0))[:workers]:
            os.sched_setaffinity(site.spawn("worker").pid, {core})
        count = "from jobs.models import Worker; print(Worker.objects.count())"
        wait_until(lambda: int(site.python(count)) == workers)
        started = time.monotonic()
        site.run("import_cases", "bank", manifest, "--preset", "colon")
        imported = time.monotonic()
        site.run("rebuild", "bank", "--set", "radius=30")
        return imported - started, time.monotonic() - imported


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        manifest, _ = write_bank(Path(folder), PATIENTS)
        for setup in SETUPS:
            times = zip(seconds(setup, manifest, 1), seconds(setup, manifest, 2), strict=True)
            for work, (one, two) in zip(("import", "rebuild"), times, strict=True):
                print(f"{setup} {work}: {one:.1f} s, then {two:.1f} s: {one / two:.2f} times")


if __name__ == "__main__":
    main()
