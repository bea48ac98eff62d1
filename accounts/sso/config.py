"""The environment variables that switch single sign-on on. The settings import this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from common.errors import Refusal

VARIABLES = ("ENDOQUIZ_OIDC_ISSUER", "ENDOQUIZ_OIDC_CLIENT_ID", "ENDOQUIZ_OIDC_CLIENT_SECRET")
DISCOVERY_PATH = "/.well-known/openid-configuration"
LONGEST_ISSUER = 500


@dataclass(frozen=True)
class OidcConfig:
    issuer: str  # without a final slash
    client_id: str
    client_secret: str = field(repr=False)


def read_config(environment: Mapping[str, str]) -> OidcConfig | None:
    """Return the configuration, or None if none of it is given."""
    values = {name: environment.get(name, "").strip() for name in VARIABLES}
    missing = [name for name, value in values.items() if not value]
    if len(missing) == len(VARIABLES):
        return None
    if missing:
        raise Refusal(
            f"Single sign-on also needs {' and '.join(missing)}. "
            "Set all three ENDOQUIZ_OIDC_ variables, or none."
        )
    issuer, client_id, client_secret = values.values()
    issuer = issuer.rstrip("/").removesuffix(DISCOVERY_PATH).rstrip("/")
    if not is_protected(issuer) or set(issuer) & set("?# ") or len(issuer) > LONGEST_ISSUER:
        raise Refusal(
            "ENDOQUIZ_OIDC_ISSUER must be the provider's https:// address, with no query, "
            "such as https://login.example.org/realms/staff."
        )
    return OidcConfig(issuer, client_id, client_secret)


def is_protected(url: str) -> bool:
    """Return whether what is sent to this address is encrypted, or stays on this machine."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in ("localhost", "127.0.0.1", "::1")
    return parts.scheme == "https" and bool(parts.hostname)
