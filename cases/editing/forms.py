from typing import Any

from django import forms

from cases.models import Case, Kind
from common.limits import LARGEST_PIXEL, SMALLEST_PIXEL


def _seconds(label: str, **options: Any) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=1e6, **options)


class CaseForm(forms.Form):
    diagnosis = forms.ChoiceField()
    subtype = forms.CharField(
        required=False, max_length=100, widget=forms.TextInput({"list": "subtypes"})
    )
    reason = forms.CharField(
        label="Reason, if you change the diagnosis",
        required=False,
        help_text="The change is logged, and earlier answers are regraded.",
    )
    explanation = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="What to notice. Trainees read it after they answer.",
    )
    key_time = _seconds("Key frame, in seconds")
    patient = forms.CharField(label="Patient pseudonym", max_length=200)
    microns_per_pixel = forms.FloatField(
        label="Pixel size, µm", required=False, min_value=SMALLEST_PIXEL, max_value=LARGEST_PIXEL
    )

    def __init__(self, data: Any, case: Case) -> None:
        initial = {name: getattr(case, name, None) for name in self.base_fields}
        super().__init__(data, initial=initial | {"diagnosis": case.label.name})
        names = case.collection.labels.values_list("name", "name")
        self.fields["diagnosis"] = forms.ChoiceField(choices=list(names))
        if case.kind != Kind.VIDEO:
            del self.fields["key_time"]


class TrimForm(forms.Form):
    start = _seconds("Start, in seconds")
    end = _seconds("End, in seconds")
