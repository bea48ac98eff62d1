"""Checking a stored model's prediction against trainees' answers."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from difficulty.models import DifficultyModel
from difficulty.prediction.answer_check import check_prediction
from difficulty.prediction.evidence import NO_READINGS, FirstAnswer, observations
from difficulty.prediction.trust import assess_answers


def check_against_answers(model: DifficultyModel, answers: Sequence[FirstAnswer]) -> dict[str, Any]:
    """Return the model's fields that hold the check."""
    columns = "case__name", "case", "case__label", "case__patient__pseudonym", "predicted"
    if not (rows := sorted(model.cases.values_list(*columns))):
        return {}
    _, case_ids, labels, pseudonyms, predicted = zip(*rows, strict=True)
    classes, patients = (np.unique(each, return_inverse=True)[1] for each in (labels, pseudonyms))
    observed = observations(NO_READINGS, answers, case_ids, classes)
    check, found = check_prediction(np.array(predicted), classes, patients, observed)
    by_case = zip(*(column.tolist() for column in found), strict=True)
    return {
        "answer_check": asdict(check) | {"trust": asdict(assess_answers(check))},
        "implied": [[case_ids[at], *figures] for at, *figures in by_case],
    }
