"""What pages say about a disk radius that was chosen from the cases."""

from typing import Any

from django import template

from cases.models import Collection, RadiusChoice
from cases.parameters import Parameters, has_dinov2
from retrieval.radius.outcome import LEAST_PATIENTS, RadiusSearch
from retrieval.radius.verdict import dinov2_fails_too, live_sift_method, optimism_note

register = template.Library()


@register.inclusion_tag("retrieval/_radius_note.html")
def radius_note(collection: Collection, warning_only: bool = False) -> dict[str, Any]:
    """Qualify the live index's accuracy: it is a little optimistic, or no better than chance."""
    method = live_sift_method(collection) if collection.radius_search else None
    if not method:
        return {"dinov2_fails_too": dinov2_fails_too(collection)}
    return {
        **_findings(collection, method),
        "optimism": optimism_note(collection),
        "warning_only": warning_only,
        "has_dinov2": has_dinov2,
    }


@register.inclusion_tag("retrieval/_radius.html")
def radius_card(collection: Collection) -> dict[str, Any]:
    """Show the radii that were tried, and offer to try again."""
    if collection.method.descriptor != "sift" or not (method := live_sift_method(collection)):
        return {}
    return {
        **_findings(collection, method),
        "is_fixed": collection.radius_choice == RadiusChoice.FIXED,
        "least_patients": LEAST_PATIENTS,
    }


def _findings(collection: Collection, method: Parameters) -> dict[str, Any]:
    """Return what the last search says of the radius in use: nothing, if it did not try that."""
    context = {"collection": collection, "method": method}
    search = RadiusSearch.of(collection)
    if not search or method.radius not in (search.radius, *(each[0] for each in search.tried)):
        return context
    return {
        **context,
        "search": search,
        "is_kept": method.radius == search.radius,
        "is_outgrown": search.is_outgrown(collection),
    }
