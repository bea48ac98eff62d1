"""The default invitation token, which a released migration imports from here."""

import secrets


def new_token() -> str:
    return secrets.token_urlsafe(24)
