"""What goes to standard error: a line for each request, and errors.

No erasure reaches a log, and whoever reads a link can use it. So a request is named by its route,
never by its path or query. Settings load this module, so it imports no model.
"""

import logging
import re
import time
import traceback
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponseBase

request_logger = logging.getLogger("endoquiz.requests")

View = Callable[[HttpRequest], HttpResponseBase]

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")
_QUERY = re.compile(r"\?[\w%.-]+=[^\s'\"]*")
_LONG_WORD = re.compile(r"[\w-]{20,}", re.ASCII)
_IDENTIFIER = re.compile(r"_*[a-z]+(_+[a-z0-9]+)+_*|[A-Z]+(_[A-Z]+)+|([A-Z]{1,4}[a-z]{2,})+")
_WAITRESS_FAULT = "Exception while serving"  # which the path follows


def log_requests(get_response: View) -> View:
    """Middleware that logs each request's route, status and duration."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        began = time.perf_counter()
        response = get_response(request)
        milliseconds = 1000 * (time.perf_counter() - began)
        request_logger.info("%s %d %.0f ms", describe(request), response.status_code, milliseconds)
        return response

    return respond


def describe(request: HttpRequest) -> str:
    """Return a request's method and route, numbers filled in: `GET /sign-in/7/<token>/`."""
    method = request.method if request.method in _METHODS else "OTHER"
    if not (match := request.resolver_match):
        return f"{method} (no route)"

    def fill(part: re.Match[str]) -> str:
        return str(match.kwargs[part[2]]) if part[1] == "int" else f"<{part[2]}>"

    return f"{method} /{_PARAMETER.sub(fill, match.route)}"


class SafeFormatter(logging.Formatter):
    """Format any library's record without links or tokens, and with no line that it could forge."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        if record.name != request_logger.name:
            record.message = _scrub(_without_request(record))
        return super().formatMessage(record)

    def format(self, record: logging.LogRecord) -> str:
        # A copy, since another handler may have cached the traceback as it is.
        changes: dict[str, Any] = {"exc_text": None}
        if record.name.startswith("django.security."):  # the request's fault, which it would quote
            changes["exc_info"] = None
        return super().format(logging.makeLogRecord(vars(record) | changes))

    def formatException(self, exc_info: Any) -> str:
        parts = (
            part if part.startswith("  File ") else _scrub(part.strip("\n")) + "\n"
            for part in traceback.format_exception(*exc_info)
        )
        return "\n".join(f"  {line}" for line in "".join(parts).splitlines())


def _without_request(record: logging.LogRecord) -> str:
    """Return the message, reworded where Django or waitress would quote the request."""
    request = getattr(record, "request", None)
    if not isinstance(request, HttpRequest):
        return _WAITRESS_FAULT if record.message.startswith(_WAITRESS_FAULT) else record.message
    if record.name == "django.security.DisallowedHost":
        return "Refused a request for a host that is not ENDOQUIZ_URL's"
    if record.name == "django.security.csrf" and isinstance(record.args, tuple):
        reason = str(record.args[0]).partition(" - ")[0]  # the rest quotes Origin or Referer
        return f"{describe(request)}: {reason}"
    return f"{describe(request)} {getattr(record, 'status_code', '')}"


def _scrub(text: str) -> str:
    """Hide queries and any long word that may be a token, and escape control characters."""
    text = _LONG_WORD.sub(_hide_token, _QUERY.sub("?[hidden]", text))
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _hide_token(word: re.Match[str]) -> str:
    return word[0] if len(word[0]) <= 80 and _IDENTIFIER.fullmatch(word[0]) else "[hidden]"
