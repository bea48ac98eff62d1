"""Look up the courses, exams and papers that a user teaches or takes."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import User
from courses.models import Course, Exam, Paper

_EXAMS = Exam.objects.select_related("course", "collection")


def _taught(user: User) -> QuerySet[Course]:
    if not user.teaches:
        raise PermissionDenied
    return Course.objects.taught_by(user)


def taught_course(user: User, course_id: int) -> Course:
    """Return a course that the user teaches: 403 for a trainee, 404 for another instructor."""
    return get_object_or_404(_taught(user), pk=course_id)


def taught_exam(user: User, exam_id: int) -> Exam:
    return get_object_or_404(_EXAMS, pk=exam_id, course__in=_taught(user))


def enrolled_exam(user: User, exam_id: int) -> Exam:
    return get_object_or_404(_EXAMS, pk=exam_id, course__in=Course.objects.taken_by(user))


def own_papers(user: User) -> QuerySet[Paper]:
    """Return the user's papers, which stay theirs to read after they leave a course."""
    return Paper.objects.filter(trainee=user).select_related(
        "quiz", "sitting__exam__collection", "sitting__exam__course"
    )
