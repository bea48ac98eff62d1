import sys

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views import defaults

from endoquiz.errors import error_response, explain, is_api
from jobs.models import Job


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    Job.objects.exists()  # a database error becomes a 503
    return HttpResponse("ok", content_type="text/plain")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_api(request.path):
        return error_response(request, 404, "No such route. Routes end in a slash.")
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Answer an error that no view handled, such as a lost database while the session is read."""
    if (error := sys.exception()) and (explained := explain(error)):
        return error_response(request, *explained)
    if is_api(request.path):
        return error_response(request, 500, "Something went wrong. The server's log has the fault.")
    return defaults.server_error(request)
