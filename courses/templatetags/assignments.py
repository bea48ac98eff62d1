"""A trainee's assignments, on pages that belong to other features."""

from datetime import timedelta
from typing import Any

from django import template
from django.utils import timezone

from courses.assignments.completion import own_completions
from courses.assignments.recipients import assignments_of
from quiz.models import Quiz

register = template.Library()

_FINISHED_SHOWN_FOR = timedelta(days=1)
_CARDS = "courses/assignments/_cards.html"


@register.inclusion_tag(_CARDS, takes_context=True)
def open_assignments(context: template.RequestContext) -> dict[str, Any]:
    """Show what is still to do, the earliest due first, and then what has just been finished."""
    since, works = timezone.now() - _FINISHED_SHOWN_FOR, own_completions(context["user"])
    just_finished = [each for each in works if each.finished_at and each.finished_at > since]
    return {"works": [each for each in works if not each.finished_at] + just_finished}


@register.inclusion_tag(_CARDS, takes_context=True)
def assignment_of_quiz(context: template.RequestContext, quiz: Quiz) -> dict[str, Any]:
    """Show the assignment that a quiz counted towards, if any."""
    user = context["user"]
    return {"works": own_completions(user, assignments_of(user).filter(quizzes__quiz=quiz))}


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
