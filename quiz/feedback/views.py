from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.access import current_user
from common.errors import Conflict
from common.web.files import send_file
from quiz.case_files import requested_file
from quiz.feedback.services import (
    MAX_COMMENT_LENGTH,
    Feedback,
)
from quiz.models import Item
from quiz.visibility import example_files, item_files, own_item, why_closed


@require_safe
def page(request: HttpRequest, item_id: UUID) -> HttpResponse:
    item = own_item(current_user(request), item_id)
    if reason := why_closed(item):
        return render(request, "quiz/closed.html", {"message": reason}, status=409)
    return _render_feedback(request, "quiz/item.html", item)


@require_safe
def fragment(request: HttpRequest, item_id: UUID) -> HttpResponse:
    """Render the feedback for the quiz page to insert."""
    item = own_item(current_user(request), item_id)
    if reason := why_closed(item):
        raise Conflict(reason)
    return _render_feedback(request, "quiz/_feedback.html", item)


def _render_feedback(request: HttpRequest, template: str, item: Item) -> HttpResponse:
    context = {
        "feedback": Feedback(item.answer),
        "item": item,
        "answer": item.answer,
        "case": item.case,
        "quiz": item.quiz,
        "collection": item.quiz.collection,
        "max_comment_length": MAX_COMMENT_LENGTH,
    }
    return render(request, template, context)


@require_safe
def poster(request: HttpRequest, item_id: UUID, number: int | None = None) -> HttpResponseBase:
    item = own_item(current_user(request), item_id)
    files = item_files(item) if number is None else example_files(item, number)
    return send_file(request, requested_file(request, files).poster_path)
