"""Each collection's practice cases as arrays, kept in the process between requests."""

import threading
from dataclasses import dataclass

import numpy as np
from django.db.models import Count, F, Max, QuerySet, Sum

from cases.models import Case
from difficulty.models import CaseDifficulty
from quiz.learning.bank import Bank


@dataclass(frozen=True)
class _Loaded:
    bank: Bank
    model: tuple[int, int]  # id and revision
    fingerprint: dict[str, float | None]


_loaded: dict[int, _Loaded] = {}
_loading = threading.Lock()
_CONFIRMABLE = (
    Case.objects.for_practice()
    .filter(difficulties__model__live=True)
    .annotate(model_id=F("difficulties__model"), revision=F("difficulties__model__revision"))
    .only("label", "kind", "frame_rate", "microns_per_pixel")
)


def current_bank(collection_id: int) -> Bank:
    """Checked against the database, since retiring or reserving a case makes no new model."""
    rows = _practice_rows(collection_id)
    fingerprint = rows.aggregate(
        model_id=Max("model"),
        revision=Max("model__revision"),
        count=Count("pk"),
        cases=Sum("case"),
        labels=Sum("case__label"),
        logits=Sum("logit"),
    )
    with _loading:
        if collection_id not in _loaded or _loaded[collection_id].fingerprint != fingerprint:
            model = (fingerprint["model_id"], fingerprint["revision"])
            _loaded[collection_id] = _Loaded(_read(rows), model, fingerprint)
        return _loaded[collection_id].bank


def recent_bank(collection_id: int) -> Bank:
    """Costs no query, and may be out of date. Confirm a case from it with `confirmed_case`."""
    loaded = _loaded.get(collection_id)
    return loaded.bank if loaded else current_bank(collection_id)


def confirmed_case(collection_id: int, case_id: int) -> Case | None:
    """The case, unless it has left practice or the recent bank's model has been replaced."""
    found = _CONFIRMABLE.filter(pk=case_id)
    model = _loaded[collection_id].model
    return next((case for case in found if (case.model_id, case.revision) == model), None)


def _practice_rows(collection_id: int) -> QuerySet[CaseDifficulty]:
    return CaseDifficulty.objects.filter(
        model__collection=collection_id,
        model__live=True,
        case__in=Case.objects.for_practice().filter(collection=collection_id),
    )


def _read(rows: QuerySet[CaseDifficulty]) -> Bank:
    columns = ("case", "case__label__positive", "difficulty", "logit", "logit_sd")
    table = np.array(rows.order_by("case_id").values_list(*columns), float).reshape(-1, 5)
    ids, positive, difficulty, logit, logit_sd = table.T.copy()
    return Bank(ids.astype(np.int64), positive.astype(bool), difficulty, logit, logit_sd)
