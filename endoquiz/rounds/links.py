"""Readers' links, as an instructor passes them on."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from ratings.models import Reading


def link_of(request: HttpRequest, reading: Reading) -> str | None:
    """Return the reader's link, at the public address even if the instructor is not using that."""
    if not reading.token:
        return None
    path = reverse("read", args=[reading.token])
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
