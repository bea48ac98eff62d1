"""A trainee's progress, as they and their instructor see it."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.access import current_user
from accounts.models import User
from cases.models import Collection
from common.web.pages import paginate
from quiz.models import Answer
from quiz.progress.services import RECENT_ANSWERS, missed_answers, practised_collections, progress
from quiz.visibility import is_confined, outside_trial_among, withheld_among


def chosen_collection(request: HttpRequest, offered: QuerySet[Collection]) -> Collection | None:
    """Return the collection that the query string asks for, or else the first."""
    asked = [each for each in offered if str(each.pk) == request.GET.get("collection")]
    return next(iter(asked or offered), None)


def own_progress(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    context = progress_context(request, user, Collection.objects.open_to(user))
    missed = Answer.objects.filter(pk__in=[answer.pk for answer in context.get("page", ())])
    context["withheld"] = set(withheld_among(missed).values_list("pk", flat=True))
    context["outside_trial"] = set(outside_trial_among(missed).values_list("pk", flat=True))
    context["in_trial"] = "collection" in context and is_confined(user, context["collection"])
    return render(request, "quiz/progress.html", context)


def progress_context(
    request: HttpRequest, trainee: User, allowed: QuerySet[Collection]
) -> dict[str, Any]:
    collections = practised_collections(trainee).filter(pk__in=allowed)
    collection = chosen_collection(request, collections)
    if collection is None:
        return {"trainee": trainee}
    from quiz.progress.charts import ability_chart

    found = progress(trainee, collection)
    curve = {each.answers: each.expected_accuracy for each in found.curve if each.expected_accuracy}
    missed = missed_answers(trainee, collection).select_related("choice", "item__case__label")
    return {
        "trainee": trainee,
        "collections": collections,
        "collection": collection,
        "classes": found.classes,
        "progress": found,
        "expected": curve.get(found.answers),
        "chart": ability_chart(curve) if curve else "",
        "recent_answers": RECENT_ANSWERS,
        "page": paginate(request, missed.defer("item__case__features"), 10),
    }
