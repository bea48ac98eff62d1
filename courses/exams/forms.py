from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from cases.models import Collection
from common.templatetags.times import with_zone
from common.web.forms import EditForm
from courses.exams.services import MAX_EXAM_CASES
from courses.models import Exam, Occasion, Sitting
from courses.statistics.thresholds import FIGURE_NAMES
from quiz.figures import Classes

_WITH_THRESHOLDS = [name for name in FIGURE_NAMES if name != "low_confidence_accuracy"]


class ExamSizeForm(forms.Form):
    collection = forms.ModelChoiceField(Collection.objects.none(), empty_label=None)
    size = forms.IntegerField(
        label="Cases, roughly",
        min_value=2,
        max_value=MAX_EXAM_CASES,
        initial=30,
        help_text="Whole patients are reserved, with all their cases.",
    )

    def __init__(self, data: Any, collections: QuerySet[Collection]) -> None:
        super().__init__(data)
        self.fields["collection"].queryset = collections  # type: ignore[attr-defined]


class ExamForm(forms.Form):
    name = forms.CharField(max_length=100, label="Exam name")
    patients = forms.TypedMultipleChoiceField(
        coerce=int, error_messages={"required": "Tick at least one patient."}
    )
    ignore_warnings = forms.BooleanField(required=False, label="Set the exam all the same")

    def __init__(self, data: Any, patient_ids: list[int]) -> None:
        super().__init__(data)
        self.fields["patients"].choices = [(pk, pk) for pk in patient_ids]  # type: ignore[attr-defined]


class OccasionForm(forms.Form):
    """Names the sitting that a page showed, since by now another may be the latest."""

    occasion = forms.TypedChoiceField(
        choices=Occasion.choices, coerce=lambda value: Occasion(int(value)), label="Sitting"
    )


class SittingForm(OccasionForm):
    """Opens a sitting, or changes the closing time of the open one."""

    closes_at = forms.DateTimeField(
        required=False,
        label="Closing time",
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
    )

    def __init__(self, data: Any, latest: Sitting | None) -> None:
        last = latest.occasion if latest else 0
        initial: dict[str, Any] = {"occasion": min(last + 1, Occasion.LATER)}
        if latest and latest.is_open:
            initial["closes_at"] = latest.closes_at
        super().__init__(data, initial=initial)
        self.fields["occasion"].widget.choices = [
            (each, f"{each.label} (again, for latecomers)" if each == last else each.label)
            for each in Occasion
            if each >= last
        ]
        zone, now = timezone.get_current_timezone_name(), with_zone(timezone.now())
        self.fields["closes_at"].help_text = f"Optional. In {zone} time, where it is now {now}."


def _percent(label: str, required: bool = True, most: int = 99) -> forms.IntegerField:
    return forms.IntegerField(
        label=f"{label},\N{NO-BREAK SPACE}%", min_value=1, max_value=most, required=required
    )


class StandardsForm(EditForm, forms.Form):
    edited_together = [("acceptable_error", "unacceptable_error")]

    acceptable_error = _percent("Acceptable error rate")
    unacceptable_error = _percent("Unacceptable error rate")

    def __init__(self, data: Any, exam: Exam) -> None:
        rates = {name: getattr(exam, name) for name in self.base_fields}
        super().__init__(data, initial=rates | exam.thresholds)
        self.classes, self._stored = Classes(exam.collection), exam.thresholds
        self._offered = [name for name in _WITH_THRESHOLDS if self.classes.has_figure(name)]
        for name in self._offered:
            self.fields[name] = _percent(FIGURE_NAMES[name], required=False, most=100)

    def threshold_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._offered]

    def thresholds(self) -> dict[str, int]:
        """Return the thresholds. One that is not on offer stays, for when its figure returns."""
        values = self._stored | self.cleaned_data
        return {name: least for name in _WITH_THRESHOLDS if (least := values.get(name))}
