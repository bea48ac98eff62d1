"""Listing, reading and projecting lessons. A case's files come from the atlas's addresses."""

import json
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from accounts.access import current_user
from cases.access import open_collection
from cases.models import Case
from quiz.banks import current_bank
from quiz.case_files import describe_files, files_json
from quiz.lessons.forms import NewLessonForm
from quiz.lessons.pages import Page
from quiz.lessons.reading import Reading, finish_if_read, reading_of, record_opened, resume
from quiz.lessons.services import first_lesson, lessons_of
from quiz.models import Lesson
from quiz.visibility import Atlas, atlas_of, case_files, open_lesson, question_files


class Exhibit(NamedTuple):
    case: Case
    clip: str  # for the viewer, with all that goes with the diagnosis
    question: str  # the same as a quiz would ask it


@require_safe
def lessons(request: HttpRequest, collection_id: int) -> HttpResponse:
    user, collection = current_user(request), open_collection(request, collection_id)
    atlas = atlas_of(user, collection)
    own = {p.lesson_id: p for p in user.lesson_progress.filter(lesson__collection=collection)}
    listed = [each for each in lessons_of(collection) if atlas.offers(each)]
    context = {
        "atlas": atlas,
        "collection": collection,
        "lessons": [(lesson, own.get(lesson.pk)) for lesson in listed],
        "form": NewLessonForm(),
    }
    return render(request, "quiz/lessons/list.html", context)


@require_safe
def first(request: HttpRequest, collection_id: int) -> HttpResponse:
    return redirect(first_lesson(open_collection(request, collection_id)))


@require_safe
def enter(request: HttpRequest, lesson_id: int) -> HttpResponse:
    user = current_user(request)
    atlas, lesson = open_lesson(user, lesson_id)
    if atlas.closed:
        return _closed(request, atlas)
    # Whoever manages it has come to see what a newcomer would get now.
    if page := resume(user, lesson, afresh=atlas.managing):
        return redirect("quiz:lesson_page", lesson.pk, page.number)
    return redirect("quiz:lesson_end", lesson.pk)


@require_safe
def read(request: HttpRequest, lesson_id: int, number: int) -> HttpResponse:
    atlas, lesson = open_lesson(current_user(request), lesson_id)
    if atlas.closed:
        return _closed(request, atlas)
    reading = reading_of(current_user(request), lesson)
    if not (page := reading.after(number - 1)):
        return redirect("quiz:lesson_end", lesson.pk)
    context = _open(request, lesson, reading, page) | {"atlas": atlas}
    return render(request, "quiz/lessons/page.html", context)


@require_safe
def end(request: HttpRequest, lesson_id: int) -> HttpResponse:
    user = current_user(request)
    atlas, lesson = open_lesson(user, lesson_id)
    if atlas.closed:
        return _closed(request, atlas)
    reading = reading_of(user, lesson)
    finish_if_read(user, lesson, reading)
    unfinished = lesson.collection.lessons.filter(published=True).exclude(pk=lesson.pk)
    finished = user.lesson_progress.exclude(finished_at=None).values("lesson")
    context = {
        "lesson": lesson,
        "collection": lesson.collection,
        "reading": reading,
        "can_start": len(current_bank(lesson.collection_id).classes) > 1,
        "another": unfinished.exclude(pk__in=finished).first(),
    }
    return render(request, "quiz/lessons/end.html", context)


@require_safe
def project(request: HttpRequest, lesson_id: int, number: int | None = None) -> HttpResponse:
    user = current_user(request)
    if not user.teaches:
        raise PermissionDenied
    # A course's instructors may lecture from a collection that they do not manage.
    atlas, lesson = open_lesson(user, lesson_id)
    if atlas.closed:
        return _closed(request, atlas)
    if number is None:
        resume(user, lesson, afresh=True)
        return redirect("quiz:project_page", lesson.pk, 1)
    reading = reading_of(user, lesson)
    if not (page := reading.after(number - 1) or reading.before(number)):
        return redirect("quiz:lesson_end", lesson.pk)
    return render(request, "quiz/lessons/projection.html", _open(request, lesson, reading, page))


def _open(request: HttpRequest, lesson: Lesson, reading: Reading, page: Page) -> dict[str, Any]:
    """Record that the page is being shown, and return what its template needs."""
    if request.method == "GET":
        record_opened(current_user(request), lesson, reading, page)
    return {
        "lesson": lesson,
        "collection": lesson.collection,
        "page": page,
        "exhibits": [_exhibit(case) for case in page.cases],
        "place": reading.pages.index(page) + 1,
        "length": len(reading.pages),
        "previous": reading.before(page.number),
        "next": reading.after(page.number),
    }


def _exhibit(case: Case) -> Exhibit:
    media, poster = (reverse(n, args=[case.pk]) for n in ("api_atlas_media", "api_atlas_poster"))
    question = json.dumps({"media": describe_files(question_files(case), media)})
    return Exhibit(case, files_json(case_files(case), media, poster), question)


def _closed(request: HttpRequest, atlas: Atlas) -> HttpResponse:
    context = {"atlas": atlas, "collection": atlas.collection}
    return render(request, "quiz/lessons/closed.html", context, status=403)
