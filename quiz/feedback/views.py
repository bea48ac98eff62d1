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
from quiz.visibility import example_files, item_files, own_item, why_closed


@require_safe
def feedback(request: HttpRequest, item_id: UUID, template: str) -> HttpResponse:
    """Render one answer's feedback, as a page or as a fragment for the quiz page."""
    item = own_item(current_user(request), item_id)
    if reason := why_closed(item):
        raise Conflict(reason)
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
