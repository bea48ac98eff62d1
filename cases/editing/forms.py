from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict

from cases.editing.converting import retimed
from cases.models import Case, Kind, Media
from common.limits import LARGEST_PIXEL, SMALLEST_PIXEL
from common.web.forms import EditForm


def _seconds(label: str, **options: Any) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=1e6, **options)


class CaseForm(EditForm, forms.Form):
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
    key_time = _seconds(
        "Key frame, in seconds",
        error_messages={"min_value": "The key frame must lie within the clip as it is trimmed."},
    )
    patient = forms.CharField(label="Patient pseudonym", max_length=200)
    microns_per_pixel = forms.FloatField(
        label="Pixel size, µm", required=False, min_value=SMALLEST_PIXEL, max_value=LARGEST_PIXEL
    )

    edited_together = [("diagnosis", "subtype")]

    def __init__(self, data: QueryDict | None, case: Case, media: Media | None) -> None:
        if data is not None and media:
            data = _follow_trim(data, media)
        initial = {name: getattr(case, name, None) for name in self.base_fields}
        initial |= {"diagnosis": case.label.name, "key_time": media and media.key_time}
        super().__init__(data, initial=initial)
        names = case.collection.labels.values_list("name", "name")
        self.fields["diagnosis"] = forms.ChoiceField(choices=list(names))
        if media and media.kind == Kind.VIDEO:
            self.fields["key_time"].widget.attrs["data-origin"] = media.trim_start or 0
        else:
            del self.fields["key_time"]


def _follow_trim(data: QueryDict, media: Media) -> QueryDict:
    """Convert the key frame's time, if the clip has been trimmed since the page showed it."""
    data = data.copy()
    for name in ("key_time", "initial-key_time"):
        with suppress(KeyError, ValueError):
            seconds, shown_start = float(str(data[name])), float(str(data["clip_start"]))
            if shown_start != (media.trim_start or 0):
                data[name] = str(retimed(seconds, shown_start, media.trim_start))
    return data


class TrimForm(forms.Form):
    start = _seconds("Start, in seconds")
    end = _seconds("End, in seconds")
