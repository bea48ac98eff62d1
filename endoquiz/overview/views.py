from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.access import current_user
from cases.access import managed_collection
from courses.records.services import sees_everyone, visible_answers
from endoquiz.overview.steps import steps_of
from quiz.visibility import trainee_cases


def overview(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection, user = managed_collection(request, collection_id), current_user(request)
    labels = collection.labels.annotate(case_count=Count("cases", filter=Q(cases__retired=False)))
    context = {
        "collection": collection,
        "steps": steps_of(collection),
        "labels": labels.order_by("position", "positive", "pk"),
        "in_practice": trainee_cases().filter(collection=collection).count(),
        "sees_everyone": sees_everyone(user, collection),
        "use": visible_answers(collection, user).aggregate(
            answers=Count("pk"), people=Count("item__quiz__trainee", distinct=True)
        ),
    }
    return render(request, "endoquiz/overview.html", context)
