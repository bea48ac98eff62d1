"""The predictor behind the levels: more attributes than the paper's, chosen by AIC.

Attributes come from pictures and reference diagnoses alone. Ratings enter only through
`fit_predictor`, which makes every choice, so hiding a fold's ratings hides them from all of it.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import softmax

from common.arrays import Floats
from difficulty.prediction.attributes import distance_margin, fisher_spread, vote_error
from difficulty.prediction.binomial import BinomialFits, fit_binomial, standardise
from difficulty.prediction.classifier import held_out_doubts
from difficulty.prediction.inputs import ErrorCounts, IndexedCases
from difficulty.prediction.regression import Estimator, can_calibrate

VOTE_KS = (5, 10, 20)
POSITIVE_WEIGHTS = (1.0, 0.4, 6.0)
MARGIN_KS = (3, 10)
PENALTIES = (0.3, 1.0, 3.0, 10.0)


@dataclass(frozen=True)
class Attribute:
    """One attribute, computed under each of the settings that a fit may choose from.

    The class is the exception: its rows, one for each class, all enter a model together.
    """

    name: str
    settings: list[dict[str, float]]
    values: Floats  # (settings, cases), standardised


@dataclass(frozen=True)
class Attributes:
    alpha: Floats  # as the paper has it, with the collection's k and weight
    beta: Floats | None  # None without positive and negative classes
    classes: Attribute
    candidates: list[Attribute]


@dataclass(frozen=True)
class Term:
    name: str
    setting: dict[str, float]
    coefficient: float  # log odds of error for one standard deviation, averaged over the models
    support: float  # the summed Akaike weight of the models that hold the attribute


@dataclass(frozen=True)
class PredictorFit:
    estimator: Estimator
    terms: list[Term]
    predicted: Floats  # (cases,), rated or not


def compute_attributes(indexed: IndexedCases, alpha_k: int, positive_weight: float) -> Attributes:
    split = indexed.diagnoses.has_split
    own, weights = (positive_weight, POSITIVE_WEIGHTS) if split else (1.0, (1.0,))
    votes = list(dict.fromkeys([(alpha_k, own), *product(VOTE_KS, weights)]))
    alphas = np.array([vote_error(indexed, k, weight) for k, weight in votes])
    beta = fisher_spread(indexed) if split else None
    margins = np.array([distance_margin(indexed, k) for k in MARGIN_KS])
    doubts = held_out_doubts(indexed, PENALTIES)
    candidates = [
        Attribute("alpha", [{"k": k, "weight": w} for k, w in votes], standardise(alphas)),
        *([] if beta is None else [Attribute("beta", [{}], standardise(beta[None]))]),
        Attribute("margin", [{"k": k} for k in MARGIN_KS], standardise(margins)),
        Attribute("classifier", [{"penalty": value} for value in PENALTIES], standardise(doubts)),
    ]
    return Attributes(alphas[0], beta, _class_attribute(indexed), candidates)


def fit_predictor(attributes: Attributes, counts: ErrorCounts) -> PredictorFit:
    """Choose each attribute's setting, then average every subset of attributes by Akaike weight.

    With a few dozen cases the single best subset changes from fold to fold; the average is steady.
    """
    if not can_calibrate(counts):
        return PredictorFit(Estimator.UNCALIBRATED, [], attributes.alpha / 2)
    classes, candidates = attributes.classes, attributes.candidates
    rows = [(classes, row) for row in range(len(classes.settings))]
    rows += [(attribute, _best_setting(attribute, classes, counts)) for attribute in candidates]
    columns = [np.ones(len(counts.readers)), *(attribute.values[row] for attribute, row in rows)]
    # The empty subset is left out: it would give every case the same level.
    used = np.array(list(product((0, 1), repeat=1 + len(candidates)))[1:])
    subsets = np.c_[np.ones(len(used)), used[:, [0] * len(classes.settings)], used[:, 1:]]
    designs = subsets[:, :, None] * np.array(columns)
    fits = _fit(designs, counts)
    # One of the classes' columns follows from the others, so it is no free parameter.
    parameters = subsets.sum(axis=1) - used[:, 0] * (len(classes.settings) > 1)
    # Readers of one case err together, which the quasi-likelihood AIC allows for.
    criterion = fits.deviance / max(fits.dispersion[-1], 1) + 2 * parameters
    weights = softmax(-criterion / 2)
    coefficients = (weights @ fits.coefficients)[1:].tolist()
    support = (weights @ subsets)[1:].tolist()
    terms = [
        Term(attribute.name, attribute.settings[row], coefficients[i], support[i])
        for i, (attribute, row) in enumerate(rows)
    ]
    return PredictorFit(Estimator.AVERAGED, terms, (weights @ fits.predict(designs)).clip(0, 1))


def _class_attribute(indexed: IndexedCases) -> Attribute:
    """Return the paper's ±1 where that tells the class, or else each class against the rest."""
    if indexed.diagnoses.is_binary:
        return Attribute("class", [{}], standardise(np.where(indexed.positive, 1.0, -1.0)[None]))
    present = np.unique(indexed.classes)
    indicators = (indexed.classes == present[:, None]).astype(float)
    return Attribute("class", [{"class": n} for n in present.tolist()], standardise(indicators))


def _best_setting(attribute: Attribute, classes: Attribute, counts: ErrorCounts) -> int:
    """Return the setting that explains most of the readers' errors beyond what the class does."""
    if len(attribute.settings) == 1:
        return 0
    designs = np.array([[np.ones(len(row)), *classes.values, row] for row in attribute.values])
    return int(_fit(designs, counts).deviance.argmin())


def _fit(designs: Floats, counts: ErrorCounts) -> BinomialFits:
    rated = counts.rated
    return fit_binomial(designs.compress(rated, axis=2), counts.readers[rated], counts.wrong[rated])
