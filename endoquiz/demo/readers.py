"""Simulated readers. They see the tissue's hidden disorder through noise, and nothing else."""

from collections.abc import Iterator, Sequence

import numpy as np

from endoquiz.demo.cohort import BOUNDARY, NEGATIVE, POSITIVE, SyntheticCase

# Expertise, how many readers have it, and the spread of their misjudgement of disorder.
PANEL = (("expert", 5, 0.09), ("non-expert", 7, 0.19))
SHARED_MISJUDGEMENT = 0.06  # What misleads every reader of a clip alike.


def simulate_ratings(
    cases: Sequence[SyntheticCase], rng: np.random.Generator
) -> Iterator[tuple[str, str, str, str]]:
    """Yield a rating table, header first."""
    yield "case", "reader", "expertise", "diagnosis"
    apparent = rng.normal([case.tissue.disorder for case in cases], SHARED_MISJUDGEMENT)
    for expertise, readers, spread in PANEL:
        for number in range(1, readers + 1):
            threshold = rng.normal(BOUNDARY, spread / 4)
            for case, seen in zip(cases, rng.normal(apparent, spread), strict=True):
                diagnosis = POSITIVE if seen > threshold else NEGATIVE
                yield case.name, f"Simulated {expertise} {number}", expertise, diagnosis
