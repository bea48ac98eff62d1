"""A trainee's page for reading about a trial, and replying."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from accounts.access import current_user
from accounts.models import User
from common.errors import Refusal
from courses.access import own_invitation
from courses.models import Trial
from courses.trials import participation
from courses.trials.design import Design
from courses.trials.statuses import standing_of


@require_http_methods(["GET", "HEAD", "POST"])
def consent(request: HttpRequest, trial_id: int) -> HttpResponse:
    user = current_user(request)
    person = own_invitation(user, trial_id)
    trial = person.trial
    if request.method == "POST":
        try:
            messages.success(request, _reply(request, trial, user))
        except Refusal as refusal:
            messages.warning(request, str(refusal))
            return redirect("courses:trial_consent", trial.pk)
        return redirect("quiz:home")
    design = Design.of(trial)
    context = {
        "trial": trial,
        "standing": standing_of(person),
        "cases": design.cases,
        "version": design.consent_version,
    }
    return render(request, "courses/trials/consent.html", context)


def _reply(request: HttpRequest, trial: Trial, user: User) -> str:
    """Record the reply, and return what to tell the trainee."""
    match request.POST.get("reply"):
        case "consent":
            person = participation.consent(trial, user, request.POST.get("version", ""))
            return "You are in the trial." if person.arm_id else "Your consent is recorded."
        case "decline":
            participation.decline(trial, user)
            return "You will not take part. You can practise as usual."
        case "withdraw":
            participation.withdraw(trial, user)
            return "You have withdrawn. You can practise as usual."
    raise Refusal("Nothing was recorded. Choose one of the buttons.")
