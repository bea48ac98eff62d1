"""How visual words lie next to each other: the diagonal of the paper's co-occurrence matrix."""

import numpy as np

from common.arrays import Floats, Integers


def same_word_shares(
    words: Integers, centres: Floats | Integers, step: float, vocabulary_size: int
) -> Floats:
    """For each word, the share of 8-adjacent pairs of disks in which both disks have that word.

    `words` (disks,) and `centres` (disks, 2) describe one picture, on a grid `step` apart.
    """
    if not len(words):
        return np.zeros(vocabulary_size)
    cells = np.rint((centres - centres.min(axis=0)) / step).astype(int)
    grid = np.full(cells.max(axis=0) + 1, -1)
    grid[cells[:, 0], cells[:, 1]] = words
    same, pairs = np.zeros(vocabulary_size), 0
    for first, second in (
        (grid[:, :-1], grid[:, 1:]),
        (grid[:-1], grid[1:]),
        (grid[:-1, :-1], grid[1:, 1:]),
        (grid[:-1, 1:], grid[1:, :-1]),
    ):
        described = (first >= 0) & (second >= 0)
        pairs += int(described.sum())
        same += np.bincount(first[described & (first == second)], minlength=vocabulary_size)
    return same / max(pairs, 1)
