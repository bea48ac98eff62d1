from typing import Any

from django import template

from common.templatetags.figures import fixed
from courses.models import Trial
from courses.trials.report.planning import planning_context

register = template.Library()


@register.inclusion_tag("courses/trials/report/_sample_size.html", takes_context=True)
def sample_size(context: template.RequestContext, trial: Trial) -> dict[str, Any]:
    return planning_context(trial, context.request.GET)


@register.filter
def in_points(share: float | None) -> str:
    """Format a share in percentage points, to one decimal."""
    return fixed(None if share is None else 100 * share, 1)


@register.filter
def signed_points(change: float) -> str:
    """Format a difference likewise. A zero keeps its sign, which may decide a finding."""
    return f"{100 * round(change, 9) + 0:+.1f}".replace("-", "−")


@register.filter
def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else fixed(p, 3)
