from typing import Any

from django import template

from common.templatetags.figures import with_range
from courses.exams.sittings import sittings_to_sit
from courses.statistics.gain import Gain

register = template.Library()


@register.inclusion_tag("courses/exams/_open.html", takes_context=True)
def open_exams(context: template.RequestContext) -> dict[str, Any]:
    return {"sittings": sittings_to_sit(context["user"])}


@register.filter
def points(change: float | None) -> str:
    """Format a difference of two shares in signed percentage points."""
    if change is None:
        return "–"
    return f"{round(100 * change):+}".replace("-", "−").replace("+0", "0")


@register.filter
def gain_with_interval(gain: Gain | None) -> str:
    if not gain:
        return "–"
    interval = "no interval" if gain.low is None else f"{points(gain.low)} to {points(gain.high)}"
    return with_range(points(gain.value), interval)
