"""Trainees' answers as tables, header first.

With a `viewer`, a table holds only what that instructor, or that course, may see.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import User
from cases.models import Collection
from common.errors import Refusal
from courses.models import Course, Occasion, Participant, Trial
from courses.records.services import visible_answers, visible_courses
from courses.trials.guards import arms_are_concealed
from courses.trials.report.subjects import in_trial
from quiz.figures import Classes
from quiz.models.answers import CORRECT, AnswerQuerySet
from quiz.models.quizzes import HIDDEN_MODE, PRACTICE_MODES

_EXAM = "item__quiz__paper__sitting__exam"
_OCCASION = "item__quiz__paper__sitting__occasion"
_ASSIGNMENT = "item__quiz__assigned__assignment"
# Each column, with the field that it is worked out from.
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
    "course": Coalesce(f"{_EXAM}__course", f"{_ASSIGNMENT}__course"),
    "arm": Coalesce(f"{_EXAM}__trial", f"{_ASSIGNMENT}__arm__trial"),
    "policy": F("item__quiz__mode"),
    "patient": "item__case__patient__pseudonym",
    "difficulty_when_asked": "item__difficulty",
}
ANSWER_COLUMNS = tuple(_ANSWER_COLUMNS)


def answer_rows(
    collection: Collection, pseudonymise: bool = False, viewer: User | Course | None = None
) -> Iterator[Sequence[object]]:
    """Yield the answers in the order given. `diagnosis` and `correct` follow corrections."""
    yield list(ANSWER_COLUMNS)
    answers, courses = visible_answers(collection, viewer), visible_courses(collection, viewer)
    for _, row in answer_cells(answers, courses, learner_namer(collection, pseudonymise)):
        yield list(row.values())


def answer_cells(
    answers: AnswerQuerySet, courses: QuerySet[Course], learner: Callable[[str], str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each answer's id and its cells by column. Only `courses` and their arms are named."""
    course_names = dict(courses.values_list("pk", "name"))
    # The answers are read later, so a trial that begins meanwhile must count as concealed.
    revealed = {each.pk for each in Trial.objects.all() if not arms_are_concealed(each)}
    allocated = Participant.objects.allocated().filter(
        trial__in=revealed, trial__exam__course__in=courses
    )
    participants = {
        (each.trial_id, each.trainee_id): each
        for each in allocated.select_related("arm__assignment")
    }
    rows = answers.order_by("pk").values_list(
        "pk", "item__quiz__trainee", *_ANSWER_COLUMNS.values()
    )
    for pk, trainee, *values in rows.iterator():
        row = dict(zip(_ANSWER_COLUMNS, values, strict=True))
        participant = participants.get((row["arm"], trainee))
        arm = participant.arm if participant and in_trial(participant, row["answered_at"]) else None
        practice = row["policy"] if row["mode"] in PRACTICE_MODES else None
        difficulty = row["difficulty_when_asked"]
        if practice and row["arm"] and row["arm"] not in revealed:
            row["mode"], practice, difficulty = HIDDEN_MODE, None, None
        row.update(
            learner=learner(row["learner"]),
            correct=int(row["correct"]),
            seconds=round(row["seconds"], 1),
            answered_at=timezone.localtime(row["answered_at"]).isoformat(timespec="seconds"),
            sitting=row["sitting"] and Occasion(row["sitting"]).name.lower(),
            course=course_names.get(row["course"]),
            arm=arm and arm.letter,
            policy=arm.assignment.policy if arm else practice,
            difficulty_when_asked=difficulty and round(difficulty, 4),
        )
        yield pk, row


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
    learner = learner_namer(collection, pseudonymise)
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


def learner_namer(collection: Collection, pseudonymise: bool) -> Callable[[str], str]:
    @cache
    def pseudonym(name: str) -> str:
        # Keyed, or anyone with a list of names could work the pseudonyms out.
        digest = salted_hmac("learner", f"{collection.pk}:{name}", algorithm="sha256")
        return f"learner-{digest.hexdigest()[:10]}"

    return pseudonym if pseudonymise else str
