from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest

from accounts.hashers import is_outdated
from accounts.lockout import is_own_password
from accounts.models import Role, User
from accounts.names import NAME_RULE
from common.web.forms import EditForm

PASSWORD_RULE = "At least 8 characters, and not a common password."


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That name and password do not match. Capitals matter in the password.",
    }

    def clean_username(self) -> str:
        """Return the name as typed or, if accounts share it, as the password's owner spells it."""
        typed: str = self.cleaned_data["username"]
        accounts = User.objects.named(typed)
        if len(accounts) < 2:
            return typed
        owners = [user for user in accounts if user.check_password(self.data.get("password", ""))]
        return next((user.username for user in owners if user.is_active), typed)

    def clean(self) -> dict[str, Any]:
        """Also upgrade an old hash. That voids the person's links, as this sign-in does anyway."""
        cleaned = super().clean()
        if (user := self.user_cache) and is_outdated(user.password):
            user.rehash_password(cleaned["password"])
        return cleaned


class OwnPasswordField(forms.CharField):
    """Asks someone who is signed in for their password again."""

    def __init__(self, request: HttpRequest, label: str) -> None:
        widget = forms.PasswordInput({"autocomplete": "current-password"})
        super().__init__(label=label, strip=False, widget=widget)
        self.request = request

    def clean(self, value: Any) -> str:
        password: str = super().clean(value)
        if not is_own_password(self.request, password):
            raise forms.ValidationError("That is not your password.")
        return password


class NewPersonForm(forms.Form):
    name = forms.CharField(label="Sign-in name", help_text=NAME_RULE)
    full_name = forms.CharField(required=False, max_length=150)
    role = forms.ChoiceField(choices=Role.choices)


class PersonForm(EditForm, forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["first_name", "role", "is_active"]
        labels = {"first_name": "Full name", "is_active": "May sign in"}
        help_texts = {"is_active": "Suspending stops their tokens too, and keeps their answers."}
