"""Talking to the OpenID provider: the authorization code flow with PKCE, through Authlib."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from accounts.sso.config import DISCOVERY_PATH, OidcConfig, is_protected
from accounts.sso.models import LONGEST_NAME, LONGEST_SUBJECT
from common.errors import Refusal
from common.text import tidy

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5.0
PAUSE_SECONDS = 20  # after a timeout, so that a hung provider cannot hold every web thread
CACHE_SECONDS = 60  # of addresses and keys, and so how long a withdrawn key is still believed
CLOCK_SKEW_SECONDS = 120

_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_NAME_CLAIMS = ("preferred_username", "email", "name")


class SignOnFailed(Refusal):
    reason = "not verified"  # for the audit log
    message = (
        "Your organisation's reply could not be verified. "
        "Try again, and tell your admin if it goes on."
    )

    def __init__(self) -> None:
        super().__init__(self.message)


class Unreachable(SignOnFailed):
    reason = "provider out of reach"
    message = "Your organisation's sign-in cannot be reached. Try again shortly."


class Declined(SignOnFailed):
    reason = "refused by the provider"
    message = "Your organisation did not sign you in. If you did not cancel, ask its IT for access."


class Misconfigured(SignOnFailed):
    reason = "wrongly set up"
    message = "Single sign-on is not set up correctly. Tell your admin: the server's log says why."


@dataclass(frozen=True)
class Challenge:
    """What ties the provider's reply to the request that it answers."""

    state: str
    nonce: str
    code_verifier: str
    redirect_uri: str


@dataclass(frozen=True)
class Profile:
    """Whom the provider vouches for. Only the issuer and subject identify them."""

    issuer: str
    subject: str
    preferred_username: str = ""
    email: str = ""
    name: str = ""

    @property
    def label(self) -> str:
        return (self.email or self.preferred_username or self.name or self.subject)[:LONGEST_NAME]


class Provider:
    """One process's client. It keeps nothing that another process would need."""

    def __init__(self, config: OidcConfig) -> None:
        self.config = config
        self._cached: Any = None
        self._cached_until = self._paused_until = 0.0

    def authorization_url(self, redirect_uri: str, *, ask_again: bool) -> tuple[str, Challenge]:
        """Return where to send the browser. `ask_again` sets aside who is signed in there."""
        options = {"prompt": "login"} if ask_again else {}
        with self._failures_as(Misconfigured):
            made = self._client().create_authorization_url(redirect_uri, **options)
        challenge = Challenge(made["state"], made["nonce"], made["code_verifier"], redirect_uri)
        return made["url"], challenge

    def identify(self, challenge: Challenge, reply: Mapping[str, str]) -> Profile:
        """Redeem the code in the query that the browser came back with, and check the ID token."""
        if "error" in reply or not reply.get("code"):
            error, description = reply.get("error"), reply.get("error_description", "")
            logger.warning("Single sign-on was refused: %.100r %.300r", error, description)
            raise Declined
        with self._failures_as(Misconfigured):
            client = self._client()
        with self._failures_as(SignOnFailed):
            token = client.fetch_access_token(
                challenge.redirect_uri, code=reply["code"], code_verifier=challenge.code_verifier
            )
            claims = token["userinfo"] = _verified_claims(client, token, challenge.nonce)
        if not any(map(claims.get, _NAME_CLAIMS)):
            # Some providers give names only on request. Nobody is turned away for lack of one.
            with suppress(Exception):
                if is_protected(client.server_metadata["userinfo_endpoint"]):
                    claims = {**client.userinfo(token=token), **claims}
        names = {name: _printable(claims.get(name)) for name in _NAME_CLAIMS}
        return Profile(self.config.issuer, claims["sub"], **names)

    def _client(self) -> Any:
        if time.monotonic() >= self._cached_until:
            self._cached = _discover(self.config)
            self._cached_until = time.monotonic() + CACHE_SECONDS
        return self._cached

    @contextmanager
    def _failures_as(self, failure: type[SignOnFailed]) -> Iterator[None]:
        """Log what went wrong for the admin, and raise what the person should be told."""
        import requests

        if time.monotonic() < self._paused_until:
            raise Unreachable
        began = time.monotonic()
        try:
            yield
        except Exception as error:  # a malformed reply can fail in any way at all
            logger.warning("Single sign-on failed: %s: %.500r", type(error).__name__, str(error))
            self._cached_until = 0
            if time.monotonic() - began >= TIMEOUT_SECONDS:
                self._paused_until = time.monotonic() + PAUSE_SECONDS
            status = getattr(getattr(error, "response", None), "status_code", 0)
            if isinstance(error, requests.exceptions.SSLError):
                failure = Misconfigured
            elif isinstance(error, requests.ConnectionError | requests.Timeout) or status >= 500:
                failure = Unreachable
            elif getattr(error, "error", None) in ("invalid_client", "unauthorized_client"):
                failure = Misconfigured
            raise failure from error


@cache
def provider_for(config: OidcConfig) -> Provider:
    return Provider(config)


def _discover(config: OidcConfig) -> Any:
    """Return an Authlib client for the provider's present addresses. It checks the issuer."""
    # Imported late, since most commands and many installations never need it.
    from authlib.integrations.django_client import OAuth

    client = OAuth().register(
        "sso",
        client_id=config.client_id,
        client_secret=config.client_secret,
        server_metadata_url=config.issuer + DISCOVERY_PATH,
        client_kwargs={
            "scope": "openid profile email",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    metadata = client.load_server_metadata()
    for name in _ENDPOINTS:
        if not is_protected(metadata.get(name, "")):
            raise ValueError(f"The provider's {name} is not an https:// address.")
    methods = metadata.get("token_endpoint_auth_methods_supported") or []
    if "client_secret_post" in methods and "client_secret_basic" not in methods:
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


def _verified_claims(client: Any, token: Mapping[str, Any], nonce: str) -> dict[str, Any]:
    """Check the ID token's signature, issuer, audience, expiry and nonce, and return its claims."""
    from authlib.common.errors import AuthlibBaseError

    try:
        claims = client.parse_id_token(token, nonce, leeway=CLOCK_SKEW_SECONDS)
    except AuthlibBaseError:
        # Authlib notices a new key only under a new id, and only once a minute.
        client.fetch_jwk_set(force=True)
        claims = client.parse_id_token(token, nonce, leeway=CLOCK_SKEW_SECONDS)
    if claims is None:
        raise ValueError("The provider sent no ID token.")
    subject = claims["sub"]
    if not (isinstance(subject, str) and subject.isprintable()):
        raise ValueError("The ID token's subject is not text.")
    if not 0 < len(subject) <= LONGEST_SUBJECT:
        raise ValueError("The ID token's subject is empty or too long.")
    return dict(claims)


def _printable(claim: object) -> str:
    text = " ".join(tidy(claim).split()) if isinstance(claim, str) else ""
    return "".join(filter(str.isprintable, text))[:LONGEST_NAME]
