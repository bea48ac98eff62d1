"""What a trial forbids of its exam and its assignments. Call these under the exam's lock."""

from accounts.models import User
from common.errors import Conflict
from common.text import quoted
from courses.models import Assignment, Exam, Occasion, Paper, Participant, Trial
from quiz.confinement import end_practice

DESIGN_LOCKED = "People have been allocated, so the design can no longer be changed."
TRAINING_OVER = "The trial's training is over, so its cases are no longer asked."


def unended_trial(exam: Exam) -> Trial | None:
    return Trial.objects.filter(exam=exam, ended_at=None).first()


def training_is_over(trial: Trial) -> bool:
    """Return whether the trial has ended or After has been opened. Nobody is allocated then."""
    measured = trial.exam.sittings.filter(occasion__gte=Occasion.AFTER)
    return trial.ended_at is not None or measured.exists()


def arms_are_concealed(trial: Trial) -> bool:
    """Return whether anyone could yet be allocated, so that arms would hint at the next one's.

    Opening After is not enough: that can be undone until somebody begins it.
    """
    begun = Paper.objects.filter(sitting__exam=trial.exam_id, sitting__occasion__gte=Occasion.AFTER)
    return trial.ended_at is None and not begun.exists()


def check_can_set_standards(exam: Exam) -> None:
    if (trial := unended_trial(exam)) and trial.locked_at:
        raise Conflict(f"This exam is locked until the trial {quoted(trial.name)} ends.")


def check_can_open(exam: Exam, occasion: Occasion) -> None:
    if occasion == Occasion.BEFORE or not (trial := unended_trial(exam)):
        return
    if not trial.locked_at:
        raise Conflict(
            f"Nobody has been allocated in the trial {quoted(trial.name)}, and nobody could be "
            f"once “{occasion.label}” is open. Allocate its participants first, or delete it."
        )
    if occasion == Occasion.LATER and not training_is_over(trial):
        raise Conflict(f"The trial {quoted(trial.name)} is judged by “After”. Hold that first.")


def sitting_opened(exam: Exam, occasion: Occasion) -> None:
    """End the arms' open quizzes: training lies between Before and After."""
    if occasion > Occasion.BEFORE and (trial := unended_trial(exam)) and trial.frozen_bank:
        end_practice(trial.frozen_bank)


def check_can_close(exam: Exam) -> None:
    if trial := unended_trial(exam):
        remedy = "End" if trial.locked_at else "Delete"
        raise Conflict(
            f"The trial {quoted(trial.name)} uses this exam, and closing it would show the "
            f"answers. {remedy} the trial first."
        )


def check_can_delete(exam: Exam) -> None:
    if trial := Trial.objects.filter(exam=exam).first():
        remedy = "Both stay on record." if trial.locked_at else "Delete the trial first."
        raise Conflict(f"The trial {quoted(trial.name)} uses this exam. {remedy}")


def check_can_change(assignment: Assignment) -> None:
    if trial := Trial.objects.filter(arms__assignment=assignment).first():
        raise Conflict(
            f"This is an arm of the trial {quoted(trial.name)}, and cannot change alone."
        )


def check_can_train(trial: Trial, assignment: Assignment, trainee: User) -> None:
    own = Participant.objects.taking_part().filter(trainee=trainee, arm__assignment=assignment)
    if not own.exists():
        raise Conflict(f"You are not taking part in {quoted(trial.name)} with this assignment.")
    if training_is_over(trial):
        raise Conflict(TRAINING_OVER)
