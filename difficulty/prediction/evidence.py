"""Working difficulty: the prediction, moved by physicians' ratings and trainees' first answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from common.arrays import Floats, Integers
from difficulty.prediction.rasch import TRAINEES, Observations, fit_rasch
from difficulty.prediction.readings import ANONYMOUS, Readings

# A prediction of 0 or 1 is no certainty: the prior is centred no nearer to either than this.
PREDICTION_FLOOR = 0.04
# A prediction that no rating has scaled may spread too widely or too little. Once trainees have
# given this many answers they set its scale, also for the cases that no quiz has tried.
FEWEST_ANSWERS_TO_RESCALE = 200
_SCALE_SD = 0.3
_NONE = np.zeros(0, int)
NO_READINGS = Readings(_NONE, _NONE, _NONE, _NONE.reshape(0, 2))


class FirstAnswer(NamedTuple):
    """A trainee's first answer to a case, by their ids. Lists of these are in time order."""

    learner: int
    case: int
    correct: bool
    weight: float = 1.0  # less if they had been shown the diagnosis
    level: int = 0  # the quiz's chosen level less the middle one, if it had one


@dataclass(frozen=True)
class WorkingDifficulty:
    difficulty: Floats  # (cases,), 0–1; the prediction itself while no answer bears on the case
    logit: Floats  # (cases,)
    logit_sd: Floats  # (cases,)
    information: Floats  # (observations,): what each adds to the precision of its case's logit


def observations(
    readings: Readings, answers: Sequence[FirstAnswer], case_ids: Sequence[int], classes: Integers
) -> Observations:
    """Stack physicians' readings, then trainees' answers to the cases with those ids."""
    position = {case: number for number, case in enumerate(case_ids)}
    # The anonymous readers of one expertise count as one person.
    reader = np.where(readings.reader == ANONYMOUS, readings.expertise, readings.reader + TRAINEES)
    physicians = np.column_stack(
        [
            *(readings.case, reader, readings.expertise),
            *(readings.readers, readings.wrong(classes), np.zeros((len(reader), 2), int)),
        ]
    )
    first_learner = int(reader.max(initial=0)) + 1
    people: dict[int, int] = {}
    earlier: Counter[int] = Counter()
    trainees, weights = [], [1.0] * len(physicians)
    for learner, case, correct, weight, level in answers:
        if case in position:
            person = people.setdefault(learner, first_learner + len(people))
            row = position[case], person, TRAINEES, 1, not correct, earlier[learner], level
            trainees.append(row)
            weights.append(weight)
        earlier[learner] += 1
    table = np.vstack([physicians, np.array(trainees, int).reshape(-1, 7)])
    case_of, person_of, group, count, wrong, practice, levels = table.T.copy()
    return Observations(
        case_of, person_of, group, count, wrong, practice, np.array(weights), levels
    )


def combine(predicted: Floats, classes: Integers, observed: Observations) -> WorkingDifficulty:
    floored = np.clip(predicted, PREDICTION_FLOOR, 1 - PREDICTION_FLOOR)
    centre = logit(floored)
    rescaled = np.count_nonzero(observed.earlier) >= FEWEST_ANSWERS_TO_RESCALE
    stretch = (centre - centre.mean()) * _SCALE_SD * rescaled
    fit = fit_rasch(centre, stretch[:, None], classes, observed)
    shift, variance = fit.explained + fit.own, 1 / (fit.prior_sd**-2 + fit.evidence)
    logits = centre + shift
    # What the floor added fades with the prior, so that a first answer causes no jump.
    moved = np.clip(expit(logits) + (predicted - floored) * variance / fit.prior_sd**2, 0, 1)
    difficulty = np.where(shift == 0, predicted, moved)
    return WorkingDifficulty(difficulty, logits, np.sqrt(variance), fit.information)


def rating_value(working: WorkingDifficulty) -> Floats:
    """Return by how much one more rating should cut the variance of each 0–1 difficulty."""
    slope = expit(working.logit) * expit(-working.logit)  # also the information in one answer
    variance = working.logit_sd**2
    return np.asarray(slope**2 * (variance - 1 / (1 / variance + slope)))
