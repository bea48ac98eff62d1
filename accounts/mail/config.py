"""The environment variables that switch mail on. The settings import this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parseaddr
from typing import Any, Literal
from urllib.parse import urlsplit

import environ

from accounts.mail.syntax import wire_form
from common.errors import Refusal

Encryption = Literal["none", "STARTTLS", "TLS"]

# Not django-environ's other schemes: they would print or store links, or call a dropped mail sent.
_SCHEMES: dict[str, tuple[Encryption, int]] = {
    "smtp": ("none", 25),
    "smtp+tls": ("STARTTLS", 587),
    "smtps": ("STARTTLS", 587),
    "smtp+ssl": ("TLS", 465),
}
# It never quotes the value, which holds a password.
_MALFORMED = (
    "EMAIL_URL must be like smtp+tls://USER:PASSWORD@HOST:587, or begin with smtp+ssl:// or "
    "smtp://, with nothing after the port. USER and PASSWORD come together or not at all, in "
    "ASCII, with @ : / ? # % written as %40 %3A %2F %3F %23 %25."
)


@dataclass(frozen=True)
class MailConfig:
    host: str
    port: int
    encryption: Encryption
    user: str
    password: str = field(repr=False)
    sender: str
    sender_name: str


def read_mail_config(environment: Mapping[str, str]) -> MailConfig | None:
    """Return the configuration, or None if EMAIL_URL is not set."""
    if not (url := environment.get("EMAIL_URL", "").strip()):
        return None
    parsed = _parse(url)
    encryption, usual_port = _SCHEMES[urlsplit(url).scheme]
    host, port = parsed["EMAIL_HOST"], parsed["EMAIL_PORT"] or usual_port
    user, password = parsed["EMAIL_HOST_USER"] or "", parsed["EMAIL_HOST_PASSWORD"] or ""
    if bool(user) != bool(password) or not (user + password).isascii():
        raise Refusal(_MALFORMED)
    if port == 465 and encryption != "TLS":
        raise Refusal("For port 465, EMAIL_URL must begin with smtp+ssl://.")
    if password and encryption == "none" and host not in ("localhost", "127.0.0.1", "::1"):
        raise Refusal("EMAIL_URL would send its password unencrypted. Begin it with smtp+tls://.")
    site = _public_host(environment.get("ENDOQUIZ_URL", ""))
    usual_sender = wire_form(user) or wire_form(f"endoquiz@{site}") or "endoquiz@localhost"
    name, sender = _sender(environment.get("ENDOQUIZ_MAIL_FROM", "").strip() or usual_sender)
    return MailConfig(host, port, encryption, user, password, sender, name)


def _parse(url: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url)
        is_bare = parts.path in ("", "/") and not (parts.query or parts.fragment)
        if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and is_bare:
            parts.hostname.encode("idna")  # as connecting will
            return dict(environ.Env.email_url_config(url))
    except ValueError:
        pass
    raise Refusal(_MALFORMED)


def _public_host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.hostname
    except ValueError:
        pass
    raise Refusal(
        "EMAIL_URL also needs ENDOQUIZ_URL, such as https://endoquiz.example.org, "
        "since the links in mail lead there."
    )


def _sender(text: str) -> tuple[str, str]:
    name, typed = parseaddr(text)
    if not (text.isprintable() and text.count("@") == 1 and (address := wire_form(typed))):
        raise Refusal(
            "ENDOQUIZ_MAIL_FROM must be one address, such as endoquiz@example.org "
            "or Endoscopy school <endoquiz@example.org>."
        )
    return name or "EndoQuiz", address
