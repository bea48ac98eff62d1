"""Keeping NUL, and halves of surrogate pairs, out of requests: PostgreSQL can hold neither.

They are dropped from what a browser sends, since a person can neither see nor delete them. A
program that sends one in the body of an API request is told so.
"""

import re
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.utils.deprecation import MiddlewareMixin
from rest_framework import parsers
from rest_framework.exceptions import ParseError

from endoquiz import api
from endoquiz.errors import error_response, explain, is_api

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class CleanQueryAndCookies(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        request.GET = _without(request.GET)  # type: ignore[assignment]
        request.COOKIES = {
            name: _UNSTORABLE.sub("", value) for name, value in request.COOKIES.items()
        }


class CleanPathAndForm(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if _UNSTORABLE.search(request.path):
            raise Http404
        if is_api(request.path):
            return None  # it reads a body only once it knows who sent it
        try:
            request.POST = _without(request.POST)  # type: ignore[assignment]
        except Exception as error:
            # The body is first read here, where `process_exception` does not reach.
            if explained := explain(error):
                return error_response(request, *explained)
            raise
        return None


def _without(data: QueryDict) -> QueryDict:
    if not _has_any(data):
        return data
    clean = QueryDict(mutable=True)
    for name, values in data.lists():
        clean.setlist(_UNSTORABLE.sub("", name), [_UNSTORABLE.sub("", text) for text in values])
    return clean


def _has_any(data: Any) -> bool:
    waiting = [data]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += dict.items(value)  # of a QueryDict, every value and not only the last
        elif isinstance(value, list | tuple):
            waiting += value
        elif isinstance(value, str) and _UNSTORABLE.search(value):
            return True
    return False


class _Refusing(parsers.BaseParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        parsed = super().parse(*args, **kwargs)
        if _has_any(getattr(parsed, "data", parsed)):
            raise ParseError("Text cannot hold a null character or half of a surrogate pair.")
        return parsed


class JsonParser(_Refusing, api.JsonParser):
    pass


class FormParser(_Refusing, parsers.FormParser):
    pass


class MultiPartParser(_Refusing, parsers.MultiPartParser):
    pass
