"""How one method classified a set of queries, and whether two methods differ."""

from dataclasses import dataclass

import numpy as np

from cases.parameters import Parameters
from common.arrays import Flags, Floats, Integers
from retrieval.similarity.options import Gallery, neighbour_lists
from retrieval.similarity.voting import figures, votes

LARGEST_K = 20


@dataclass(frozen=True)
class Outcome:
    positive: Flags  # (queries,) the reference diagnoses
    scores: Floats  # (queries,) from −1 to +1 at the collection's `vote_k`; NaN without a vote
    accuracy_by_k: tuple[float | None, ...] = ()  # from k = 1; empty for a method that has no k


@dataclass(frozen=True)
class McNemar:
    gained: int  # queries that the method gets right and the reference method wrong
    lost: int
    p: float


def votes_by_k(gallery: Gallery, parameters: Parameters) -> Floats:
    """Return (cases, ks) leave-one-patient-out votes with 1, 2, … neighbours."""
    largest = max(LARGEST_K, parameters.vote_k)
    lists = neighbour_lists(gallery, parameters, largest)
    return np.column_stack([votes(lists, gallery.positive, k) for k in range(1, largest + 1)])


def vote_outcome(by_k: Floats, positive: Flags, parameters: Parameters) -> Outcome:
    accuracies = tuple(figures(scores, positive, parameters.theta).accuracy for scores in by_k.T)
    return Outcome(positive, by_k[:, parameters.vote_k - 1], accuracies)


def knn_outcome(gallery: Gallery, parameters: Parameters) -> Outcome:
    return vote_outcome(votes_by_k(gallery, parameters), gallery.positive, parameters)


def averaged(by_k: Floats, groups: Integers, weights: Floats) -> Floats:
    """Return each group's weighted mean vote. Groups are numbered from 0 without gaps."""
    totals = np.zeros((groups.max() + 1, by_k.shape[1]))
    np.add.at(totals, groups, by_k * weights[:, None])
    return np.asarray(totals / np.bincount(groups, weights)[:, None]).round(12)


def mcnemar(right: Flags, reference_right: Flags) -> McNemar:
    """Run McNemar's exact, two-sided test on the queries that only one method gets right."""
    from statsmodels.stats.contingency_tables import mcnemar as paired_test

    gained, lost = int((right & ~reference_right).sum()), int((~right & reference_right).sum())
    return McNemar(gained, lost, float(paired_test([[0, gained], [lost, 0]], exact=True).pvalue))


def holm(p_values: list[float]) -> list[float]:
    """Return the p-values with Holm's correction for the number of methods tested."""
    from statsmodels.stats.multitest import multipletests

    return list(multipletests(p_values, method="holm")[1].tolist()) if p_values else []
