"""Pages that list background jobs for instructors and admins."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.access import current_user, instructor_required
from cases.access import managed_collection, visible_jobs
from cases.models import Collection
from cases.templatetags.activity import activity_context
from common.web.pages import paginate
from jobs import queue, status
from jobs.models import State, Worker


@instructor_required
def jobs(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    page = paginate(request, visible_jobs(user).exclude(kind="recalibrate", error=""))
    collections = {row.subject: row for row in Collection.objects.managed_by(user)}
    context = {
        "page": page,
        "rows": [(job, collections.get(job.subject)) for job in page],
        "worker_alive": Worker.any_alive(),
    }
    return render(request, "cases/activity/list.html", context)


@instructor_required
def job(request: HttpRequest, job_id: int) -> HttpResponse:
    found = get_object_or_404(visible_jobs(current_user(request)), pk=job_id)
    page = paginate(request, found.steps.filter(state=State.FAILED).order_by("pk"))
    return render(request, "cases/activity/job.html", {"job": found, "page": page})


@instructor_required
@require_POST
def retry(request: HttpRequest, job_id: int) -> HttpResponse:
    queue.retry(get_object_or_404(visible_jobs(current_user(request)), pk=job_id))
    messages.success(request, "The job is queued again.")
    return redirect("cases:job", job_id)


@instructor_required
@require_POST
def dismiss(request: HttpRequest, job_id: int) -> HttpResponse:
    """Reply with nothing, which takes the banner's place."""
    status.dismiss(get_object_or_404(visible_jobs(current_user(request)), pk=job_id))
    return HttpResponse()


def activity(request: HttpRequest, collection_id: int) -> HttpResponse:
    context = activity_context(managed_collection(request, collection_id))
    return render(request, "cases/activity/_activity.html", {**context, "polled": True})
