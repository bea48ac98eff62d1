"""The learner model: a Bayesian Rasch estimate that drifts as the trainee learns.

    logit P(correct) = ability + side · offset − the case's logit

`side` is +1 for a case of the positive class and −1 for the other. Each term is an independent
Gaussian, updated after every answer by assumed-density filtering.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from common.arrays import Floats
from common.proportions import Estimate

TARGET_SUCCESS = 0.75
TARGET_MARGIN = math.log(TARGET_SUCCESS / (1 - TARGET_SUCCESS))

_ABILITY_SD, _OFFSET_SD = 0.8, 0.35
# Variance gained with each answer, so that old answers fade and learning is noticed.
_ABILITY_DRIFT, _OFFSET_DRIFT = 0.06**2, 0.02**2
_DAILY_DRIFT = 0.05**2
# The n-th answer is expected to teach _LEARNING / (n + _LEARNING_DELAY) logits.
_LEARNING, _LEARNING_DELAY = 0.1, 10


def expected_accuracy(ability: float, logits: Floats) -> float:
    """The share of these cases that a trainee of this ability would get right."""
    return float(np.mean(expit(ability - logits)))


def accuracy_range(ability: float, sd: float, logits: Floats) -> Estimate:
    """The expected accuracy at the estimate and at the ends of its 95% interval."""
    return Estimate(*(expected_accuracy(ability + z * sd, logits) for z in (0, -1.96, 1.96)))


@dataclass(frozen=True, slots=True)
class Skill:
    """What is believed about a trainee, in logits. The default is a newcomer."""

    ability: float = 0.0
    ability_sd: float = _ABILITY_SD
    offset: float = 0.0  # above zero, the positive class is the stronger one
    offset_sd: float = _OFFSET_SD
    evidence: float = 0.0  # answers, each counted by its weight


class Challenge(NamedTuple):
    """What is believed about a case."""

    logit: float
    logit_sd: float
    side: int


def side_of(positive: bool) -> int:
    return 1 if positive else -1


def chance(skill: Skill, challenge: Challenge) -> float:
    """The probability of a correct answer, allowing for every uncertainty."""
    margin = skill.ability + challenge.side * skill.offset - challenge.logit
    return float(expit(_attenuation(skill, challenge.logit_sd) * margin))


def target_logit(skill: Skill, logit_sd: float, side: int = 0) -> float:
    """The difficulty at which `chance` is TARGET_SUCCESS. The more doubt, the easier it is."""
    return skill.ability + side * skill.offset - TARGET_MARGIN / _attenuation(skill, logit_sd)


def observe(
    skill: Skill, challenge: Challenge, correct: bool, weight: float = 1.0
) -> tuple[Skill, Challenge]:
    """Both beliefs after an answer that counts for `weight`, from 0 to 1."""
    if not weight:
        return skill, challenge
    expected, attenuation = chance(skill, challenge), _attenuation(skill, challenge.logit_sd)
    surprise = weight * attenuation * (correct - expected)
    information = weight * attenuation**2 * expected * (1 - expected)

    def narrowed(sd: float, drift: float = 0.0) -> float:
        return math.sqrt(sd**2 - sd**4 * information + weight * drift)

    gain = skill.ability_sd**2 * surprise + weight * _LEARNING / (skill.evidence + _LEARNING_DELAY)
    return (
        Skill(
            # A miss teaches too, but only a later success may show it.
            ability=skill.ability + (gain if correct else min(gain, 0.0)),
            ability_sd=narrowed(skill.ability_sd, _ABILITY_DRIFT),
            offset=skill.offset + challenge.side * skill.offset_sd**2 * surprise,
            offset_sd=narrowed(skill.offset_sd, _OFFSET_DRIFT),
            evidence=skill.evidence + weight,
        ),
        challenge._replace(
            logit=challenge.logit - challenge.logit_sd**2 * surprise,
            logit_sd=narrowed(challenge.logit_sd),
        ),
    )


def after_break(skill: Skill, seconds: float) -> Skill:
    """Time away, spent forgetting or learning elsewhere, makes the estimate less certain."""
    widened = math.sqrt(skill.ability_sd**2 + _DAILY_DRIFT * max(seconds, 0) / 86_400)
    return replace(skill, ability_sd=min(widened, _ABILITY_SD))


def _attenuation(skill: Skill, logit_sd: float) -> float:
    """MacKay's approximation: averaging a logistic curve over a Gaussian flattens it by this."""
    variance = skill.ability_sd**2 + skill.offset_sd**2 + logit_sd**2
    return 1 / math.sqrt(1 + math.pi * variance / 8)
