from dataclasses import Field, fields
from typing import Any

from django import forms
from django.db.models import Q

from accounts.models import TEACHING_ROLES, User
from cases.collections.services import find_collection
from cases.models import Collection
from cases.parameters import Parameters, has_dinov2
from common.web.forms import EditForm


class ClassNamesField(forms.CharField):
    widget = forms.Textarea({"rows": 2})

    def clean(self, value: Any) -> list[str]:
        names = [line.strip() for line in super().clean(value).splitlines() if line.strip()]
        if any(len(name) > 100 for name in names):
            raise forms.ValidationError("Write one on each line, of at most 100 characters.")
        return names


class NewCollectionForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="For example: Colonic polyps")
    positive = ClassNamesField(
        label="Diagnoses that must not be missed", required=False, help_text="One on each line."
    )
    negative = ClassNamesField(
        label="Other diagnoses", required=False, help_text="Two to nine in all."
    )
    preset = forms.ChoiceField(
        label="Tissue",
        required=False,
        choices=[("", "Other"), ("colon", "Colon pCLE"), ("barrett", "Barrett's oesophagus pCLE")],
        help_text="Sets the scale at which cases are compared. With Other, it is found for you.",
    )

    def clean(self) -> None:
        classes = [self.cleaned_data.get(kind, ()) for kind in ("positive", "negative")]
        if not self.errors and sum(map(len, classes)) == 1:
            raise forms.ValidationError("Give at least two diagnoses, or none for now.")


class CollectionForm(EditForm, forms.ModelForm[Collection]):
    class Meta:
        model = Collection
        fields = ["name", "description", "credit", "owner"]
        widgets = {
            "description": forms.Textarea({"rows": 3}),
            "credit": forms.Textarea({"rows": 2}),
        }
        help_texts = {
            "description": "Shown to trainees.",
            "credit": "Whose cases these are, and on what terms. Shown to trainees.",
            "owner": "With no owner, every instructor can manage the collection.",
        }

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        owner = self.fields["owner"]
        assert isinstance(owner, forms.ModelChoiceField)
        # An owner who no longer teaches stays on the list, or a rename would remove them.
        eligible = Q(role__in=TEACHING_ROLES) | Q(pk=self.instance.owner_id)
        owner.queryset = User.objects.filter(eligible).order_by("username")
        owner.empty_label = "No owner"
        if not user.is_admin:
            del self.fields["owner"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if find_collection(name) not in (None, self.instance):
            raise forms.ValidationError("A collection with that name already exists.")
        return name


class CriteriaForm(EditForm, forms.ModelForm[Collection]):
    class Meta:
        model = Collection
        fields = ["criteria"]
        labels = {"criteria": "Diagnostic criteria"}
        widgets = {"criteria": forms.Textarea({"rows": 14})}
        help_texts = {"criteria": "Plain text. Leave an empty line between paragraphs."}


class ParametersForm(EditForm, forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for setting in fields(Parameters):
            self.fields[setting.name] = _form_field(setting)
        # A collection that has DINOv2 from elsewhere must still be able to leave it.
        if not has_dinov2() and self.initial["descriptor"] == "sift":
            del self.fields["descriptor"]


def _form_field(setting: Field[Any]) -> forms.Field:
    about = setting.metadata
    texts = {"label": about["label"], "help_text": about["help"]}
    if "choices" in about:
        return forms.ChoiceField(choices=[(name, name) for name in about["choices"]], **texts)
    if isinstance(setting.default, bool):
        return forms.BooleanField(required=False, **texts)
    number = forms.IntegerField if isinstance(setting.default, int) else forms.FloatField
    return number(min_value=about["min"], max_value=about["max"], **texts)
