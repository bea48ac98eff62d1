from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import current_user
from cases.access import open_collection
from cases.models import Collection
from common.errors import Refusal
from common.web.files import send_file
from common.web.pages import paginate
from quiz.learning.scale import LEVELS
from quiz.models import Mode
from quiz.taking.ending import end_quiz
from quiz.taking.offers import COVERS, offers_to
from quiz.taking.starting import DEFAULT_LENGTH, MAX_LENGTH, start_quiz
from quiz.taking.summaries import summarise
from quiz.visibility import cover_files, is_confined, own_quiz


class StartForm(forms.Form):
    level = forms.IntegerField(min_value=1, max_value=len(LEVELS), required=False)
    length = forms.IntegerField(min_value=1, max_value=MAX_LENGTH, required=False)
    ask_subtype = forms.BooleanField(required=False)
    mode = forms.ChoiceField(choices=[(Mode.REVIEW, Mode.REVIEW.label)], required=False)


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    page = paginate(request, Collection.objects.open_to(user), 20)
    context = {
        "page": page,
        "offers": offers_to(user, list(page)),
        "levels": LEVELS,
        "lengths": [5, DEFAULT_LENGTH, 20, 40],
        "default_length": DEFAULT_LENGTH,
    }
    return render(request, "quiz/home.html", context)


@require_safe
def cover(request: HttpRequest, collection_id: int, number: int) -> HttpResponseBase:
    """Send one of the start page's pictures. Its address names no case."""
    files = cover_files().filter(collection=open_collection(request, collection_id))[:COVERS]
    if number >= len(files):
        raise Http404
    return send_file(request, files[number].poster_path)


@require_POST
def start(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = open_collection(request, collection_id)
    form = StartForm(request.POST)
    if not form.is_valid():
        raise Refusal("That level or length is not on offer.")
    asked = form.cleaned_data
    review = asked["mode"] == Mode.REVIEW
    try:
        quiz = start_quiz(
            current_user(request),
            collection,
            level=None if review else asked["level"],
            review=review,
            length=asked["length"] or DEFAULT_LENGTH,
            ask_subtype=asked["ask_subtype"],
            reuse=True,
        )
    except Refusal as refusal:
        messages.warning(request, str(refusal))
        return redirect("quiz:home")
    return redirect(quiz)


@require_safe
def quiz(request: HttpRequest, quiz_id: int) -> HttpResponse:
    """Render the questions while the quiz is open, and its summary afterwards."""
    quiz = own_quiz(current_user(request), quiz_id)
    context: dict[str, Any] = {"quiz": quiz, "collection": quiz.collection}
    if quiz.is_open:
        context["positive_classes"] = {each["name"]: each["positive"] for each in quiz.choices}
        return render(request, "quiz/quiz.html", context)
    if quiz.is_exam:
        return redirect("courses:exam_result", quiz.pk)
    summary = summarise(quiz)
    context |= {"summary": summary, "page": paginate(request, summary.answers, 60)}
    context["in_trial"] = is_confined(quiz.trainee, quiz.collection)
    return render(request, "quiz/summary.html", context)


@require_POST
def end(request: HttpRequest, quiz_id: int) -> HttpResponse:
    quiz = end_quiz(current_user(request), quiz_id)
    return redirect(quiz if quiz.answered else "quiz:home")
