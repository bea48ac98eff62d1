from django import forms

from accounts.models import Role, User


class CourseForm(forms.Form):
    name = forms.CharField(max_length=100, label="Course name")


class HandOverForm(CourseForm):
    owner = forms.ModelChoiceField(
        User.objects.exclude(role=Role.TRAINEE).order_by("username"),
        label="Instructor",
        empty_label=None,
    )
