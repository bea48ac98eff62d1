"""The instructor's pages for writing lessons."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cases.access import managed, managed_collection
from common import limits
from common.errors import Conflict, Refusal
from common.web.forms import form_errors, posted
from common.web.pages import paginate
from quiz.atlas.browsing import browse, difficulty_of
from quiz.atlas.forms import BrowseForm
from quiz.lessons import editing
from quiz.lessons.choosing import choose_outline
from quiz.lessons.forms import LessonForm, NewLessonForm, PageForm, parse_ids
from quiz.lessons.pages import Page, pages_of, showable_cases
from quiz.lessons.services import add_page, set_cases
from quiz.models import Lesson, LessonPage
from quiz.visibility import Atlas, lesson_cases

TILES = 18


def _lesson(request: HttpRequest, lesson_id: int) -> Lesson:
    return managed(request, Lesson.objects.select_related("collection"), lesson_id)


@require_POST
def create(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    form = NewLessonForm(request.POST)
    if not form.is_valid():
        raise Refusal("Give the lesson a title of up to 200 characters.")
    lesson = editing.create_lesson(collection, form.cleaned_data["title"])
    return redirect("quiz:edit_lesson", lesson.pk)


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HttpRequest, lesson_id: int) -> HttpResponse:
    lesson = _lesson(request, lesson_id)
    form = LessonForm(
        posted(request), initial={"title": lesson.title, "published": lesson.published}
    )
    if form.is_valid():
        Lesson.objects.filter(pk=lesson.pk).update(**form.changes)
        messages.success(request, "The lesson is saved.")
        return redirect("quiz:edit_lesson", lesson.pk)
    outline = choose_outline(lesson.collection) if lesson.automatic else []
    pages = [page for page in pages_of(lesson, outline) if page.stored or not page.is_empty]
    context = {"lesson": lesson, "collection": lesson.collection, "form": form, "pages": pages}
    context["assigned"] = lesson.assignments.count()
    return render(request, "quiz/lessons/edit.html", context)


@require_POST
def make_editable(request: HttpRequest, lesson_id: int) -> HttpResponse:
    editing.make_editable(_lesson(request, lesson_id))
    return redirect("quiz:edit_lesson", lesson_id)


@require_POST
def reset(request: HttpRequest, lesson_id: int) -> HttpResponse:
    editing.reset_lesson(_lesson(request, lesson_id))
    messages.success(request, "The lesson follows the collection again.")
    return redirect("quiz:edit_lesson", lesson_id)


@require_POST
def delete(request: HttpRequest, lesson_id: int) -> HttpResponse:
    lesson = _lesson(request, lesson_id)
    editing.delete_lesson(lesson)
    messages.success(request, "The lesson is deleted.")
    return redirect("quiz:lessons", lesson.collection_id)


@require_POST
def arrange(request: HttpRequest, lesson_id: int, page_id: int) -> HttpResponse:
    """Move a page or delete it. One that is gone already is no fault."""
    lesson = _lesson(request, lesson_id)
    page, action = lesson.pages.filter(pk=page_id).first(), request.POST.get("action")
    if page and action == "delete":
        page.delete()
    elif page and action in ("up", "down"):
        editing.move_page(page, -1 if action == "up" else 1)
    return _to_page(lesson, page_id)


@require_http_methods(["GET", "HEAD", "POST"])
def edit_page(request: HttpRequest, lesson_id: int, page_id: int | None = None) -> HttpResponse:
    lesson = _lesson(request, lesson_id)
    if request.method == "POST":
        with transaction.atomic():
            editing.lock_lesson(lesson)
            page = lesson.pages.filter(pk=page_id).first() if page_id else None
            form = PageForm(request.POST, lesson, page)
            if page_id and not page:
                form.add_error(
                    None, "This page has been deleted. Saving again adds it as a new one."
                )
            if form.is_valid():
                with form_errors(form):
                    return _to_page(lesson, _save(form, lesson, page).pk)
    else:
        page = lesson.pages.filter(pk=page_id).first() if page_id else None
        if lesson.automatic or (page_id and not page):
            return redirect("quiz:edit_lesson", lesson.pk)
        form = PageForm(None, lesson, page)
    context = _previewed(lesson, {each.name: each.value() for each in form})
    context |= {"form": form, "stored": page, "most": limits.MAX_CASES_ON_PAGE}
    context["filters"] = BrowseForm(None, lesson.collection, auto_id="find_%s")
    return render(request, "quiz/lessons/edit_page.html", context)


def _save(form: PageForm, lesson: Lesson, page: LessonPage | None) -> LessonPage:
    if page:
        changes = form.changes
        if "cases" in changes:
            set_cases(page, changes.pop("cases"))
        LessonPage.objects.filter(pk=page.pk).update(**changes)
        return page
    if lesson.automatic:
        raise Conflict("The lesson follows the collection. Choose “Edit the pages” there first.")
    if lesson.pages.count() >= limits.MAX_LESSON_PAGES:
        raise Refusal(f"A lesson can have {limits.MAX_LESSON_PAGES} pages. Begin another.")
    values = dict(form.cleaned_data)
    return add_page(lesson, case_ids=values.pop("cases"), **values)


def _to_page(lesson: Lesson, page_id: int) -> HttpResponse:
    return redirect(f"{reverse('quiz:edit_lesson', args=[lesson.pk])}#page-{page_id}")


@require_POST
def preview(request: HttpRequest, lesson_id: int) -> HttpResponse:
    context = _previewed(_lesson(request, lesson_id), request.POST.dict())
    return render(request, "quiz/lessons/_preview.html", context)


def _previewed(lesson: Lesson, typed: dict[str, Any]) -> dict[str, Any]:
    """Return the page that the editor's fields describe, valid or not."""
    collection = lesson.collection
    ids = parse_ids(typed.get("cases") or "")[: limits.MAX_CASES_ON_PAGE]
    cases = showable_cases(collection, ids)
    page = Page(
        title=typed.get("title") or "",
        text=(typed.get("text") or "")[: limits.MAX_LESSON_TEXT],
        criteria=collection.criteria if typed.get("shows_criteria") else "",
        cases=list(cases.values()),
    )
    chosen = [(pk, cases.get(pk)) for pk in ids]
    return {"lesson": lesson, "collection": collection, "page": page, "chosen": chosen}


@require_safe
def find_cases(request: HttpRequest, lesson_id: int) -> HttpResponse:
    """List the cases to choose from, clearest first."""
    lesson = _lesson(request, lesson_id)
    form = BrowseForm(request.GET, lesson.collection)
    form.is_valid()
    found = browse(Atlas(lesson.collection, managing=True, closed=False), **form.cleaned_data)
    found = found.filter(pk__in=lesson_cases(lesson.collection)).alias(hard=difficulty_of())
    page = paginate(request, found.order_by(F("hard").asc(nulls_last=True), "pk"), TILES)
    return render(request, "quiz/lessons/_found.html", {"lesson": lesson, "page": page})
