from typing import Any

from django import forms

from cases.models import Collection

# µm a pixel, from electron microscopy to endoscopy.
from common.limits import LARGEST_PIXEL, MAX_SEARCH_BYTES, MAX_SEARCH_SECONDS, SMALLEST_PIXEL


class BrowseForm(forms.Form):
    text = forms.CharField(label="Name, history or explanation", required=False, max_length=200)
    label = forms.TypedChoiceField(label="Diagnosis", required=False, coerce=int, empty_value=None)
    subtype = forms.TypedChoiceField(required=False, coerce=int, empty_value=None)

    def __init__(self, data: Any, collection: Collection, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        labels = list(collection.labels.prefetch_related("subtypes"))
        options: dict[str, list[Any]] = {
            "label": [(label.pk, label.name) for label in labels],
            # Under their classes, since two may have a subtype of the same name.
            "subtype": [
                (label.name, subtypes)
                for label in labels
                if (subtypes := [(each.pk, each.name) for each in label.subtypes.all()])
            ],
        }
        for name, choices in options.items():
            field: Any = self.fields[name]
            field.choices = [("", "Any"), *choices]
            if len(field.choices) == 1:
                del self.fields[name]


class SearchForm(forms.Form):
    file = forms.FileField(
        label="Clip or picture",
        help_text="A video, a still, DICOM or a Cellvizio .mkt file. Of a long clip, the first "
        f"{MAX_SEARCH_SECONDS // 60} minutes are used.",
        # No `accept`: it would hide DICOM files, which often have no extension.
        widget=forms.FileInput({"data-max-bytes": MAX_SEARCH_BYTES}),
    )
    microns_per_pixel = forms.FloatField(
        label="Pixel size in µm",
        required=False,
        min_value=SMALLEST_PIXEL,
        max_value=LARGEST_PIXEL,
        help_text="Needed only if it differs from the collection's. DICOM and .mkt may state it.",
    )

    def __init__(self, *args: Any, knows_pixel_size: bool) -> None:
        super().__init__(*args)
        if not knows_pixel_size:
            del self.fields["microns_per_pixel"]
