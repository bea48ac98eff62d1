"""Trials for tests."""

from datetime import timedelta

from django.utils import timezone

from courses.assignments.recipients import assignments_of
from courses.assignments.services import start_or_resume
from courses.trials.design import ArmPolicy, Design
from courses.trials.participation import consent
from courses.trials.services import create_trial, open_trial
from tests.support.courses import sit


def make_design(**fields):
    usual = {
        "name": "Order study",
        "consent_text": "We are comparing ways of choosing cases.",
        "policies": (ArmPolicy("easy_to_hard"), ArmPolicy("random")),
        "cases": 4,
        "due_at": timezone.now() + timedelta(days=7),
    }
    return Design(**usual | fields)


def make_trial(exam, opened=True, **fields):
    trial = create_trial(exam, make_design(**fields))
    if opened:
        open_trial(trial)
    return trial


def volunteer(trial, trainee, **how):
    """Consent, and finish Before."""
    consent(trial, trainee)
    sit(trial.exam, trainee, **how)


def arm_quiz(trainee):
    """Start or resume the quiz of the trainee's arm."""
    return start_or_resume(assignments_of(trainee).filter(arm__isnull=False).get(), trainee)
