"""The list of courses, and an instructor's pages for one of them."""

from collections import Counter

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.access import admin_required, current_user
from cases.access import managed_collection
from cases.models import Collection
from common.errors import Refusal
from common.text import quoted
from common.web.forms import posted
from common.web.pages import paginate
from courses import services
from courses.access import led_course, own_papers, taught_course
from courses.forms import CoInstructorForm, CourseForm, HandOverForm, SettingsForm
from courses.models import Course
from courses.standings import Standing, standings
from courses.statistics.trend import IDLE_DAYS, MIN_ANSWERS, STRONG_ACCURACY, WINDOW
from quiz.progress.views import chosen_collection, progress_context


def courses(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    form = CourseForm(posted(request))
    if form.is_bound and not user.teaches:
        raise PermissionDenied
    if form.is_valid():
        course, is_new = services.create_course_once(user, form.cleaned_data["name"])
        if not is_new:
            messages.info(request, "You have just made this course, so no second one was made.")
        return redirect("courses:course_settings", course.pk)
    staffed = Course.objects.select_related("owner").prefetch_related("co_instructors")
    taught = staffed.taught_by(user).annotate(size=Count("group__user")).order_by("-pk")
    assigned = Prefetch("group__collection_set", to_attr="assigned")
    context = {
        "form": form,
        "page": paginate(request, taught),
        "taken": staffed.taken_by(user).prefetch_related(assigned),
        "papers": own_papers(user).order_by("-pk"),
    }
    return render(request, "courses/list.html", context)


def course(request: HttpRequest, course_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    collections = course.collections
    collection = chosen_collection(request, collections)
    rows = standings(course, collection) if collection else [*map(Standing, course.trainees)]
    context = {
        "course": course,
        "collections": collections,
        "collection": collection,
        "page": paginate(request, rows),
        "counts": Counter(row.trend for row in rows).items(),
        "window": WINDOW,
        "min_answers": MIN_ANSWERS,
        "idle_days": IDLE_DAYS,
        "strong": STRONG_ACCURACY,
    }
    return render(request, "courses/trainees.html", context)


@require_POST
def remove_trainee(request: HttpRequest, course_id: int, trainee_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    trainee = get_object_or_404(course.trainees, pk=trainee_id)
    services.remove_trainee(course, trainee)
    messages.success(request, f"{trainee} is no longer on this course.")
    if trainee.papers.filter(sitting__exam__course=course).exists():
        messages.info(request, "Their results stay in the reports of the exams that they sat.")
    return redirect(course)


def settings(request: HttpRequest, course_id: int) -> HttpResponse:
    user = current_user(request)
    course = taught_course(user, course_id)
    form = SettingsForm(posted(request), course, user)
    if form.is_valid():
        services.update_course(course, **form.changes)
        heir = form.changes.get("owner")
        messages.success(request, f"{heir} now leads this course." if heir else "Saved.")
        return redirect("courses:course_settings", course.pk)
    assigned, managed = set(course.collections), set(Collection.objects.managed_by(user))
    rows = [
        (collection, collection in assigned, collection in managed)
        for collection in sorted(assigned | managed, key=lambda each: each.name.casefold())
    ]
    context = {
        "course": course,
        "form": form,
        "rows": rows,
        "leads": course.is_led_by(user),
        "co_instructors": course.co_instructors.order_by("username"),
        "co_instructor_form": CoInstructorForm(None, course),
    }
    return render(request, "courses/settings.html", context)


@require_POST
def add_instructor(request: HttpRequest, course_id: int) -> HttpResponse:
    course = led_course(current_user(request), course_id)
    form = CoInstructorForm(request.POST, course)
    if not form.is_valid():
        raise Refusal("Nobody was added. Choose someone who is an active instructor.")
    instructor = form.cleaned_data["instructor"]
    services.add_co_instructor(course, instructor)
    messages.success(request, f"{instructor} now teaches this course.")
    return redirect("courses:course_settings", course.pk)


@require_POST
def remove_instructor(request: HttpRequest, course_id: int, user_id: int) -> HttpResponse:
    """Remove a co-instructor. Each may also remove themselves."""
    user = current_user(request)
    leaving = user_id == user.pk
    course = (taught_course if leaving else led_course)(user, course_id)
    if instructor := course.co_instructors.filter(pk=user_id).first():
        course.co_instructors.remove(instructor)
        messages.success(request, f"{instructor} no longer teaches {quoted(course.name)}.")
    if leaving:
        return redirect("courses:courses")
    return redirect("courses:course_settings", course.pk)


@require_POST
def assign(request: HttpRequest, course_id: int, collection_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    services.assign(course, managed_collection(request, collection_id))
    return redirect("courses:course_settings", course.pk)


@require_POST
def unassign(request: HttpRequest, course_id: int, collection_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    services.unassign(course, get_object_or_404(course.collections, pk=collection_id))
    return redirect("courses:course_settings", course.pk)


@require_POST
def restrict(request: HttpRequest, course_id: int, collection_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    services.restrict(managed_collection(request, collection_id), "restricted" in request.POST)
    return redirect("courses:course_settings", course.pk)


@admin_required
@require_POST
def hand_over_collection(request: HttpRequest, course_id: int, collection_id: int) -> HttpResponse:
    course, form = taught_course(current_user(request), course_id), HandOverForm(request.POST)
    if not form.is_valid():
        raise Refusal("Nothing was changed. Open the course's settings and try again.")
    services.hand_over_collection(course, collection_id, **form.cleaned_data)
    messages.success(request, f"{course.owner} now owns the collection.")
    return redirect("courses:course_settings", course.pk)


@require_POST
def delete(request: HttpRequest, course_id: int) -> HttpResponse:
    services.delete_course(led_course(current_user(request), course_id))
    messages.success(request, "The course is deleted.")
    return redirect("courses:courses")


def trainee_progress(request: HttpRequest, course_id: int, trainee_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    trainee = get_object_or_404(course.trainees, pk=trainee_id)
    context = progress_context(request, trainee, course.collections) | {"course": course}
    return render(request, "quiz/progress.html", context)
