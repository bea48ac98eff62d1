from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.forms import BaseUserCreationForm, UsernameField

from accounts.forms import PASSWORD_RULE
from accounts.mail.forms import AddressField
from accounts.models import User
from accounts.names import NAME_RULE


class InvitationForm(forms.Form):
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=365, initial=14)


class RosterForm(forms.Form):
    file = forms.FileField(
        label="Roster file",
        help_text="CSV or Excel, with a column of usernames, email addresses or names.",
    )


class SignUpForm(BaseUserCreationForm[User]):
    class Meta:
        model = User
        fields = ["first_name", "username"]
        labels = {"first_name": "Full name", "username": "Sign-in name"}
        help_texts = {"username": NAME_RULE}
        field_classes = {"username": UsernameField}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["username"].widget.attrs["autofocus"]
        self.fields["password1"].help_text = PASSWORD_RULE
        self.fields["password2"].help_text = ""
        if settings.MAIL:
            why = "Optional. With it, you can reset a forgotten password."
            self.fields["address"] = AddressField(required=False, help_text=why)
