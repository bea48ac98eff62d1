"""How one method classified a set of queries, and whether two methods differ."""

from dataclasses import dataclass

import numpy as np

from cases.parameters import Parameters
from common.arrays import Flags, Floats, Integers
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.options import Gallery, neighbour_lists
from retrieval.similarity.voting import Calls, decide, figures, vote_shares

LARGEST_K = 20


@dataclass(frozen=True)
class Outcome:
    diagnoses: Diagnoses  # of the queries
    calls: Calls  # at the collection's `vote_k` and `theta`
    accuracy_by_k: tuple[float | None, ...] = ()  # from k = 1; empty for a method that has no k


@dataclass(frozen=True)
class McNemar:
    gained: int  # queries that the method gets right and the reference method wrong
    lost: int
    p: float


def votes_by_k(gallery: Gallery, diagnoses: Diagnoses, parameters: Parameters) -> Floats:
    """Return (cases, ks, classes) shares of leave-one-patient-out votes by 1, 2, … neighbours."""
    largest = max(LARGEST_K, parameters.vote_k)
    lists = neighbour_lists(gallery, parameters, largest)
    return np.stack([vote_shares(lists, diagnoses, k) for k in range(1, largest + 1)], axis=1)


def vote_outcome(by_k: Floats, diagnoses: Diagnoses, parameters: Parameters) -> Outcome:
    calls = [decide(shares, diagnoses, parameters.theta) for shares in by_k.swapaxes(0, 1)]
    accuracies = tuple(figures(each, diagnoses).accuracy for each in calls)
    return Outcome(diagnoses, calls[parameters.vote_k - 1], accuracies)


def averaged(by_k: Floats, groups: Integers, weights: Floats) -> Floats:
    """Return each group's weighted mean vote. Groups are numbered from 0 without gaps."""
    totals = np.zeros((groups.max() + 1, *by_k.shape[1:]))
    np.add.at(totals, groups, by_k * weights[:, None, None])
    return np.asarray(totals / np.bincount(groups, weights)[:, None, None])


def mcnemar(right: Flags, reference_right: Flags) -> McNemar:
    """Run McNemar's exact, two-sided test on the queries that only one method gets right."""
    from statsmodels.stats.contingency_tables import mcnemar as paired_test

    gained, lost = int((right & ~reference_right).sum()), int((~right & reference_right).sum())
    return McNemar(gained, lost, float(paired_test([[0, gained], [lost, 0]], exact=True).pvalue))


def holm(p_values: list[float]) -> list[float]:
    """Return the p-values with Holm's correction for the number of methods tested."""
    from statsmodels.stats.multitest import multipletests

    return list(multipletests(p_values, method="holm")[1].tolist()) if p_values else []
