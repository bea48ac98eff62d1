from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from accounts.mail.syntax import LONGEST_ADDRESS, wire_form
from accounts.models import User
from common.web.forms import EditForm


class AddressField(forms.EmailField):
    def __init__(self, label: str = "E-mail address", **options: Any) -> None:
        super().__init__(label=label, max_length=LONGEST_ADDRESS, **options)

    def clean(self, value: Any) -> str:
        address: str = super().clean(value)
        if address and not wire_form(address):
            raise ValidationError("Mail cannot be sent to an address of this form.")
        return address


class ResetForm(forms.Form):
    name = forms.CharField(
        label="Sign-in name or e-mail address",
        max_length=LONGEST_ADDRESS,
        widget=forms.TextInput(
            {"autofocus": True, "autocapitalize": "none", "autocomplete": "username"}
        ),
    )


class TestForm(forms.Form):
    address = AddressField("Send a test to")


class PersonsAddressForm(EditForm, forms.Form):
    address = AddressField(required=False)


class OwnAddressForm(forms.Form):
    address = AddressField(
        required=False, help_text="Saving mails it a link to confirm. Leave it empty to remove it."
    )
    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, data: Any, user: User, address: str, *, asks_password: bool) -> None:
        super().__init__(data, initial={"address": address})
        self.user = user
        if not asks_password:
            del self.fields["password"]

    def clean_password(self) -> None:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise ValidationError("That is not your password.")
