"""The learner model: a Bayesian Rasch estimate that drifts as the trainee learns.

    logit P(correct) = ability + the offset of the case's class − the case's logit

Each term is an independent Gaussian, updated after every answer by assumed-density filtering. The
offsets are contrasts that sum to zero: what one class gains, the others lose in equal parts.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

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
    """Return the share of these cases that a trainee of this ability would get right."""
    return float(np.mean(expit(ability - logits)))


def accuracy_range(ability: float, sd: float, logits: Floats) -> Estimate:
    """Return the expected accuracy at the estimate and at the ends of its 95% interval."""
    return Estimate(*(expected_accuracy(ability + z * sd, logits) for z in (0, -1.96, 1.96)))


class Offset(NamedTuple):
    """How much stronger a trainee is on one class than on the average class, in logits."""

    mean: float = 0.0
    sd: float = _OFFSET_SD


@dataclass(frozen=True, slots=True)
class Skill:
    """The estimate of a trainee's skill, in logits. The default is a newcomer."""

    ability: float = 0.0
    ability_sd: float = _ABILITY_SD
    offsets: Mapping[int, Offset] = field(default_factory=dict)  # by label id
    evidence: float = 0.0  # answers, each counted by its weight

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Read what `to_dict` wrote. A newcomer has stored nothing."""
        if not stored:
            return cls()
        offsets = {int(label): Offset(*offset) for label, offset in stored["offsets"].items()}
        return cls(stored["ability"], stored["ability_sd"], offsets, stored["evidence"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "ability": self.ability,
            "ability_sd": self.ability_sd,
            "offsets": {str(label): [each.mean, each.sd] for label, each in self.offsets.items()},
            "evidence": self.evidence,
        }

    def offset(self, label: int | None) -> Offset:
        """Return the offset of a class, or with None that of the average class."""
        if label is not None:
            return self.offsets.get(label, Offset())
        doubts = [each.sd for each in self.offsets.values()]
        return Offset(0.0, sum(doubts) / len(doubts)) if doubts else Offset()


class CaseEstimate(NamedTuple):
    """The estimate of a case's difficulty, in logits, and the id of its class."""

    logit: float
    logit_sd: float
    label: int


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
    classes: Collection[int]  # the ids of all that could be chosen
    correct: bool
    weight: float = 1.0  # how much it counts, from 0 to 1
    time: float = 0.0  # Unix seconds


def chance(skill: Skill, challenge: CaseEstimate) -> float:
    """Return the probability of a correct answer, allowing for every uncertainty."""
    offset = skill.offset(challenge.label)
    margin = skill.ability + offset.mean - challenge.logit
    return float(expit(_attenuation(skill, offset, challenge.logit_sd) * margin))


def target_logit(skill: Skill, logit_sd: float, label: int | None = None) -> float:
    """Return the difficulty at which `chance` is TARGET_SUCCESS. More doubt makes it easier."""
    offset = skill.offset(label)
    return skill.ability + offset.mean - TARGET_MARGIN / _attenuation(skill, offset, logit_sd)


def advance(state: LearnerState, event: AnswerEvent) -> tuple[LearnerState, CaseEstimate]:
    """Update the beliefs about the trainee and the case by one answer, live or replayed."""
    challenge, classes, correct, weight, time = event
    skill = state.skill_at(time)
    if not weight:
        return LearnerState(skill, time), challenge
    own = skill.offset(challenge.label)
    expected, attenuation = chance(skill, challenge), _attenuation(skill, own, challenge.logit_sd)
    surprise = weight * attenuation * (correct - expected)
    information = weight * attenuation**2 * expected * (1 - expected)

    def narrowed(sd: float, drift: float = 0.0) -> float:
        return math.sqrt(sd**2 - sd**4 * information + weight * drift)

    def moved(label: int) -> Offset:
        # Terms that sum to zero, and are otherwise alike, have this correlation with each other.
        correlation = 1 if label == challenge.label else -1 / max(len(classes) - 1, 1)
        mean, sd = skill.offset(label)
        covariance = correlation * sd * own.sd
        variance = sd**2 - covariance**2 * information + weight * _OFFSET_DRIFT
        return Offset(mean + covariance * surprise, math.sqrt(variance))

    gain = skill.ability_sd**2 * surprise + weight * _LEARNING / (skill.evidence + _LEARNING_DELAY)
    updated = Skill(
        # A miss teaches too, but only a later success may show it.
        ability=skill.ability + (gain if correct else min(gain, 0.0)),
        ability_sd=narrowed(skill.ability_sd, _ABILITY_DRIFT),
        offsets={label: moved(label) for label in classes},
        evidence=skill.evidence + weight,
    )
    return LearnerState(updated, time), challenge._replace(
        logit=challenge.logit - challenge.logit_sd**2 * surprise,
        logit_sd=narrowed(challenge.logit_sd),
    )


def _attenuation(skill: Skill, offset: Offset, logit_sd: float) -> float:
    """Return MacKay's factor by which averaging over a Gaussian flattens a logistic curve."""
    variance = skill.ability_sd**2 + offset.sd**2 + logit_sd**2
    return 1 / math.sqrt(1 + math.pi * variance / 8)
