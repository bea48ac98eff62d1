import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from cases.models import Collection
from common import limits
from common.errors import Refusal
from common.text import quoted
from common.web.forms import EditForm
from endoquiz.rounds.suggesting import suggested_cases
from ratings.forms import LEVELS
from ratings.models import Expertise
from ratings.rounds.services import Invitee, cases_named, free_name

USUAL_CASES = 60

_ADDRESS = re.compile(r"[^\s<>(),;\"]*@[^\s<>(),;\"]*")
# Mail programs copy a list of people as "Ann Lee <ann@…>, Bo Wu <bo@…>", or with semicolons.
_BETWEEN_PEOPLE = re.compile(r"[\r\n]+|(?<=>)\s*,|;(?!\s*[^\s<>;]+@)")
# Someone whose name they do not know is a bare address in that list.
_ADDRESS_BEFORE_ANOTHER = re.compile(r"(@[^\s@,;]*) *[,;](?= *[^\s@,;]+@|[^@<\r\n]*<)")


class PeopleField(forms.CharField):
    """People, one a line: a name, an e-mail address, or both."""

    def __init__(self, expertise: str, example: str, **options: Any) -> None:
        widget = forms.Textarea({"rows": 4, "placeholder": example, "spellcheck": "false"})
        super().__init__(required=False, max_length=50_000, widget=widget, **options)
        self.expertise = expertise

    def clean(self, value: Any) -> list[Invitee]:
        text = _ADDRESS_BEFORE_ANOTHER.sub(r"\1\n", super().clean(value))
        return [self._person(entry) for entry in _BETWEEN_PEOPLE.split(text) if entry.strip()]

    def _person(self, entry: str) -> Invitee:
        if len(entry) > 2 * limits.MAX_ROUND_NAME:
            raise ValidationError(
                f"{quoted(entry)} is too long. Put each person on their own line."
            )
        email, *others = _ADDRESS.findall(entry) or [""]
        if others:
            raise ValidationError(f"{quoted(entry)} has several addresses. Give one a line.")
        if email:
            try:
                forms.EmailField(max_length=254).run_validators(email)
            except ValidationError:
                raise ValidationError(f"{quoted(email)} is not an e-mail address.") from None
        name = re.sub(rf"[<(]?{re.escape(email)}[>)]?", "", entry) if email else entry
        return Invitee(name.strip(' \t,;"') or email, self.expertise, email)


class ReadersForm(forms.Form):
    experts = PeopleField(Expertise.EXPERT, "e.g. Ann Lee, ann@example.org")
    non_experts = PeopleField(Expertise.NON_EXPERT, "e.g. Bo Wu", label="Non-experts")

    @property
    def invitees(self) -> list[Invitee]:
        return [*self.cleaned_data["experts"], *self.cleaned_data["non_experts"]]


class RoundForm(forms.Form):
    name = forms.CharField(max_length=limits.MAX_ROUND_NAME, help_text="Readers do not see it.")
    instructions = forms.CharField(
        label="A note for the readers (optional)",
        required=False,
        max_length=limits.MAX_ROUND_INSTRUCTIONS,
        widget=forms.Textarea({"rows": 3}),
        help_text="Shown before they begin: what the pictures are, and by when you need them.",
    )


class EditRoundForm(EditForm, RoundForm):
    pass


class NewRoundForm(ReadersForm, RoundForm):
    count = forms.IntegerField(label="How many cases", min_value=1, required=False)
    readers_per_case = forms.IntegerField(
        label="Readers for each case",
        min_value=1,
        required=False,
        widget=forms.NumberInput({"placeholder": "All"}),
        help_text="With fewer than all, the cases are shared out evenly, so each has less to read.",
    )
    names = forms.CharField(
        label="Their names, one a line",
        required=False,
        widget=forms.Textarea({"rows": 4, "spellcheck": "false"}),
        help_text="These are then read in place of the suggested ones.",
    )

    def __init__(self, data: Any, collection: Collection) -> None:
        self.collection = collection
        self.available = collection.cases.servable().count()
        initial = {"name": free_name(collection), "count": min(self.available, USUAL_CASES)}
        super().__init__(data, initial=initial)
        self.fields["count"].help_text = (
            f"Of {self.available:,}. Those whose ratings would help most are taken, "
            "from each diagnosis in turn."
        )

    def case_ids(self) -> list[int]:
        if names := list(filter(None, map(str.strip, self.cleaned_data["names"].splitlines()))):
            return cases_named(self.collection, names)
        if not (count := self.cleaned_data["count"]):
            raise Refusal("Say how many cases are to be read, or name them.")
        return suggested_cases(self.collection, count)


class ReadingForm(EditForm, forms.Form):
    name = forms.CharField(max_length=limits.MAX_ROUND_NAME)
    expertise = forms.ChoiceField(choices=LEVELS, required=False)
    email = forms.EmailField(label="E-mail address (optional)", max_length=254, required=False)
    knows_reference = forms.BooleanField(
        label="Could have seen the reference diagnoses",
        required=False,
        help_text="For example because they recorded these cases or reported their histology.",
    )
