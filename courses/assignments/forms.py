from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone

from cases.models import Collection
from common.limits import MAX_ASSIGNED_CASES
from common.templatetags.times import with_zone
from common.web.forms import EditForm
from courses.models import Assignment, Policy, describe_policy
from quiz.learning.scale import LEVELS
from quiz.lessons.services import first_lesson
from quiz.models import Lesson

# One list offers the policies and the levels.
POLICY_CHOICES: dict[str, tuple[str, int | None]] = {
    **{each.value: (each, None) for each in Policy if each != Policy.LEVEL},
    **{str(level.number): (Policy.LEVEL, level.number) for level in LEVELS},
}


def due_at_field(label: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
    return forms.DateTimeField(label=label, widget=widget)


def explain_due_at(field: forms.Field, if_late: str) -> None:
    zone, now = timezone.get_current_timezone_name(), with_zone(timezone.now())
    field.help_text = f"In {zone} time, where it is now {now}. {if_late}"


class AssignmentForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Such as “Week 1”.")
    lesson = forms.ModelChoiceField(
        Lesson.objects.none(),
        required=False,
        label="First, this lesson",
        empty_label="No lesson",
        error_messages={"invalid_choice": "That lesson has been deleted or unpublished."},
    )
    cases = forms.IntegerField(
        min_value=1,
        max_value=MAX_ASSIGNED_CASES,
        label="Then this many cases",
        help_text="Trainees can stop and go on later.",
    )
    policy = forms.ChoiceField(
        choices=[(key, describe_policy(*each)) for key, each in POLICY_CHOICES.items()],
        label="Which cases",
        help_text="Adaptive keeps each trainee at about three right in four.",
    )
    due_at = due_at_field("Due")

    def __init__(self, data: Any, collection: Collection, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        # Without the present lesson among the choices, a browser would send "No lesson".
        lessons = collection.lessons.all()
        offered = lessons.filter(published=True) | lessons.filter(pk=initial["lesson"])
        self.fields["lesson"].queryset = offered  # type: ignore[attr-defined]
        explain_due_at(self.fields["due_at"], "Later work is taken, and marked late.")


class NewAssignmentForm(AssignmentForm):
    def __init__(self, data: Any, collection: Collection) -> None:
        lesson, next_week = first_lesson(collection), timezone.localtime() + timedelta(days=7)
        initial = {
            "lesson": lesson.pk if lesson.published else None,
            "cases": 40,
            "due_at": next_week.replace(hour=23, minute=59),
        }
        super().__init__(data, collection, initial)


class EditAssignmentForm(EditForm, AssignmentForm):
    def __init__(self, data: Any, assignment: Assignment) -> None:
        first_lesson(assignment.collection)
        initial = {
            "name": assignment.name,
            "lesson": assignment.lesson_id,
            "cases": assignment.cases,
            "policy": str(assignment.level or assignment.policy),
            "due_at": assignment.due_at,
        }
        super().__init__(data, assignment.collection, initial)


def model_fields(cleaned: dict[str, Any]) -> dict[str, Any]:
    """Return a form's values as an assignment's fields."""
    if "policy" not in cleaned:
        return cleaned
    policy, level = POLICY_CHOICES[cleaned["policy"]]
    return cleaned | {"policy": policy, "level": level}
