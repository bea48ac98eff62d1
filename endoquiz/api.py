"""Behaviour shared by every API route."""

from collections.abc import Iterable
from typing import Any

from rest_framework.exceptions import AuthenticationFailed, ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.audit.recording import Kind, record
from endoquiz.errors import explain


class AlwaysJson(DefaultContentNegotiation):
    """Negotiation that ignores `Accept`, so that players can ask media routes for `video/*`."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        first = next(iter(renderers))
        return first, first.media_type


class JsonParser(JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    # Imported late: DRF's views read the settings that name this module.
    from rest_framework.views import exception_handler

    if isinstance(error, AuthenticationFailed):
        record(Kind.SIGN_IN_FAILED, "API token")
    if explained := explain(error):
        status, message = explained
        return Response({"detail": message}, status=status)
    return exception_handler(error, context)
