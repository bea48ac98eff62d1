"""Each collection's practice cases as arrays, cached in the process by `bank_version`."""

import threading
from functools import lru_cache

import numpy as np

from cases.models import Collection
from difficulty.models import CaseDifficulty
from quiz.learning.bank import Bank
from quiz.visibility import trainee_cases

_loading = threading.Lock()


def current_bank(collection_id: int, version: int | None = None) -> Bank:
    """Return the bank. A `version` that has just been read saves a query."""
    if version is None:
        collection = Collection.objects.filter(pk=collection_id)
        version = collection.values_list("bank_version", flat=True).first()
    with _loading:
        return _load(collection_id, version)


def clear_bank_cache() -> None:
    _load.cache_clear()


@lru_cache(maxsize=64)
def _load(collection_id: int, version: int | None) -> Bank:
    rows = CaseDifficulty.objects.filter(
        model__collection=collection_id,
        model__live=True,
        case__in=trainee_cases().filter(collection=collection_id),
    )
    columns = ("case", "case__label", "difficulty", "logit", "logit_sd")
    table = np.array(rows.order_by("case_id").values_list(*columns), float).reshape(-1, 5)
    ids, labels, difficulty, logit, logit_sd = table.T.copy()
    return Bank(ids.astype(np.int64), labels.astype(np.int64), difficulty, logit, logit_sd)
