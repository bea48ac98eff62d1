"""An instructor's pages for designing and running a trial."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import current_user
from common.errors import Refusal
from common.limits import MAX_TABLE_BYTES
from common.text import counted, listed
from common.web.forms import form_errors, posted
from common.web.pages import paginate
from courses.access import taught_course, taught_trial
from courses.models import Occasion, Trial
from courses.trials import allocation, services
from courses.trials.design import Design
from courses.trials.forms import EditTrialForm, NewTrialForm, StrataForm, usable_exams
from courses.trials.guards import DESIGN_LOCKED, arms_are_concealed, training_is_over
from courses.trials.locking import locked
from courses.trials.statuses import Status, standings
from courses.trials.strata import import_strata
from quiz.banks import current_bank
from quiz.models import Quiz


@require_safe
def trials(request: HttpRequest, course_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    found = (
        Trial.objects.filter(exam__course=course)
        .select_related("exam__collection")
        .annotate(allocated=Count("participants__arm"))
        .order_by("-pk")
    )
    context = {
        "course": course,
        "page": paginate(request, found),
        "has_exam": usable_exams(course).exists(),
    }
    return render(request, "courses/trials/list.html", context)


def new(request: HttpRequest, course_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    form = NewTrialForm(posted(request), course)
    if form.is_valid():
        with form_errors(form):
            return redirect(services.create_trial(form.cleaned_data["exam"], form.design()))
    context = {"course": course, "form": form, "has_exam": usable_exams(course).exists()}
    return render(request, "courses/trials/form.html", context)


def edit(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = taught_trial(current_user(request), trial_id)
    # The design is stored as a whole, so it is read, merged and written under the lock.
    with locked(trial):
        if trial.locked_at:
            messages.warning(request, DESIGN_LOCKED)
            return redirect(trial)
        form = EditTrialForm(posted(request), trial)
        if form.is_valid():
            with form_errors(form):
                again = services.update_trial(trial, form.design())
                asked = f" {counted(again, 'trainee')} must consent again." if again else ""
                messages.success(request, f"Saved.{asked}")
                return redirect(trial)
    context = {"course": trial.course, "trial": trial, "form": form, "has_exam": True}
    context["consented"] = trial.participants.taking_part().count()
    return render(request, "courses/trials/form.html", context)


@require_safe
def trial(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = taught_trial(current_user(request), trial_id)
    collection, design = trial.collection, Design.of(trial)
    people = trial.participants.select_related("trainee", "arm__assignment")
    rows = standings(trial, people.order_by("trainee__name_key", "pk"))
    counts = Counter(row.status for row in rows)
    quizzes = Quiz.objects.filter(assigned__assignment__arm__trial=trial)
    done = dict(quizzes.values_list("trainee").annotate(Sum("answered")))
    finished = Count("papers", filter=Q(papers__quiz__finished_at__isnull=False))
    held = {each.occasion: each for each in trial.exam.sittings.annotate(finished=finished)}
    page = paginate(request, rows)
    context = {
        "trial": trial,
        "course": trial.course,
        "collection": collection,
        "design": design,
        "arms": trial.arms.select_related("assignment"),
        "bank_size": len(
            current_bank(collection.pk, collection.bank_version, trial.frozen_bank_id)
        ),
        **{each.name.lower(): held.get(each) for each in Occasion},
        "training_is_over": training_is_over(trial),
        "concealed": arms_are_concealed(trial),
        "counts": [(each, counts[each]) for each in Status if counts[each]],
        "invited": len(rows),
        "ready": counts[Status.WAITING],
        "taking_part": counts[Status.ALLOCATED],
        "trained": sum(
            row.status == Status.ALLOCATED and done.get(row.person.trainee_id, 0) >= design.cases
            for row in rows
        ),
        "strata": sorted(Counter(row.person.stratum for row in rows if row.can_join).items()),
        "strata_form": StrataForm(),
        "page": page,
        "rows": [(row, done.get(row.person.trainee_id, 0)) for row in page],
    }
    return render(request, "courses/trials/trial.html", context)


@contextmanager
def _as_warning(request: HttpRequest) -> Iterator[None]:
    """Show a refusal above the trial's page, which then shows how things stand."""
    try:
        yield
    except Refusal as refusal:
        messages.warning(request, str(refusal))


@require_POST
def upload_strata(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = taught_trial(current_user(request), trial_id)
    form = StrataForm(request.POST, request.FILES)
    with _as_warning(request):
        if not form.is_valid():
            raise Refusal("Choose a roster file that is not empty.")
        file = form.cleaned_data["file"]
        stored, fixed, unknown = import_strata(trial, file.read(MAX_TABLE_BYTES + 1), file.name)
        messages.success(request, f"The column is stored for {counted(stored, 'trainee')}.")
        if fixed:
            messages.warning(request, f"{fixed} already allocated keep the group that they had.")
        if unknown:
            messages.warning(request, f"Not invited, and left out: {listed(unknown, 10)}.")
    return redirect(trial)


@require_POST
def invite(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = taught_trial(current_user(request), trial_id)
    services.open_trial(trial)
    messages.success(request, "Trainees find the invitation on their start page.")
    return redirect(trial)


@require_POST
def allocate(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = taught_trial(current_user(request), trial_id)
    with _as_warning(request):
        if count := allocation.allocate(trial, request.POST.get("version", "")):
            messages.success(request, f"{counted(count, 'trainee')} allocated, and free to begin.")
        else:
            messages.info(request, "Nobody else is ready to be allocated.")
    return redirect(trial)


@require_POST
def end(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = taught_trial(current_user(request), trial_id)
    with _as_warning(request):
        services.end_trial(trial)
        messages.success(request, "The trial has ended. Its participants can practise freely.")
    return redirect(trial)


@require_POST
def delete(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = taught_trial(current_user(request), trial_id)
    course = trial.course
    services.delete_trial(trial)
    messages.success(request, "The trial is deleted. Its exam stays.")
    return redirect("courses:trials", course.pk)
