"""χ² distances and exact leave-one-patient-out (LOPO) neighbour lists.

Cases are known by their position in the arrays, and equal distances are ranked by position.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from common.arrays import Flags, Floats, Integers

NO_CASE = -1
# Values in one block of the screening pass: small enough to stay in the processor's cache.
_BLOCK = 65_536


@dataclass(frozen=True)
class Neighbours:
    """Each case's nearest cases, nearest first. Short lists end in NO_CASE at infinite distance."""

    positions: Integers  # (cases, count)
    distances: Floats  # (cases, count)
    other_class: Integers  # (cases,): the nearest case of another class, however far
    other_class_distances: Floats  # (cases,)

    @classmethod
    def empty(cls, cases: int, count: int) -> Self:
        return cls(
            np.full((cases, count), NO_CASE),
            np.full((cases, count), np.inf),
            np.full(cases, NO_CASE),
            np.full(cases, np.inf),
        )


def chi2(signature: ArrayLike, others: ArrayLike) -> Floats:
    """Return ½ Σ (v − w)² / (v + w) along the last axis. A word that both lack adds nothing."""
    v, w = np.asarray(signature, np.float64), np.asarray(others, np.float64)
    total = v + w
    terms = np.divide((v - w) ** 2, total, out=np.zeros_like(total), where=total > 0)
    return np.asarray(terms.sum(axis=-1) / 2)


def lopo_neighbours(
    signatures: Floats, patients: ArrayLike, classes: ArrayLike, count: int
) -> Neighbours:
    """Return the `count` nearest cases of other patients for each of (cases, words) signatures."""
    lists = Neighbours.empty(len(signatures), count)
    fill_lists(lists, np.arange(len(signatures)), signatures, patients, classes)
    return lists


def fill_lists(
    lists: Neighbours,
    queries: Integers,
    signatures: Floats,
    patients: ArrayLike,
    classes: ArrayLike,
    outliers: Flags | None = None,
) -> None:
    """Write the lists of the cases at `queries`.

    `outliers` (queries, cases) marks candidates that are listed only after all the others.
    """
    if not len(queries):
        return
    patient = np.unique(np.asarray(patients), return_inverse=True)[1]
    classes = np.asarray(classes)
    count = lists.positions.shape[1]
    slack = _rounding_bound(signatures)
    for row, (query, rough) in enumerate(zip(queries, _screen(queries, signatures), strict=True)):
        allowed = patient != patient[query]
        tiers = (
            [allowed] if outliers is None else [allowed & ~outliers[row], allowed & outliers[row]]
        )
        filled = 0
        for tier in tiers:
            found, distances = _nearest(query, signatures, rough, tier, count - filled, slack)
            lists.positions[query, filled : filled + len(found)] = found
            lists.distances[query, filled : filled + len(found)] = distances
            filled += len(found)
        unlike = allowed & (classes != classes[query])
        found, distances = _nearest(query, signatures, rough, unlike, 1, slack)
        if len(found):
            lists.other_class[query], lists.other_class_distances[query] = found[0], distances[0]


def _screen(queries: Integers, signatures: Floats) -> Iterator[Floats]:
    """Yield single-precision distances from each query to every case.

    χ² = ½ Σ (v + w) − 2 Σ 1 / (1/v + 1/w). With the reciprocals stored, that is one addition and
    one division a word, both vectorised, and an absent word (1/0 = ∞) needs no branch.
    """
    cases, words = signatures.shape
    halves = (signatures.sum(axis=1) / 2).astype(np.float32)
    # The floor stands in for zero, and keeps sums finite and quotients out of the slow subnormals.
    inverse = 1 / np.maximum(signatures, 1e-30).astype(np.float32)
    width = max(1, _BLOCK // words)
    starts = range(0, cases, width)
    blocks = [np.ascontiguousarray(inverse[start : start + width].T) for start in starts]
    factors = np.full(words, -2, np.float32)
    for batch in np.array_split(queries, -(-len(queries) // 64)):
        rough = np.empty((len(batch), cases), np.float32)
        for start, block in zip(starts, blocks, strict=True):
            terms = np.empty_like(block)
            for row, query in enumerate(batch):
                np.add(block, inverse[query, :, None], out=terms)
                np.divide(1, terms, out=terms)
                np.matmul(factors, terms, out=rough[row, start : start + width])
        yield from rough + halves + halves[batch, None]


def _rounding_bound(signatures: Floats) -> float:
    """Return the most by which rounding can shift two screened distances relative to each other."""
    mass = float(signatures.sum(axis=1).max())
    return 2 * (signatures.shape[1] + 16) * float(np.finfo(np.float32).eps) * mass


def _nearest(
    query: int, signatures: Floats, rough: Floats, allowed: Flags, count: int, slack: float
) -> tuple[Integers, Floats]:
    """Rank in double precision every case that screening cannot rule out."""
    count = min(count, int(np.count_nonzero(allowed)))
    if not count:
        return np.empty(0, int), np.empty(0)
    rough = np.where(allowed, rough, np.inf)
    shortlist = np.flatnonzero(rough <= np.partition(rough, count - 1)[count - 1] + slack)
    distances = chi2(signatures[query], signatures[shortlist])
    order = np.argsort(distances, kind="stable")[:count]
    return shortlist[order], distances[order]
