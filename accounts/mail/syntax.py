"""Which e-mail addresses can be written to. The settings import this."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

LONGEST_ADDRESS = 254


def wire_form(address: str) -> str | None:
    """Return the address in ASCII, as SMTP carries it, or None if it cannot be written to."""
    local, _, domain = address.rpartition("@")
    # A header would decode =?…?=, and a quoted part may hold anything.
    if len(address) > LONGEST_ADDRESS or not local.isascii() or '"' in local or "=?" in local:
        return None
    try:
        validate_email(address)
        return f"{local}@{domain.encode('idna').decode()}"
    except (ValidationError, UnicodeError):
        return None
