"""Look up the courses, assignments, exams, papers and trials that a user teaches or takes."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import User
from courses.assignments.recipients import assignments_of
from courses.models import Assignment, Course, Exam, Paper, Participant, Trial
from courses.trials.participation import invitations_of

_EXAMS = Exam.objects.select_related("course", "collection")


def _taught(user: User) -> QuerySet[Course]:
    if not user.teaches:
        raise PermissionDenied
    return Course.objects.taught_by(user)


def taught_course(user: User, course_id: int) -> Course:
    """Return a course that the user teaches: 403 for a trainee, 404 for another instructor."""
    return get_object_or_404(_taught(user), pk=course_id)


def led_course(user: User, course_id: int) -> Course:
    course = taught_course(user, course_id)
    if not course.is_led_by(user):
        raise PermissionDenied(f"Only its lead, {course.owner}, or an admin can do that.")
    return course


def taught_exam(user: User, exam_id: int) -> Exam:
    return get_object_or_404(_EXAMS, pk=exam_id, course__in=_taught(user))


def enrolled_exam(user: User, exam_id: int) -> Exam:
    return get_object_or_404(_EXAMS, pk=exam_id, course__in=Course.objects.taken_by(user))


def taught_assignment(user: User, assignment_id: int) -> Assignment:
    """Return an assignment that is no trial's arm: its table would show the allocation."""
    assignments = Assignment.objects.filter(arm=None).select_related(
        "course", "collection", "lesson"
    )
    return get_object_or_404(assignments, pk=assignment_id, course__in=_taught(user))


def own_assignment(user: User, assignment_id: int) -> Assignment:
    return get_object_or_404(assignments_of(user), pk=assignment_id)


def taught_trial(user: User, trial_id: int) -> Trial:
    trials = Trial.objects.select_related("exam__course", "exam__collection")
    return get_object_or_404(trials, pk=trial_id, exam__course__in=_taught(user))


def own_invitation(user: User, trial_id: int) -> Participant:
    return get_object_or_404(invitations_of(user), trial=trial_id)


def own_papers(user: User) -> QuerySet[Paper]:
    """Return the user's papers, which stay theirs to read after they leave a course."""
    return Paper.objects.filter(trainee=user).select_related(
        "quiz", "sitting__exam__collection", "sitting__exam__course"
    )
