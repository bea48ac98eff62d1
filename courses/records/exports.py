"""Trainees' answers as tables, header first.

With a `viewer`, a table holds only what that instructor, or that course, may see.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import User
from cases.models import Collection
from common.errors import Refusal
from courses.models import Course, Occasion
from courses.records.services import visible_answers
from quiz.figures import Classes
from quiz.models.answers import CORRECT

_EXAM = "item__quiz__paper__sitting__exam"
_OCCASION = "item__quiz__paper__sitting__occasion"
# Each column, with the field that it shows.
_ANSWER_COLUMNS: dict[str, Any] = {
    "learner": "item__quiz__trainee__username",
    "case": "item__case__name",
    "diagnosis": "item__case__label__name",
    "choice": "choice__name",
    "correct": CORRECT,
    "confidence": "confidence",
    "seconds": "seconds",
    "answered_at": "answered_at",
    "diagnosis_when_asked": "item__label__name",
    "subtype": "item__case__subtype__name",
    "subtype_choice": "subtype__name",
    "mode": "item__quiz__mode",
    "exam": f"{_EXAM}__name",
    "sitting": _OCCASION,
}


def answer_rows(
    collection: Collection, pseudonymise: bool = False, viewer: User | Course | None = None
) -> Iterator[Sequence[object]]:
    """Yield the answers in the order given. `diagnosis` and `correct` follow corrections."""
    yield list(_ANSWER_COLUMNS)
    learner = _learner_namer(collection, pseudonymise)
    answers = visible_answers(collection, viewer).order_by("pk")
    for values in answers.values_list(*_ANSWER_COLUMNS.values()).iterator():
        row = dict(zip(_ANSWER_COLUMNS, values, strict=True))
        row.update(
            learner=learner(row["learner"]),
            correct=int(row["correct"]),
            seconds=round(row["seconds"], 1),
            answered_at=timezone.localtime(row["answered_at"]).isoformat(timespec="seconds"),
            sitting=row["sitting"] and Occasion(row["sitting"]).name.lower(),
        )
        yield list(row.values())


def imrmc_rows(
    collection: Collection, pseudonymise: bool = False, viewer: User | Course | None = None
) -> Iterator[Sequence[object]]:
    """Yield the FDA's iMRMC data frame, with practice and each sitting as a modality.

    It allows one score for each reader, case and modality, so practice gives first answers only.
    """
    if not Classes(collection).has_split:
        raise Refusal(
            "iMRMC scores an answer as positive or not. Mark some diagnoses of "
            f"{collection}, but not all, as ones that must not be missed."
        )
    learner = _learner_namer(collection, pseudonymise)
    truths: dict[str, int] = {}
    scores: dict[tuple[str, str, str], int] = {}
    rows = (
        visible_answers(collection, viewer)
        .order_by("pk")
        .values_list(
            "item__quiz__trainee__username",
            "item__case__name",
            "item__case__label__positive",
            "choice__positive",
            _EXAM,
            _OCCASION,
        )
    )
    for name, case, positive, said_positive, exam, occasion in rows.iterator():
        # A reader called "truth" or "-1" would be taken for the reference diagnosis.
        reader = f"{name} (trainee)" if learner(name).lower() in ("truth", "-1") else learner(name)
        modality = f"exam{exam}-{Occasion(occasion).name.lower()}" if exam else "practice"
        truths[case] = int(positive)
        scores.setdefault((reader, case, modality), int(said_positive))
    yield ["readerID", "caseID", "modalityID", "score"]
    for case in sorted(truths):
        yield ["truth", case, "truth", truths[case]]
    for key, score in scores.items():
        yield [*key, score]


def _learner_namer(collection: Collection, pseudonymise: bool) -> Callable[[str], str]:
    @cache
    def pseudonym(name: str) -> str:
        # Keyed, or anyone with a list of names could work the pseudonyms out.
        digest = salted_hmac("learner", f"{collection.pk}:{name}", algorithm="sha256")
        return f"learner-{digest.hexdigest()[:10]}"

    return pseudonym if pseudonymise else str
