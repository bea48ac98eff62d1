"""A trainee's trials, on pages that belong to other features."""

from typing import Any

from django import template

from courses.trials.design import Design
from courses.trials.participation import invitations_of
from courses.trials.statuses import standing_of

register = template.Library()


@register.inclusion_tag("courses/trials/_open.html", takes_context=True)
def open_trials(context: template.RequestContext) -> dict[str, Any]:
    """Show the invitations that await a reply, and what those who consented are waiting for."""
    people = invitations_of(context["user"]).filter(
        trial__ended_at=None, arm=None, declined_at=None, withdrawn_at=None
    )
    rows = [each for each in map(standing_of, people) if each.can_join]
    return {"rows": [(each, Design.of(each.person.trial).consent_version) for each in rows]}


@register.inclusion_tag("courses/trials/_own.html", takes_context=True)
def own_trials(context: template.RequestContext) -> dict[str, Any]:
    return {"standings": [standing_of(each) for each in invitations_of(context["user"])]}
