from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.access import current_user
from common.errors import Conflict
from common.web.files import send_file
from quiz.feedback.services import MAX_COMMENT_LENGTH, latest_dispute, panel_votes, shown_examples
from quiz.level_names import level_at
from quiz.visibility import example_case, item_case, own_item, why_closed


@require_safe
def feedback(request: HttpRequest, item_id: UUID, template: str) -> HttpResponse:
    """One answer's feedback: as a page of its own, or as a part for the quiz page to insert."""
    item = own_item(current_user(request), item_id)
    if reason := why_closed(item):
        raise Conflict(reason)
    quiz, case, answer = item.quiz, item.case, item.answer
    similar, other_class = shown_examples(answer)
    examples = [other_class, *similar] if other_class else similar
    labels = {label.pk: label for label in quiz.collection.labels.all()}
    for shown in (case, *(example.case for example in examples)):
        shown.label = labels[shown.label_id]
    context = {
        "item": item,
        "quiz": quiz,
        "collection": quiz.collection,
        "case": case,
        "answer": answer,
        "correct": answer.choice_id == case.label_id,
        "correction": case.corrections.filter(created_at__gt=item.drawn_at).first(),
        "examples": examples,
        "other_class": other_class,
        "votes": panel_votes(case),
        "level": level_at(quiz.collection_id, item.difficulty),
        "dispute": latest_dispute(item),
        "max_comment_length": MAX_COMMENT_LENGTH,
    }
    return render(request, template, context)


@require_safe
def poster(request: HttpRequest, item_id: UUID, number: int | None = None) -> HttpResponseBase:
    item = own_item(current_user(request), item_id)
    case = item_case(item) if number is None else example_case(item, number)
    return send_file(request, case.poster_path)
