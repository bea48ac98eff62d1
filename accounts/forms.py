from django import forms

from accounts.models import Role, User


class NewPersonForm(forms.Form):
    name = forms.CharField(label="Sign-in name", help_text="Letters, digits and @ . + - _")
    full_name = forms.CharField(required=False, max_length=150)
    role = forms.ChoiceField(choices=Role.choices)


class PersonForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["first_name", "role", "is_active"]
        labels = {"first_name": "Full name", "is_active": "May sign in"}
        help_texts = {"is_active": "Suspending stops their tokens too, and keeps their answers."}
