from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.access import current_user
from common.web.pages import paginate
from quiz.history.services import listed_quizzes, with_scores


@require_safe
def quizzes(request: HttpRequest) -> HttpResponse:
    page = paginate(request, listed_quizzes(current_user(request)), 20)
    context = {"page": page, "rows": with_scores(list(page))}
    return render(request, "quiz/history/quizzes.html", context)


@require_safe
def flags(request: HttpRequest) -> HttpResponse:
    return render(request, "quiz/history/flags.html")
