"""What goes to standard error: a line for each request, and errors.

No erasure reaches a log, and whoever reads a link can use it. So a request is named by its route,
never by its path or query, and an exception by its type. Settings load this module, so it imports
no model.
"""

import logging
import re
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from django.http import HttpRequest, HttpResponseBase

request_logger = logging.getLogger("endoquiz.requests")

View = Callable[[HttpRequest], HttpResponseBase]

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")
_QUERY = re.compile(r"\?[\w%.-]+=[^\s'\"]*")
_LONG_WORD = re.compile(r"[\w-]{20,}", re.ASCII)
_IDENTIFIER = re.compile(
    r"_*[a-z]+(_+[a-z0-9]+)+_*|[a-z]+(-[a-z]+)+|[A-Z]+(_[A-Z]+)+|([A-Z]{1,4}[a-z]{2,})+"
)
_MAIL_ADDRESS = re.compile(r"[\w.%+'-]{0,63}\w@[\w.-]+")
_FRAME = re.compile(r'^  File ".+", line \d+, in \S+$', re.MULTILINE)
# Their messages speak of the program or a connection. By name, as each driver has its own classes.
_IMPERSONAL_ERRORS = {
    "AttributeError",
    "ImportError",
    "InterfaceError",
    "NameError",
    "OperationalError",
}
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
        if isinstance(record.args, tuple):
            changes["args"] = tuple(
                _summary(each) if isinstance(each, BaseException) else each for each in record.args
            )
        return super().format(logging.makeLogRecord(vars(record) | changes))

    def formatException(self, exc_info: Any) -> str:
        return "\n".join(f"  {line}" for line in _traceback_lines(exc_info[1], set()))


def _traceback_lines(error: BaseException | None, seen: set[int]) -> Iterator[str]:
    """Yield the frames and summary of an exception, after those of its causes."""
    if error is None or id(error) in seen:
        return
    cause = error.__cause__ if error.__suppress_context__ else error.__context__
    yield from _traceback_lines(cause, seen | {id(error)})
    yield "Traceback (most recent call last):"
    if type(error).__name__ == "RemoteTraceback":  # a child process's, which arrives as text
        yield from _FRAME.findall(str(error))
    else:
        yield from "".join(traceback.format_tb(error.__traceback__)).splitlines()
        yield _scrub(_summary(error))


def _summary(error: BaseException) -> str:
    """Return an exception's type, with its message only where that cannot quote anyone's data."""
    name = type(error).__name__
    if _IMPERSONAL_ERRORS.intersection(each.__name__ for each in type(error).__mro__):
        return f"{name}: {error}"
    if isinstance(error, OSError) and error.errno and error.strerror:  # less the file's name
        return f"{name}: {error.strerror}"
    return name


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
    """Hide queries, e-mail addresses and what may be a token, and escape control characters."""
    text = _MAIL_ADDRESS.sub("[hidden]", _QUERY.sub("?[hidden]", text))
    text = _LONG_WORD.sub(_hide_token, text)
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _hide_token(word: re.Match[str]) -> str:
    return word[0] if len(word[0]) <= 80 and _IDENTIFIER.fullmatch(word[0]) else "[hidden]"
