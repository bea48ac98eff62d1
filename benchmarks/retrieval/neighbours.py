"""Neighbour lists for 10,000 random signatures, against scikit-learn's χ² kernel."""

import time
import tracemalloc

import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel

from retrieval.similarity.neighbours import lopo_neighbours

CASES, WORDS, COUNT = 10_000, 100, 20


def main() -> None:
    rng = np.random.default_rng(0)
    tissues = rng.dirichlet(np.ones(WORDS), 50)
    signatures = rng.multinomial(2000, tissues[rng.integers(50, size=CASES)]) / 2000
    patients, positive = rng.integers(CASES // 3, size=CASES), rng.random(CASES) < 0.5

    started = time.process_time()
    lists = lopo_neighbours(signatures, patients, positive, COUNT)
    ours = time.process_time() - started

    tracemalloc.start()
    lopo_neighbours(signatures, patients, positive, COUNT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    theirs, identical, error = 0.0, 0, 0.0
    for rows in np.array_split(np.arange(CASES), 10):
        started = time.process_time()
        kernel = additive_chi2_kernel(signatures[rows], signatures)
        theirs += time.process_time() - started
        distances = np.where(patients[rows, None] == patients, np.inf, -kernel / 2)
        order = distances.argsort(axis=1, kind="stable")[:, :COUNT]
        identical += int((order == lists.positions[rows]).all(axis=1).sum())
        expected = np.take_along_axis(distances, order, axis=1)
        error = max(error, float(np.abs(expected - lists.distances[rows]).max()))

    print(f"lists identical to a full sort: {identical} of {CASES}; largest error {error:.1e}")
    print(f"CPU time: {ours:.1f} s, kernel alone {theirs:.1f} s, ratio {ours / theirs:.2f}")
    print(f"peak memory allocated: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
