from typing import Any

from django import forms
from django.db.models import Q

from accounts.models import TEACHING_ROLES, User
from common.web.forms import EditForm
from courses.models import Course


class CourseForm(forms.Form):
    name = forms.CharField(max_length=100, label="Course name")


class _InstructorField(forms.ModelChoiceField[User]):
    def label_from_instance(self, obj: User) -> str:
        name = f"{obj.get_full_name()} ({obj.username})" if obj.get_full_name() else obj.username
        if not obj.teaches:
            return f"{name}, no longer an instructor"
        return name if obj.is_active else f"{name}, suspended"


class SettingsForm(EditForm, CourseForm):
    def __init__(self, data: Any, course: Course, user: User) -> None:
        super().__init__(data, initial={"name": course.name, "owner": course.owner_id})
        if user.is_admin:
            # Without the present owner among the choices, a browser would send the first of them.
            choices = Q(role__in=TEACHING_ROLES, is_active=True) | Q(pk=course.owner_id)
            self.fields["owner"] = _InstructorField(
                User.objects.filter(choices).order_by("username"),
                label="Lead instructor",
                empty_label=None,
            )


class CoInstructorForm(forms.Form):
    def __init__(self, data: Any, course: Course) -> None:
        super().__init__(data)
        self.candidates = User.objects.filter(role__in=TEACHING_ROLES, is_active=True)
        if not self.is_bound:  # a second click names someone who has just been added
            self.candidates = self.candidates.exclude(pk=course.owner_id).exclude(co_taught=course)
        self.fields["instructor"] = _InstructorField(
            self.candidates.order_by("username"), label="Add a co-instructor", empty_label="Choose…"
        )


class HandOverForm(forms.Form):
    """The ids of a collection's owner and of the course's instructor, as a page showed them."""

    giver_id = forms.IntegerField(min_value=1, max_value=2**63 - 1)
    heir_id = forms.IntegerField(min_value=1, max_value=2**63 - 1)
