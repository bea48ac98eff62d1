from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.middleware.common import CommonMiddleware
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from endoquiz.errors import explain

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
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if explained := explain(error):
            status, message = explained
            return render(request, "refusal.html", {"message": message}, status=status)
        return None
