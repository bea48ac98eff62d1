"""The learner model: a Bayesian Rasch estimate that drifts as the trainee learns.

    logit P(correct) = ability + side · offset − the case's logit

`side` is +1 for a case of the positive class and −1 for the other. Each term is an independent
Gaussian, updated after every answer by assumed-density filtering.
"""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple, Self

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

# Stored in Ability.skill, in the order of Skill's fields.
_SKILL_KEYS = ("ability", "ability_sd", "offset", "offset_sd", "evidence")


def expected_accuracy(ability: float, logits: Floats) -> float:
    """Return the share of these cases that a trainee of this ability would get right."""
    return float(np.mean(expit(ability - logits)))


def accuracy_range(ability: float, sd: float, logits: Floats) -> Estimate:
    """Return the expected accuracy at the estimate and at the ends of its 95% interval."""
    return Estimate(*(expected_accuracy(ability + z * sd, logits) for z in (0, -1.96, 1.96)))


@dataclass(frozen=True, slots=True)
class Skill:
    """The estimate of a trainee's skill, in logits. The default is a newcomer."""

    ability: float = 0.0
    ability_sd: float = _ABILITY_SD
    offset: float = 0.0  # above zero, the positive class is the stronger one
    offset_sd: float = _OFFSET_SD
    evidence: float = 0.0  # answers, each counted by its weight

    @classmethod
    def from_dict(cls, stored: Mapping[str, float]) -> Self:
        """Read what `to_dict` wrote. A newcomer has stored nothing."""
        return cls(*(stored[key] for key in _SKILL_KEYS)) if stored else cls()

    def to_dict(self) -> dict[str, float]:
        return dict(zip(_SKILL_KEYS, astuple(self), strict=True))


class CaseEstimate(NamedTuple):
    """The estimate of a case's difficulty, in logits, and the side of its class."""

    logit: float
    logit_sd: float
    side: int


class LearnerState(NamedTuple):
    skill: Skill = Skill()
    answered_at: float | None = None  # Unix seconds

    def skill_at(self, time: float) -> Skill:
        """Return the skill made less certain by time away, spent forgetting or learning."""
        away = 0 if self.answered_at is None else max(time - self.answered_at, 0)
        widened = math.sqrt(self.skill.ability_sd**2 + _DAILY_DRIFT * away / 86_400)
        return replace(self.skill, ability_sd=min(widened, _ABILITY_SD))


class AnswerEvent(NamedTuple):
    challenge: CaseEstimate
    correct: bool
    weight: float = 1.0  # how much it counts, from 0 to 1
    time: float = 0.0  # Unix seconds


def side_of(positive: bool) -> int:
    return 1 if positive else -1


def chance(skill: Skill, challenge: CaseEstimate) -> float:
    """Return the probability of a correct answer, allowing for every uncertainty."""
    margin = skill.ability + challenge.side * skill.offset - challenge.logit
    return float(expit(_attenuation(skill, challenge.logit_sd) * margin))


def target_logit(skill: Skill, logit_sd: float, side: int = 0) -> float:
    """Return the difficulty at which `chance` is TARGET_SUCCESS. More doubt makes it easier."""
    return skill.ability + side * skill.offset - TARGET_MARGIN / _attenuation(skill, logit_sd)


def advance(state: LearnerState, event: AnswerEvent) -> tuple[LearnerState, CaseEstimate]:
    """Update the beliefs about the trainee and the case by one answer, live or replayed."""
    challenge, correct, weight, time = event
    skill = state.skill_at(time)
    if not weight:
        return LearnerState(skill, time), challenge
    expected, attenuation = chance(skill, challenge), _attenuation(skill, challenge.logit_sd)
    surprise = weight * attenuation * (correct - expected)
    information = weight * attenuation**2 * expected * (1 - expected)

    def narrowed(sd: float, drift: float = 0.0) -> float:
        return math.sqrt(sd**2 - sd**4 * information + weight * drift)

    gain = skill.ability_sd**2 * surprise + weight * _LEARNING / (skill.evidence + _LEARNING_DELAY)
    updated = Skill(
        # A miss teaches too, but only a later success may show it.
        ability=skill.ability + (gain if correct else min(gain, 0.0)),
        ability_sd=narrowed(skill.ability_sd, _ABILITY_DRIFT),
        offset=skill.offset + challenge.side * skill.offset_sd**2 * surprise,
        offset_sd=narrowed(skill.offset_sd, _OFFSET_DRIFT),
        evidence=skill.evidence + weight,
    )
    return LearnerState(updated, time), challenge._replace(
        logit=challenge.logit - challenge.logit_sd**2 * surprise,
        logit_sd=narrowed(challenge.logit_sd),
    )


def _attenuation(skill: Skill, logit_sd: float) -> float:
    """Return MacKay's factor by which averaging over a Gaussian flattens a logistic curve."""
    variance = skill.ability_sd**2 + skill.offset_sd**2 + logit_sd**2
    return 1 / math.sqrt(1 + math.pi * variance / 8)
