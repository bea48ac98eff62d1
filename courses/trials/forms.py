from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from common.limits import MAX_ASSIGNED_CASES, MAX_CONSENT_TEXT
from common.web.forms import EditForm
from courses.assignments.forms import POLICY_CHOICES, due_at_field, explain_due_at
from courses.models import Course, Exam, Occasion, Policy, Stratification, Trial, describe_policy
from courses.trials.design import MAX_ARMS, MIN_ARMS, ArmPolicy, Design


def usable_exams(course: Course) -> QuerySet[Exam]:
    """Return the exams that could measure a new trial."""
    unclosed = course.exams.filter(closed_at=None, trial=None).select_related("collection")
    return unclosed.exclude(sittings__occasion__gt=Occasion.BEFORE)


class DesignForm(forms.Form):
    name = forms.CharField(
        max_length=100, help_text="Trainees see it, so it should not favour an arm."
    )
    policies = forms.MultipleChoiceField(
        choices=[(key, describe_policy(*each)) for key, each in POLICY_CHOICES.items()],
        widget=forms.CheckboxSelectMultiple,
        label="Arms",
        help_text=f"Tick {MIN_ARMS} to {MAX_ARMS} ways of choosing cases. Each needs more people.",
    )
    cases = forms.IntegerField(
        min_value=1,
        max_value=MAX_ASSIGNED_CASES,
        label="Cases for each person",
        help_text="The same in every arm. Trainees can stop and go on later.",
    )
    due_at = due_at_field("Training due")
    stratify_by = forms.ChoiceField(
        choices=Stratification.choices,
        label="Balance the arms by",
        help_text="Each arm then gets about as many of each kind of person.",
    )
    roster_column = forms.CharField(
        max_length=100,
        required=False,
        label="The column's heading",
        help_text="Only for a column of the roster, such as “Grade”. You upload the file next.",
    )
    consent_text = forms.CharField(
        max_length=MAX_CONSENT_TEXT,
        widget=forms.Textarea({"rows": 10}),
        help_text="Say why you run it, how long it takes, how the results will be used and kept, "
        "who has approved it, and whom to ask.",
    )

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        explain_due_at(self.fields["due_at"], "Later work is taken until you open “After”.")

    def clean_consent_text(self) -> str:
        return "\n".join(self.cleaned_data["consent_text"].splitlines())

    def clean(self) -> None:
        if self.cleaned_data.get("stratify_by") != Stratification.ROSTER:
            self.cleaned_data["roster_column"] = ""
        elif self.cleaned_data.get("roster_column") == "":
            self.add_error("roster_column", "Give the heading of the column.")

    def design(self) -> Design:
        values = {name: self.cleaned_data[name] for name in DesignForm.base_fields}
        values["policies"] = tuple(ArmPolicy(*POLICY_CHOICES[key]) for key in values["policies"])
        return Design(**values)


class _ExamField(forms.ModelChoiceField):
    def label_from_instance(self, exam: Exam) -> str:
        return f"{exam.name} ({exam.collection.name})"


class NewTrialForm(DesignForm):
    exam = _ExamField(
        Exam.objects.none(),
        empty_label=None,
        help_text="It is sat before and after the training, which uses the rest of its collection.",
        error_messages={"invalid_choice": "That exam has been deleted."},
    )
    field_order = ["name", "exam"]

    def __init__(self, data: Any, course: Course) -> None:
        due_at = (timezone.localtime() + timedelta(days=21)).replace(hour=23, minute=59)
        initial = {
            "policies": [Policy.EASY_TO_HARD.value, Policy.RANDOM.value],
            "cases": 80,
            "due_at": due_at,
            "stratify_by": Stratification.BEFORE.value,
        }
        super().__init__(data, initial)
        # The service tells a second submit from an exam that has been taken meanwhile.
        sent = str(self.data.get("exam", ""))
        chosen = [each.pk for each in course.exams.all() if str(each.pk) == sent]
        offered = usable_exams(course) | course.exams.filter(pk__in=chosen)
        self.fields["exam"].queryset = offered  # type: ignore[attr-defined]


class EditTrialForm(EditForm, DesignForm):
    edited_together = [("stratify_by", "roster_column")]

    def __init__(self, data: Any, trial: Trial) -> None:
        design = Design.of(trial)
        keys = [str(each.level or each.policy) for each in design.policies]
        super().__init__(data, asdict(design) | {"policies": keys})


class StrataForm(forms.Form):
    file = forms.FileField(
        label="Roster file", help_text="CSV or Excel. Only that column is kept, and only here."
    )
