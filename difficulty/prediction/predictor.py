"""The predictor behind the levels: a classifier's doubt, moved gradually by readers' errors.

    logit P(wrong) = level + slope · doubt + class + look of the case, weighted for its class

Every coefficient has a normal prior, and the prediction is at the posterior mode. With no ratings
that is the prior's centre, where only the doubt counts. The level and the slope are shared by all
cases, so ratings move them first; each class's many weights for looks need hundreds.

All constants are the same for every collection. No fold's diagnoses or ratings reach the
coefficients that predict it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, logit

from common.arrays import Flags, Floats, Integers
from difficulty.prediction.binomial import standardise
from difficulty.prediction.classifier import (
    PENALTY,
    classifier_features,
    doubts_by_fold,
    principal_components,
)
from difficulty.prediction.inputs import ErrorCounts, IndexedCases
from difficulty.prediction.regression import validation_folds
from retrieval.similarity.diagnoses import Diagnoses

# The prior's centre: the error rate of a case of average doubt, and log odds for each unit more.
TYPICAL_ERROR, PRIOR_SLOPE = 0.2, 0.5
_LEVEL_SD, _SLOPE_SD, _CLASS_SD, _LOOK_SD = 0.6, 0.2, 0.4, 0.7
LOOKS = 32  # principal components
# Readers of one case err together, so a case never weighs more than 1 / this many lone ratings.
_READER_CORRELATION = 0.25
# A classifier that is sure of the wrong class, as for a rare one, does not make every reader wrong.
_LARGEST_DOUBT = 6.0
_LONGEST_STEP = 2.0  # in log odds
_SLOPE, _SHARED = 1, 2  # the level and the slope come first, and all classes share them


@dataclass(frozen=True)
class Term:
    name: str
    setting: dict[str, float]
    coefficient: float  # log odds of error for one standard deviation
    support: float  # the share of its prior variance that the ratings have removed


@dataclass(frozen=True)
class Predictor:
    """What the pictures and diagnoses say about each case. It holds no rating."""

    diagnoses: Diagnoses
    folds: Integers  # (cases,)
    doubts: Floats  # (folds, cases)
    looks: Floats  # (cases, components)

    @classmethod
    def of(cls, indexed: IndexedCases, seed: int) -> Self:
        folds = validation_folds(indexed.patients, np.random.default_rng(seed))
        components = principal_components(classifier_features(indexed))
        doubts = doubts_by_fold(components, indexed, folds)
        looks = components.coordinates(LOOKS)
        return cls(indexed.diagnoses, folds, doubts, looks)

    def predict(self, counts: ErrorCounts) -> Floats:
        """Return each case's chance of being misread, from a fit without its patient."""
        predicted = np.empty(len(self.folds))
        for fold, doubts in enumerate(self.doubts):
            hidden = self.folds == fold
            model = _Model(self, doubts, known=~hidden)
            predicted[hidden] = expit(model.logits(model.fit(counts)[0], hidden))
        return predicted

    def terms(self, counts: ErrorCounts) -> list[Term]:
        """Describe one fit to all the ratings. No prediction comes from it."""
        cases = np.arange(len(self.folds))
        model = _Model(self, self.doubts[self.folds, cases], known=np.ones(len(cases), bool))
        coefficients, precision = model.fit(counts)
        covariance = np.linalg.inv(precision)

        def term(name: str, setting: dict[str, float], weights: Floats, prior: float = 0) -> Term:
            support = _support(float(weights @ covariance @ weights), float(weights @ weights))
            return Term(name, setting, float(prior + weights @ coefficients), support)

        unit, classes = np.eye(len(coefficients)), self.diagnoses.classes
        offsets = _CLASS_SD * unit[model.columns[:, _SHARED]]
        groups: list[tuple[dict[str, float], Flags]]
        if self.diagnoses.is_binary:
            groups = [({}, self.diagnoses.positive)]
        else:
            groups = [({"class": n}, classes == n) for n in np.unique(classes).tolist()]
        spread = model.doubt.std()
        slope = spread * _SLOPE_SD * unit[_SLOPE]
        terms = [term("classifier", {"penalty": PENALTY}, slope, spread * PRIOR_SLOPE)]
        for setting, members in groups:
            by_class = np.bincount(classes, standardise(members * 1.0), len(offsets)) / len(cases)
            terms.append(term("class", setting, by_class @ offsets))

        # Looks have no one direction, so their term is the standard deviation of what they add.
        looks, columns = model.design[:, _SHARED + 1 :], model.columns[:, _SHARED + 1 :]
        added = (looks * coefficients[columns][classes]).sum(axis=1)
        left = sum(
            (looks[classes == n] @ covariance[np.ix_(at, at)] * looks[classes == n]).sum()
            for n, at in enumerate(columns)
        )
        support = _support(left, (looks**2).sum())
        return [*terms, Term("looks", {"components": looks.shape[1]}, float(added.std()), support)]


def _support(posterior_variance: float, prior_variance: float) -> float:
    return (
        max(float(1 - posterior_variance / prior_variance), 0.0) if prior_variance > 1e-18 else 0.0
    )


class _Model:
    """The regression of one fold, on the `known` cases.

    Coefficients are departures from the prior's centre, in units of its SD. A case's row of the
    design meets only the shared coefficients and those of its class, which `columns` lists.
    """

    def __init__(self, predictor: Predictor, doubts: Floats, known: Flags) -> None:
        self.classes, self.known = predictor.diagnoses.classes, known
        count = predictor.diagnoses.class_count
        centred = doubts - (doubts[known] if known.any() else doubts).mean()
        self.doubt = _LARGEST_DOUBT * np.tanh(centred / _LARGEST_DOUBT)
        self.prior = logit(TYPICAL_ERROR) + PRIOR_SLOPE * self.doubt
        members = known & (self.classes == np.arange(count)[:, None])
        usual_looks = members @ predictor.looks / np.maximum(members.sum(axis=1), 1)[:, None]
        looks, ones = predictor.looks - usual_looks[self.classes], np.ones(len(known))
        self.design = np.c_[
            _LEVEL_SD * ones, _SLOPE_SD * self.doubt, _CLASS_SD * ones, _LOOK_SD * looks
        ]
        width = self.design.shape[1] - _SHARED
        own = _SHARED + np.arange(count * width).reshape(count, width)
        self.columns = np.c_[np.tile(np.arange(_SHARED), (count, 1)), own]

    def logits(self, coefficients: Floats, cases: Flags) -> Floats:
        own = coefficients[self.columns][self.classes[cases]]
        return np.asarray(self.prior[cases] + (self.design[cases] * own).sum(axis=1))

    def fit(self, counts: ErrorCounts) -> tuple[Floats, Floats]:
        """Return the posterior's mode and precision, by Newton's method."""
        weights = counts.readers / (1 + (counts.readers - 1) * _READER_CORRELATION)
        rated, error = self.known & counts.rated, counts.error
        blocks = [
            (at, self.design[own], self.prior[own], weights[own], error[own])
            for number, at in enumerate(self.columns)
            if (own := rated & (self.classes == number)).any()
        ]
        coefficients = np.zeros(self.columns.max() + 1)
        if not blocks:
            return coefficients, np.eye(len(coefficients))
        for _ in range(50):
            gradient, precision = -coefficients, np.eye(len(coefficients))
            for at, design, prior, weight, observed in blocks:
                chance = expit(prior + design @ coefficients[at])
                gradient[at] += (weight * (observed - chance)) @ design
                scaled = design * np.sqrt(weight * chance * (1 - chance))[:, None]
                precision[np.ix_(at, at)] += scaled.T @ scaled
            step = cho_solve(cho_factor(precision), gradient)
            length = max(np.abs(design @ step[at]).max() for at, design, *_ in blocks)
            coefficients += step / max(1, length / _LONGEST_STEP)
            if length < 1e-2:  # the next step would be about the square of this
                break
        return coefficients, precision
