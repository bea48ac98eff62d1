import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

from django import forms
from django.http import QueryDict

from cases.editing.converting import retimed
from cases.models import Case, Kind, Media, Shown
from common.limits import LARGEST_PIXEL, SMALLEST_PIXEL
from common.text import fold, tidy
from common.web.forms import EditForm, form_errors
from jobs.isolation import isolated


def _seconds(label: str, **options: Any) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=1e6, **options)


def _key_time() -> forms.FloatField:
    return _seconds(
        "Key frame, in seconds",
        error_messages={"min_value": "The key frame must lie within the clip as it is trimmed."},
    )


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
    history = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Age, site, symptoms. Trainees read it with the question.",
    )
    explanation = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="What to notice. Trainees read it after they answer.",
    )
    key_time = _key_time()
    alias = forms.CharField(
        label="Name that trainees see",
        required=False,
        max_length=200,
        help_text="Left empty, they see the case's own name.",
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
        self.case = case
        self.fields["alias"].widget.attrs["placeholder"] = case.name
        names = case.collection.labels.values_list("name", "name")
        self.fields["diagnosis"] = forms.ChoiceField(choices=list(names))
        if media and media.kind == Kind.VIDEO:
            self.fields["key_time"].widget.attrs["data-origin"] = media.trim_start or 0
        else:
            del self.fields["key_time"]

    def clean_alias(self) -> str:
        alias = tidy(self.cleaned_data["alias"])
        others = self.case.collection.cases.exclude(pk=self.case.pk).values_list("alias", "name")
        shown = fold(alias or self.case.name)
        if alias != self.case.alias and any(fold(own or name) == shown for own, name in others):
            raise forms.ValidationError("Trainees see another case under that name.")
        return alias


class KeyFrameForm(forms.Form):
    key_time = _key_time()

    def __init__(self, data: QueryDict, media: Media) -> None:
        super().__init__(_follow_trim(data, media))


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

    def __init__(self, data: QueryDict | None, media: Media, **options: Any) -> None:
        super().__init__(data, **options)
        self.clip = media

    def clean(self) -> None:
        if self.errors or self.clip.kind != Kind.VIDEO:
            return
        start, end = self.cleaned_data["start"], self.cleaned_data["end"]
        if end is not None and end <= (start or 0):
            self.add_error("end", "The end must come after the start.")
            return
        with form_errors(self):
            self._check_length(start or 0, end)

    def _check_length(self, start: float, end: float | None) -> None:
        from cases.media.recording import Recording  # NumPy is slow to load

        rate = self.clip.frame_rate
        count = _original_frames(self.clip, end or start)
        too_late = f"The original lasts only {count / rate:.2f} seconds."
        if start * rate >= count:
            self.add_error("start", too_late)
        # The page rounds a clip's length to a tenth of a second.
        elif end is not None and end > count / rate + 0.051:
            self.add_error("end", too_late)
        else:
            Recording(count, Fraction(rate), lambda *_: iter(())).between(start, end)


def _original_frames(media: Media, seconds: float) -> int:
    """Return how many frames the original has, or any smaller number that outlasts `seconds`."""
    from cases.media.decoding import stated_frame_count

    cut_off = math.floor(((media.trim_start or 0) + 0.001) * media.frame_rate)
    known = cut_off + round(media.duration * media.frame_rate)
    if media.trim_end is None or (seconds + 0.001) * media.frame_rate < known:
        return known
    return isolated(stated_frame_count, media.original_path)


class FileForm(forms.Form):
    """What one of the buttons under a file asks for."""

    shown = forms.ChoiceField(choices=Shown.choices, required=False)
    before = forms.IntegerField(required=False)
    after = forms.IntegerField(required=False)
    draft = forms.BooleanField(required=False)
