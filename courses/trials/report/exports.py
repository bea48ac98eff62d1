"""A trial's data as tables, header first. Only those who were allocated are in them."""

from collections.abc import Iterator, Sequence

from django.db.models import Q

from courses.models import Course, Occasion, Trial
from courses.records.exports import ANSWER_COLUMNS, answer_cells, learner_namer
from courses.trials.report.subjects import Subject, subjects
from quiz.models import Answer

# Not an empty cell, for which R and pandas would drop the row from a model.
_NO_STRATUM = "(none)"
_OUTCOMES = (Occasion.AFTER, Occasion.LATER)


def trial_answer_rows(trial: Trial, pseudonymise: bool = False) -> Iterator[Sequence[object]]:
    """Yield the papers and the training, with the columns of the `answers` table and four more."""
    yield [*ANSWER_COLUMNS, "level", "stratum", "number", "analysed"]
    everyone = subjects(trial)
    practice = {each.answer_id: each for person in everyone for each in person.practice}
    by_trainee = {each.participant.trainee_id: each for each in everyone}
    answers = Answer.objects.filter(
        Q(item__quiz__paper__sitting__exam=trial.exam_id)
        | Q(item__quiz__assigned__assignment__arm__trial=trial)
    )
    columns = ("pk", "item__quiz__trainee", "item__position", "item__case__retired")
    details = {pk: rest for pk, *rest in answers.values_list(*columns)}
    course = Course.objects.filter(pk=trial.exam.course_id)
    for pk, cells in answer_cells(answers, course, learner_namer(trial.collection, pseudonymise)):
        if not cells["arm"] or pk not in details:  # outside the trial, or given this instant
            continue
        trainee, number, retired = details[pk]
        if person := by_trainee.get(trainee):
            if cells["sitting"]:
                analysed = person.marks(Occasion[cells["sitting"].upper()]) is not None
            elif analysed := pk in practice:
                number = practice[pk].number
            yield [*cells.values(), *_design(person), number, int(analysed and not retired)]


def participant_rows(trial: Trial, pseudonymise: bool = False) -> Iterator[Sequence[object]]:
    """Yield a row for everyone allocated, also those with no score."""
    yield [
        *("learner", "course", "arm", "policy", "level", "stratum", "answered", "seconds"),
        *("before", "after", "later", "after_missing", "later_missing"),
    ]
    learner = learner_namer(trial.collection, pseudonymise)
    held = set(trial.exam.sittings.values_list("occasion", flat=True))

    def name(person: Subject) -> str:
        trainee = person.participant.trainee
        return learner(trainee.username) if trainee else ""

    for person in sorted(subjects(trial), key=lambda each: (each.arm.position, name(each))):
        known = person.participant.trainee_id is not None
        yield [
            *(name(person), trial.course.name, person.arm.letter, person.arm.assignment.policy),
            *_design(person),
            *((person.answered, round(person.seconds)) if known else (None, None)),
            *map(person.score, Occasion),
            *(person.absence(each) if each in held else None for each in _OUTCOMES),
        ]


def _design(person: Subject) -> tuple[int | None, str]:
    return person.arm.assignment.level, person.participant.stratum or _NO_STRATUM
