"""Small things that many pages need."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.utils.http import content_disposition_header

from cases.core.spreadsheet import csv_lines
from jobs.core.refusal import Refusal

Response = TypeVar("Response", bound=HttpResponseBase)


def posted(request: HttpRequest) -> QueryDict | None:
    """Data for a form, which stays unbound on a GET."""
    return request.POST if request.method == "POST" else None


@contextmanager
def form_errors(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, so that what was typed is kept."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


def paginate(request: HttpRequest, rows: Any, size: int = 50) -> Page[Any]:
    """Pass the result to `_pagination.html` as `page`."""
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
