"""A trainee's progress, as they and their instructor see it."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.access import current_user
from accounts.models import User
from cases.models import Collection
from common.web.pages import paginate
from quiz.services.blinding import is_blinded
from quiz.services.course_access import taught_course
from quiz.services.progress import RECENT_ANSWERS, practised_collections, progress
from quiz.services.reviews import missed_answers
from quiz.views.courses import chosen_collection


def own_progress(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    context = _context(request, user, Collection.objects.open_to(user))
    # Earlier feedback, with its pictures, may be closed while a quiz is open.
    context["pictures"] = "collection" in context and not is_blinded(user, context["collection"])
    return render(request, "quiz/progress.html", context)


def trainee_progress(request: HttpRequest, course_id: int, trainee_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    trainee = get_object_or_404(course.trainees, pk=trainee_id)
    context = _context(request, trainee, course.collections) | {"course": course}
    return render(request, "quiz/progress.html", context)


def _context(request: HttpRequest, trainee: User, allowed: QuerySet[Collection]) -> dict[str, Any]:
    collections = practised_collections(trainee).filter(pk__in=allowed)
    collection = chosen_collection(request, collections)
    if collection is None:
        return {"trainee": trainee}
    from quiz.core.curves import ability_chart

    found = progress(trainee, collection)
    curve = {each.answers: each.expected_accuracy for each in found.curve if each.expected_accuracy}
    missed = missed_answers(trainee, collection).select_related("choice", "item__case__label")
    return {
        "trainee": trainee,
        "collections": collections,
        "collection": collection,
        "positive": collection.labels.filter(positive=True).first(),
        "progress": found,
        "expected": curve.get(found.answers),
        "chart": ability_chart(curve) if curve else "",
        "recent_answers": RECENT_ANSWERS,
        "page": paginate(request, missed.defer("item__case__features"), 10),
    }
