"""Each collection's practice cases as arrays, cached in the process by `bank_version`.

A frozen bank keeps its difficulties and takes no new case. It still loses those that leave
practice, and follows corrected diagnoses.
"""

import threading
from functools import lru_cache

import numpy as np
from django.db.models import QuerySet

from cases.models import Collection
from difficulty.models import CaseDifficulty
from quiz.learning.bank import Bank
from quiz.models import FrozenBank, FrozenDifficulty, Quiz
from quiz.visibility import trainee_cases

_loading = threading.Lock()


def current_bank(
    collection_id: int, version: int | None = None, frozen_id: int | None = None
) -> Bank:
    """Return the bank. A `version` that has just been read saves a query."""
    if version is None:
        collection = Collection.objects.filter(pk=collection_id)
        version = collection.values_list("bank_version", flat=True).first()
    with _loading:
        return _load(collection_id, version, frozen_id)


def bank_of(quiz: Quiz) -> Bank:
    """Return the bank of a quiz that visibility.py has read."""
    return current_bank(quiz.collection_id, quiz.bank_version, quiz.frozen_bank_id)


def difficulties(
    collection_id: int, frozen_id: int | None = None
) -> QuerySet[CaseDifficulty] | QuerySet[FrozenDifficulty]:
    """Return each case's `difficulty`, `logit` and `logit_sd`: the live ones, or the frozen."""
    if frozen_id:
        return FrozenDifficulty.objects.filter(bank=frozen_id)
    return CaseDifficulty.objects.filter(model__collection=collection_id, model__live=True)


def freeze_bank(collection: Collection) -> FrozenBank:
    """Copy the live difficulties. Call it in a transaction."""
    bank = collection.frozen_banks.create()
    rows = difficulties(collection.pk).values("case_id", "difficulty", "logit", "logit_sd")
    FrozenDifficulty.objects.bulk_create(FrozenDifficulty(bank=bank, **row) for row in rows)
    return bank


def clear_bank_cache() -> None:
    _load.cache_clear()


@lru_cache(maxsize=64)
def _load(collection_id: int, version: int | None, frozen_id: int | None) -> Bank:
    rows = difficulties(collection_id, frozen_id).filter(
        case__in=trainee_cases().filter(collection=collection_id)
    )
    columns = ("case", "case__label", "difficulty", "logit", "logit_sd")
    table = np.array(rows.order_by("case_id").values_list(*columns), float).reshape(-1, 5)
    ids, labels, difficulty, logit, logit_sd = table.T.copy()
    return Bank(ids.astype(np.int64), labels.astype(np.int64), difficulty, logit, logit_sd)
