"""When an exam's scores and answers are released to a trainee.

The same cases come back at every sitting, and other exams may share its patients. So diagnoses
and per-class figures wait until no exam of the trainee's could still ask about those patients.
"""

from django.db.models import QuerySet

from accounts.models import User
from common.proportions import Proportion
from courses.exams.services import patients_of, unclosed_sharing_patients
from courses.models import Exam, Paper
from quiz.models import Answer
from quiz.models.answers import CORRECT_AS_ASKED
from quiz.visibility import is_blinded, is_confined

# With fewer cases, a score goes too far towards telling which answers were right.
MIN_CASES_FOR_EARLY_SCORE = 10


def is_released(exam: Exam, trainee: User) -> bool:
    if exam.closed_at is None or is_confined(trainee, exam.collection):
        return False
    others = unclosed_sharing_patients(exam)
    # Leaving a course does not count: one can rejoin it.
    if others.filter(course__group__user=trainee) or others.filter(
        sittings__papers__trainee=trainee
    ):
        return False
    back_in_practice = patients_of(exam).filter(reserved=False).exists()
    return not (back_in_practice and is_blinded(trainee, exam.collection))


def early_score(paper: Paper) -> Proportion | None:
    """Return the total score alone, for a finished paper whose sitting has closed.

    It is graded as the cases stood when asked: a total that moved with the correction or
    retirement of one case would tell that case's diagnosis.
    """
    if paper.sitting.is_open or paper.quiz.finished_at is None:
        return None
    answers = Answer.objects.filter(item__quiz=paper.quiz_id)
    score = Proportion.of(answers.values_list(CORRECT_AS_ASKED, flat=True))
    return score if score.total >= MIN_CASES_FOR_EARLY_SCORE else None


def reviewable_answers(paper: Paper) -> QuerySet[Answer]:
    """Return the paper's answers, less retired cases. Check `is_released` first."""
    return (
        Answer.objects.filter(item__quiz=paper.quiz_id, item__case__retired=False)
        .select_related("choice", "item__label", "item__case__label", "item__case__subtype")
        .order_by("item__position")
    )
