from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from accounts.mail.syntax import LONGEST_ADDRESS, wire_form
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
