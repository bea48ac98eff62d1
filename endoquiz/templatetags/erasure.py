from typing import Any

from django import template

from cases.models import Collection
from endoquiz.erasure.services import others_have_answered

register = template.Library()


@register.inclusion_tag("endoquiz/_collection_deletion.html", takes_context=True)
def collection_deletion(context: template.RequestContext, collection: Collection) -> dict[str, Any]:
    """Offer to delete the collection, or say why this user cannot."""
    user = context["user"]
    return {
        "user": user,
        "collection": collection,
        "answered": others_have_answered(collection, user),
    }
