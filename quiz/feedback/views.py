from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.access import current_user
from cases.models import Collection
from common.errors import Conflict
from common.prepared import prepared
from common.web.files import send_file
from quiz.case_files import requested_file
from quiz.feedback.api import GiveAnswer
from quiz.feedback.services import (
    MAX_COMMENT_LENGTH,
    Feedback,
)
from quiz.models import Answer, Item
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


class AnswerFromPage(GiveAnswer):
    """Take an answer as the API does, and reply with the feedback's fragment if there is one."""

    schema = None

    def reply(self, answer: Answer) -> HttpResponseBase:
        if why_closed(answer.item):
            return HttpResponse(status=204)
        return _render_feedback(self.request._request, "quiz/_feedback.html", answer.item)


def _render_feedback(request: HttpRequest, template: str, item: Item) -> HttpResponse:
    context = {
        "feedback": Feedback(item.answer),
        "item": item,
        "answer": item.answer,
        "case": item.case,
        "quiz": item.quiz,
        "collection": _collections(item.quiz.collection_id)[0],
        "max_comment_length": MAX_COMMENT_LENGTH,
    }
    return render(request, template, context)


@prepared
def _collections(collection_id: int) -> QuerySet[Collection]:
    return Collection.objects.filter(pk=collection_id)


@require_safe
def poster(request: HttpRequest, item_id: UUID, number: int | None = None) -> HttpResponseBase:
    item = own_item(current_user(request), item_id)
    files = item_files(item) if number is None else example_files(item, number)
    return send_file(request, requested_file(request, files).poster_path)
