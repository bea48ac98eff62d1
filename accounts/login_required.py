"""Requiring a sign-in, and bringing a person whose sign-in lapsed back to where they were."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import middleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, resolve_url
from django.urls import is_valid_path, reverse
from django.utils.http import url_has_allowed_host_and_scheme

SIGNED_OUT = "You had been signed out, so what you sent was not saved. Sign in and send it again."
SIGNED_IN_AGAIN = "What you sent while you were signed out was not saved. Please send it again."
# Not in the session: a form on another site would start one, and so end the person's own.
_UNSAVED_COOKIE = "unsaved"
_UNSAVED_SECONDS = 3600
_BACK_COOKIE = "back_from_sign_in"


class LoginRequired(middleware.LoginRequiredMiddleware):
    """Require a sign-in. Django's own returns to the refused address, even a POST-only one."""

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if request.headers.get("HX-Request"):
            # htmx would follow a redirect, and draw the sign-in page inside its target.
            return JsonResponse({"detail": "You have been signed out."}, status=401)
        if request.method in ("GET", "HEAD"):
            return super().handle_no_permission(request, view_func)
        if request.path == reverse("accounts:sign_out"):
            return redirect_to_login("/")
        messages.warning(request, SIGNED_OUT)
        response = redirect_to_login(_referring_page(request) or request.path)
        _set_flag(response, _UNSAVED_COOKIE, _UNSAVED_SECONDS)
        return response

    def process_request(self, request: HttpRequest) -> None:
        # Said a second time, as a password manager can hurry someone past the sign-in page.
        if request.COOKIES.get(_UNSAVED_COOKIE) and _is_back_from_sign_in(request):
            messages.warning(request, SIGNED_IN_AGAIN)

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if not _is_back_from_sign_in(request):
            return response
        if response.status_code == 405:
            # The page that they were on was itself the reply to a form.
            response = redirect(_parent_page(request.path))
        for name in request.COOKIES.keys() & {_UNSAVED_COOKIE, _BACK_COOKIE}:
            response.delete_cookie(name, samesite="Lax")
        return response


def mark_back_from_sign_in(response: HttpResponseBase) -> None:
    """Mark a redirect that ends a sign-in at another site, where the referrer cannot tell."""
    _set_flag(response, _BACK_COOKIE, 60)


def _set_flag(response: HttpResponseBase, name: str, seconds: int) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, "1", seconds, secure=secure, httponly=True, samesite="Lax")


def _referring_page(request: HttpRequest) -> str:
    """Return the path and query of the page that made the request, if it is one of ours."""
    referrer = request.headers.get("Referer", "")
    hosts = {request.get_host(), urlsplit(settings.PUBLIC_URL).netloc}
    if not url_has_allowed_host_and_scheme(referrer, hosts):
        return ""
    return urlsplit(referrer)._replace(scheme="", netloc="").geturl()


def _is_back_from_sign_in(request: HttpRequest) -> bool:
    referrer = request.headers.get("Referer", "").partition("?")[0]
    came = referrer.endswith(resolve_url(settings.LOGIN_URL)) or request.COOKIES.get(_BACK_COOKIE)
    return request.method == "GET" and bool(came) and request.user.is_authenticated


def _parent_page(path: str) -> str:
    parents = (f"{parent}/" for parent in PurePosixPath(path).parents)
    return next(filter(is_valid_path, parents), "/")
