from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import current_user
from common.web.pages import paginate
from quiz.services.ending import end_quiz
from quiz.services.ownership import own_quiz
from quiz.services.summaries import summarise


@require_safe
def quiz(request: HttpRequest, quiz_id: int) -> HttpResponse:
    """The questions while the quiz is open, and its summary afterwards."""
    quiz = own_quiz(current_user(request), quiz_id)
    context = {
        "quiz": quiz,
        "collection": quiz.collection,
        "asks_subtype": any(choice["subtypes"] for choice in quiz.choices),
    }
    if quiz.is_open:
        return render(request, "quiz/quiz.html", context)
    if quiz.is_exam:
        return redirect("quiz:exam_result", quiz.pk)
    summary = summarise(quiz)
    context |= {"summary": summary, "page": paginate(request, summary.answers, 60)}
    return render(request, "quiz/summary.html", context)


@require_POST
def end(request: HttpRequest, quiz_id: int) -> HttpResponse:
    quiz = end_quiz(current_user(request), quiz_id)
    return redirect(quiz if quiz.answered else "quiz:home")
