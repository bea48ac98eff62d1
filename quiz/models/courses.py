"""A released migration imports this function from here."""

import secrets


def new_token() -> str:
    return secrets.token_urlsafe(24)
