"""A trainee's assignments, on pages that belong to other features."""

from datetime import timedelta
from typing import Any

from django import template
from django.utils import timezone

from accounts.models import User
from courses.assignments.completion import Completion, own_completions
from courses.assignments.recipients import assignments_of
from quiz.models import Lesson, Quiz

register = template.Library()

_FINISHED_SHOWN_FOR = timedelta(days=1)


@register.inclusion_tag("courses/assignments/_open.html", takes_context=True)
def open_assignments(context: template.RequestContext) -> dict[str, Any]:
    """Show what is still to do, the earliest due first, and then what has just been finished."""
    since, works = timezone.now() - _FINISHED_SHOWN_FOR, own_completions(context["user"])
    works = [each for each in works if not (each.assignment.is_arm and each.why_paused)]
    just_finished = [each for each in works if each.finished_at and each.finished_at > since]
    return {"works": [each for each in works if not each.finished_at] + just_finished}


@register.simple_tag
def work_for_quiz(user: User, quiz: Quiz) -> Completion | None:
    """Return the user's work on the assignment that a quiz counted towards, if any."""
    return next(iter(own_completions(user, assignments_of(user).filter(quizzes__quiz=quiz))), None)


@register.simple_tag
def work_after_lesson(user: User, lesson: Lesson) -> Completion | None:
    """Return the user's work on the first unfinished assignment whose cases follow a lesson."""
    works = own_completions(user, assignments_of(user).filter(lesson=lesson))
    return next((each for each in works if not (each.finished_at or each.needs_lesson)), None)


@register.inclusion_tag("courses/assignments/_own.html", takes_context=True)
def own_assignments(context: template.RequestContext) -> dict[str, Any]:
    return {"works": own_completions(context["user"])[::-1]}


@register.filter
def duration(seconds: float) -> str:
    """Format a length of time like 45 s, 12 min or 2 h 05 min."""
    if round(seconds) < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"
