"""Files for the benchmarks of a whole installation: synthetic clips and simulated ratings."""

from pathlib import Path

import numpy as np

from common.tables.writing import csv_lines
from endoquiz.demo.clips import write_clip
from endoquiz.demo.cohort import draw_cohort
from endoquiz.demo.readers import simulate_ratings


def write_bank(folder: Path, patients: int) -> tuple[Path, Path]:
    """Returns the manifest and the rating file. Each patient has three clips."""
    rng = np.random.default_rng(0)
    cohort = draw_cohort(rng, patients)
    rows = [("case", "file", "patient", "diagnosis")]
    for case in cohort:
        write_clip(case.tissue, folder / f"{case.name}.avi", np.random.default_rng(case.seed))
        rows.append((case.name, f"{case.name}.avi", case.patient, case.lesion.label))
    manifest, ratings = folder / "cases.csv", folder / "ratings.csv"
    manifest.write_text("".join(csv_lines(rows)))
    ratings.write_text("".join(csv_lines(simulate_ratings(cohort, rng))))
    return manifest, ratings
