"""How much faster two workers index than one, each held to one core. Linux only."""

import os
import tempfile
import time
from pathlib import Path

from benchmarks.operations.synthetic import write_bank
from tests.support.installation import SETUPS, Installation, installation

PATIENTS = 48
LAST_JOB_SECONDS = (
    "from jobs.models import Job; job = Job.objects.filter(kind='rebuild').latest('pk'); "
    "print((job.ended_at - job.created_at).total_seconds())"
)


def rebuild(site: Installation, radius: int) -> tuple[float, float]:
    """Seconds for the job, and for the command with its own start-up."""
    started = time.monotonic()
    site.run("rebuild", "bank", "--set", f"radius={radius}")
    command = time.monotonic() - started
    return float(site.python(LAST_JOB_SECONDS)), command


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        manifest, _ = write_bank(Path(folder), PATIENTS)
        for setup in SETUPS:
            with installation(setup) as site:
                workers = [site.spawn("worker"), site.spawn("worker")]
                for worker, core in zip(workers, sorted(os.sched_getaffinity(0)), strict=False):
                    os.sched_setaffinity(worker.pid, {core})
                # A new radius has every clip described again. The larger one is no more work.
                site.run("import_cases", "bank", manifest, "--set", "radius=31")
                both = rebuild(site, 30)
                site.kill(workers[1])
                alone = rebuild(site, 31)
            for what, one, two in zip(("job", "command"), alone, both, strict=True):
                print(f"{setup} {what}: {one:.1f} s against {two:.1f} s: {one / two:.2f} times")


if __name__ == "__main__":
    main()
