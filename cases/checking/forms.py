"""The mask editor's form, which its script fills in."""

from typing import Any

from django import forms

from cases.checking.masking import KEEP, Box, MaskEdit
from common.limits import MAX_MASK_BOXES

MOST_CORNERS = 200
REACH = 10  # picture widths beyond its edge, for the outline of a clipped disc
UNREADABLE = "The drawing could not be read. Reload the page and draw it again."


class MaskForm(forms.Form):
    drawing = forms.JSONField(error_messages={"required": UNREADABLE, "invalid": UNREADABLE})
    scope = forms.ChoiceField(
        choices=[(name, name) for name in ("file", "alike", "all")], required=False
    )

    def clean_drawing(self) -> MaskEdit:
        drawing = self.cleaned_data["drawing"]
        if not isinstance(drawing, dict):
            raise forms.ValidationError(UNREADABLE)
        field = drawing.get("field", KEEP)
        if field not in (KEEP, "find", None):
            field = _rows(field, 2, MOST_CORNERS)
            if len(field) < 3:
                raise forms.ValidationError(UNREADABLE)
        return MaskEdit(field, _boxes(drawing.get("boxes", [])), _boxes(drawing.get("removed", [])))


def _boxes(value: Any) -> list[Box]:
    if isinstance(value, list) and len(value) > MAX_MASK_BOXES:
        raise forms.ValidationError(f"A file can have at most {MAX_MASK_BOXES} boxes.")
    boxes = [[min(1.0, max(0.0, n)) for n in box] for box in _rows(value, 4, MAX_MASK_BOXES)]
    if not all(left < right and top < bottom for left, top, right, bottom in boxes):
        raise forms.ValidationError("A box has no area inside the picture. Move or remove it.")
    return boxes


def _rows(value: Any, length: int, most: int) -> list[list[float]]:
    def is_row(row: Any) -> bool:
        return (
            isinstance(row, list)
            and len(row) == length
            and all(type(n) in (int, float) and -REACH <= n <= 1 + REACH for n in row)
        )

    if not (isinstance(value, list) and len(value) <= most and all(map(is_row, value))):
        raise forms.ValidationError(UNREADABLE)
    return [[round(float(n), 5) for n in row] for row in value]
