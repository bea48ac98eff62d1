from django import forms

from accounts.models import TEACHING_ROLES, User


class CourseForm(forms.Form):
    name = forms.CharField(max_length=100, label="Course name")


class HandOverForm(CourseForm):
    owner = forms.ModelChoiceField(
        User.objects.filter(role__in=TEACHING_ROLES).order_by("username"),
        label="Instructor",
        empty_label=None,
    )
