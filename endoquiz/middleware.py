import logging
from collections.abc import Callable

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.middleware.common import CommonMiddleware
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from common.errors import Refusal
from endoquiz.erasure.scrubbing import erased_since
from endoquiz.errors import error_response, explain

logger = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponse]


def private_by_default(get_response: View) -> View:
    """Keep patients' pictures and trainees' results out of caches on shared computers."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Cache-Control", "private, no-store")
        return response

    return respond


class Common(CommonMiddleware):
    def should_redirect_with_slash(self, request: HttpRequest) -> bool:
        # A client follows a redirected POST with a GET, and takes its 200 for success.
        return request.method in ("GET", "HEAD") and super().should_redirect_with_slash(request)


class ErrorPages(MiddlewareMixin):
    """Answer expected failures with a message, and recover from an erasure under a request."""

    def process_request(self, request: HttpRequest) -> None:
        request.META["endoquiz.began_at"] = timezone.now()

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if explained := explain(error):
            return error_response(request, *explained)
        if isinstance(error, Http404 | PermissionDenied | SuspiciousOperation):
            return None
        # Rows and files that a view has read can vanish under it, which fails in any way at all.
        began_at = request.META.pop("endoquiz.began_at", None)
        if not (began_at and request.resolver_match and erased_since(began_at)):
            return None
        if request.method not in ("GET", "HEAD"):
            logger.warning("A request failed during an erasure: %s", type(error).__name__)
            return error_response(request, 409, "Something that this needed has just been erased.")
        view, arguments, named = request.resolver_match
        try:
            return view(request, *arguments, **named)
        except Refusal as refusal:
            return self.process_exception(request, refusal)
