"""Pagination and downloads."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.http import content_disposition_header

from common.tables.writing import csv_lines

Response = TypeVar("Response", bound=HttpResponseBase)


def paginate(request: HttpRequest, rows: Any, size: int = 50) -> Page[Any]:
    """Return the requested page, to pass to `_pagination.html` as `page`."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def as_attachment(response: Response, name: str) -> Response:
    safe_name = "".join(letter if letter.isprintable() else " " for letter in name)
    response["Content-Disposition"] = (
        content_disposition_header(True, safe_name.replace("/", "-")) or ""
    )
    return response


def download(content: str | bytes, name: str, content_type: str) -> HttpResponse:
    return as_attachment(HttpResponse(content, content_type), name)


def csv_download(rows: Iterable[Sequence[Any]], name: str) -> HttpResponse:
    # Without the byte order mark, Excel misreads accented names.
    return download("".join(csv_lines(rows)).encode("utf-8-sig"), name, "text/csv; charset=utf-8")
