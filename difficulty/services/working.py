"""Setting and storing the working difficulty of a model's cases."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from cases.models import Case
from common.arrays import Flags
from difficulty.core.evidence import FirstAnswer, combine, observations, rating_value
from difficulty.core.readings import Readings
from difficulty.models import CaseDifficulty
from jobs.batches import in_batches

_WORKING_FIELDS = [
    *("difficulty", "logit", "logit_sd", "rating_value", "expert_ratings", "expert_wrong"),
    *("ratings", "ratings_wrong", "ratings_share", "answers", "answers_wrong", "answers_share"),
]


def weigh_evidence(
    rows: list[CaseDifficulty], positive: Flags, readings: Readings, answers: Sequence[FirstAnswer]
) -> None:
    """Set each row's working difficulty from its prediction and from everyone's answers."""
    seen = observations(readings, answers, [row.case_id for row in rows], positive)
    working = combine(np.array([row.predicted for row in rows]), positive, seen)
    columns = {
        "difficulty": working.difficulty,
        "logit": working.logit,
        "logit_sd": working.logit_sd,
        "rating_value": rating_value(working),
    }
    for source, chosen in (("ratings", ~seen.by_trainees), ("answers", seen.by_trainees)):
        count, wrong, information = (
            np.bincount(seen.case[chosen], values[chosen], len(rows))
            for values in (seen.answers, seen.wrong, working.information)
        )
        columns[source], columns[f"{source}_wrong"] = count.astype(int), wrong.astype(int)
        columns[f"{source}_share"] = information * working.logit_sd**2
    experts = readings.panel("expert").tally(positive)
    for name, values in {
        **columns,
        "expert_ratings": experts.readers,
        "expert_wrong": experts.wrong,
    }.items():
        for row, value in zip(rows, values.tolist(), strict=True):
            setattr(row, name, value)


def store(rows: list[CaseDifficulty]) -> None:
    """Insert or update, a few at a time so that no trainee's answer waits for the database."""
    for some in in_batches(rows):
        batch = {row.case_id: row for row in some}
        with transaction.atomic():
            # A case may have been erased during the computation.
            remaining = Case.objects.filter(pk__in=batch).values_list("pk", flat=True)
            CaseDifficulty.objects.bulk_create(
                [batch[case] for case in remaining],
                update_conflicts=True,
                unique_fields=["model", "case"],
                update_fields=_WORKING_FIELDS,
            )
