"""A trial's printable report, and its data."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from accounts.access import current_user
from accounts.audit.recording import exported
from common.errors import Conflict
from common.web.pages import csv_download
from courses.access import taught_trial
from courses.models import Occasion
from courses.trials.guards import arms_are_concealed
from courses.trials.report.exports import participant_rows, trial_answer_rows
from courses.trials.report.results import trial_report


def report(request: HttpRequest, trial_id: int) -> HttpResponse:
    from courses.statistics.charts import curves_chart

    trial = taught_trial(current_user(request), trial_id)
    results = trial_report(trial)
    curves = {str(arm): points for arm, points in (results.curves or {}).items()}
    context = {
        "trial": trial,
        "collection": trial.collection,
        "report": results,
        "after": results.outcomes.get(Occasion.AFTER),
        "later": results.outcomes.get(Occasion.LATER),
        "chart": curves_chart(curves, results.cases) if any(curves.values()) else "",
        "made_at": timezone.now(),
    }
    return render(request, "courses/trials/report/report.html", context)


def export(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = taught_trial(current_user(request), trial_id)
    if arms_are_concealed(trial):
        raise Conflict(
            "The arms are still concealed. The data can be downloaded once somebody has begun "
            "“After”, or the trial has ended."
        )
    by_person = "participants" in request.GET
    table, suffix = (
        (participant_rows, "participants") if by_person else (trial_answer_rows, "answers")
    )
    hidden = "pseudonymise" in request.GET
    file = csv_download(table(trial, hidden), f"{trial} {suffix}.csv")
    return exported(
        file, f"{suffix} of trial {trial.pk}{', pseudonymised' * hidden}", trial.collection
    )
