from typing import Any, NamedTuple

from django import forms
from django.forms import BoundField
from django.http import QueryDict

from cases.classes import removal, services
from cases.models import Collection, Label, Subtype
from common.errors import Conflict
from common.limits import MAX_CLASSES
from common.text import quoted
from common.web.forms import EditForm

POSITIVE = "Must not be missed"
CHANGED = "Nothing was saved: a class or subtype has been removed since you opened the page."


class SubtypeRow(NamedTuple):
    subtype: Subtype
    name: BoundField
    uses: list[str]


class ClassRow(NamedTuple):
    label: Label
    name: BoundField
    positive: BoundField
    uses: list[str]
    subtypes: list[SubtypeRow]
    new_subtype: BoundField
    above: Label | None
    below: Label | None


class ClassesForm(EditForm, forms.Form):
    """All of a collection's classes and subtypes. Each of its buttons also saves what was typed."""

    new_class = forms.CharField(label="New class", required=False, max_length=100)
    new_positive = forms.BooleanField(label=POSITIVE, required=False)

    def __init__(self, data: QueryDict | None, collection: Collection) -> None:
        super().__init__(data)
        self.collection = collection
        self.labels = list(collection.labels.prefetch_related("subtypes"))
        self.subtypes = [subtype for label in self.labels for subtype in label.subtypes.all()]
        self.has_room = len(self.labels) < MAX_CLASSES
        self.has_positive = any(label.positive for label in self.labels)
        for label in self.labels:
            self._add_name(f"class-{label.pk}", label.name, "Class")
            self.fields[f"positive-{label.pk}"] = forms.BooleanField(
                label=POSITIVE, required=False, initial=label.positive
            )
            about = {"placeholder": "Add a subtype", "aria-label": f"New subtype of {label}"}
            self.fields[f"new_subtype-{label.pk}"] = forms.CharField(
                required=False, max_length=100, widget=forms.TextInput(about)
            )
        for subtype in self.subtypes:
            self._add_name(f"subtype-{subtype.pk}", subtype.name, "Subtype")
        if data is not None:
            self.data = self._with_newer_rows(data)

    def _add_name(self, key: str, name: str, kind: str) -> None:
        widget = forms.TextInput({"aria-label": f"{kind} {name}"})
        self.fields[key] = forms.CharField(max_length=100, initial=name, widget=widget)

    def _with_newer_rows(self, data: QueryDict) -> QueryDict:
        """Fill in what was added after the page was opened, as if it had been left alone."""
        data = data.copy()
        for label in self.labels:
            if f"class-{label.pk}" not in data:
                data[f"class-{label.pk}"] = label.name
                data[f"positive-{label.pk}"] = str(label.positive)
        for subtype in self.subtypes:
            data.setdefault(f"subtype-{subtype.pk}", subtype.name)
        return data

    def clean(self) -> None:
        for key in self.data.keys() - self.fields.keys():
            is_name = key.startswith(("class-", "subtype-", "new_subtype-"))
            if is_name and self.data[key] != self.data.get(f"initial-{key}", ""):
                raise forms.ValidationError(CHANGED)

    @property
    def rows(self) -> list[ClassRow]:
        label_uses = removal.uses(Label, self.labels)
        subtype_uses = removal.uses(Subtype, self.subtypes)
        around = [None, *self.labels, None]
        return [
            ClassRow(
                label,
                self[f"class-{label.pk}"],
                self[f"positive-{label.pk}"],
                label_uses[label.pk],
                [
                    SubtypeRow(each, self[f"subtype-{each.pk}"], subtype_uses[each.pk])
                    for each in label.subtypes.all()
                ],
                self[f"new_subtype-{label.pk}"],
                around[number],
                around[number + 2],
            )
            for number, label in enumerate(self.labels)
        ]

    def save(self) -> list[str]:
        """Save the edits, do what the pressed button asks, and return what to tell the user."""
        if not (self.changes or self.data.keys() & {"move", "remove"}):
            return ["Nothing was changed."]
        with services.changing_classes(self.collection):
            notes = self._save_edits()
            if "move" in self.data:
                self._move(str(self.data["move"]))
            if "remove" in self.data:
                notes.append(self._remove(str(self.data["remove"])))
        return notes or ["Saved."]

    def _save_edits(self) -> list[str]:
        notes = []
        services.rename_classes(self.collection, self._changed("class"))
        for pk, positive in self._changed("positive").items():
            Label.objects.filter(pk=pk).update(positive=positive)
        for label in self.collection.labels.all():
            for old, new in services.rename_subtypes(label, self._changed("subtype")):
                notes.append(f"{quoted(old)} is merged into {quoted(new)}.")
            if name := self._changed("new_subtype").get(label.pk):
                services.add_subtype(label, name)
        if name := self.cleaned_data["new_class"]:
            services.add_class(self.collection, name, self.cleaned_data["new_positive"])
        return notes

    def _changed(self, kind: str) -> dict[int, Any]:
        parts = ((*key.partition("-"), value) for key, value in self.changes.items())
        return {int(pk): value for prefix, _, pk, value in parts if prefix == kind}

    def _move(self, asked: str) -> None:
        pairs = {f"{a.pk}-{b.pk}": (a.pk, b.pk) for a in self.labels for b in self.labels if a != b}
        if asked not in pairs:
            raise Conflict(CHANGED)
        services.move_class(self.collection, *pairs[asked])

    def _remove(self, key: str) -> str:
        for label in self.collection.labels.prefetch_related("subtypes"):
            if key == f"class-{label.pk}":
                removal.remove_class(label)
                return f"The class {quoted(label.name)} is removed."
            for subtype in label.subtypes.all():
                if key == f"subtype-{subtype.pk}":
                    removal.remove_subtype(subtype)
                    return f"The subtype {quoted(subtype.name)} is removed."
        return "That was removed already."
