"""Single sign-on's parts of other pages. Each is empty where there is nothing to offer."""

from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse

from accounts.models import User
from accounts.sso.cookies import was_used
from accounts.sso.identities import working_identities

register = template.Library()


@register.inclusion_tag("accounts/sso/_button.html", takes_context=True)
def sso_button(context: template.Context, next_page: str) -> dict[str, Any]:
    return {
        "offered": bool(settings.OIDC),
        "next": next_page,
        "is_linking": next_page == reverse("accounts:sso_confirm"),
        "was_used": was_used(context["request"]),
    }


@register.inclusion_tag("accounts/sso/_own_link.html")
def sso_own_link(user: User) -> dict[str, Any]:
    return {"offered": bool(settings.OIDC), "user": user, "identity": sso_identity(user)}


@register.inclusion_tag("accounts/sso/_instead_of_password.html")
def sso_instead_of_password(user: User) -> dict[str, Any]:
    return sso_own_link(user)


@register.inclusion_tag("accounts/sso/_persons_links.html")
def sso_persons_links(person: User) -> dict[str, Any]:
    links = person.identities.order_by("pk")
    return {"person": person, "identities": links, "working": sso_identity(person)}


@register.filter
def sso_identity(user: User) -> object:
    return working_identities(user).first() if settings.OIDC else None
