"""How many people a trial needs, under assumptions that its instructor can change."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict

from courses.exams.reports import exam_report
from courses.models import Occasion, Trial
from courses.statistics import sample_size

_DEFAULT_GAIN, _DEFAULT_POWER = 10, 80


class AssumptionsForm(forms.Form):
    """In percentage points and per cent. An empty field takes its suggestion."""

    gain = forms.FloatField(
        label="Gain to find, in points",
        min_value=1,
        max_value=50,
        help_text="10 is 85% right After in one arm against 75% in another.",
    )
    power = forms.IntegerField(
        label="Chance of finding it, %",
        min_value=50,
        max_value=99,
        help_text="The power. 80 or 90 is usual.",
    )
    accuracy = forms.IntegerField(
        label="Accuracy After, %",
        min_value=10,
        max_value=99,
        help_text="The mean that you expect in the weaker arm.",
    )
    spread = forms.FloatField(
        label="Spread of scores, in points",
        min_value=1,
        max_value=50,
        help_text="The SD: two trainees in three score within this of that mean.",
    )
    correlation = forms.FloatField(
        label="Correlation with Before",
        min_value=0,
        max_value=0.95,
        help_text="How well Before predicts After. 0 is not at all, and is cautious.",
    )
    missing = forms.IntegerField(
        label="Who will miss After, %",
        min_value=0,
        max_value=80,
        help_text="Includes those who withdraw.",
    )

    def clean(self) -> None:
        gain, accuracy = (self.cleaned_data.get(name, 0) for name in ("gain", "accuracy"))
        if gain + accuracy > 100:
            self.add_error("gain", f"From {accuracy}% there is room for {100 - accuracy} at most.")


@dataclass(frozen=True)
class Plan:
    gain: float  # in points
    wanted: float
    arms: int
    needed: int
    available: int  # invited, and have not said no
    power: float  # with those available
    smallest_gain: float | None

    @property
    def each_arm(self) -> int:
        return self.needed // self.arms


def planning_context(trial: Trial, query: QueryDict) -> dict[str, Any]:
    report = exam_report(trial.exam)
    papers = [each.marks.get(Occasion.BEFORE) for each in report.trainees]
    marks = [paper.figures.accuracy.value for paper in papers if paper and paper.figures]
    scores = [each for each in marks if each is not None]
    assumed = sample_size.default_assumptions(report.cases, scores)
    suggested = {
        "gain": _DEFAULT_GAIN,
        "power": _DEFAULT_POWER,
        "accuracy": round(100 * assumed.accuracy),
        "spread": min(max(round(100 * assumed.spread), 1), 50),
        "correlation": round(assumed.correlation, 2),
        "missing": round(100 * assumed.missing),
    }
    given = {name: query[name] for name in suggested if query.get(name)}
    form = AssumptionsForm(suggested | given, auto_id="plan-%s", label_suffix="")
    return {
        "trial": trial,
        "form": form,
        "changed": bool(given),
        "exam_cases": report.cases,
        "scores": len(scores) if len(scores) >= sample_size.MIN_SCORES else 0,
        "min_scores": sample_size.MIN_SCORES,
        "plan": _plan(trial, form.cleaned_data) if form.is_valid() else None,
    }


def _plan(trial: Trial, chosen: dict[str, Any]) -> Plan:
    gain, wanted, accuracy, spread, missing = (
        chosen[name] / 100 for name in ("gain", "power", "accuracy", "spread", "missing")
    )
    assumed = sample_size.Assumptions(accuracy, spread, chosen["correlation"], missing)
    arms = trial.arms.count()
    available = trial.participants.filter(
        trainee__isnull=False, declined_at=None, withdrawn_at=None, left_at=None
    ).count()
    return Plan(
        chosen["gain"],
        wanted,
        arms,
        sample_size.people_needed(gain, arms, assumed, wanted),
        available,
        sample_size.power(gain, available, arms, assumed),
        sample_size.smallest_gain(available, arms, assumed, wanted),
    )
