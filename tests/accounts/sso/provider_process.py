"""oidc-provider-mock in a process of its own, made to check PKCE and to fail on demand."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import parse_qs, quote, urlsplit

import requests

from tests.support.services import free_port, listening, wait_until


class ProviderProcess:
    def __init__(self, port):
        self.issuer = f"http://127.0.0.1:{port}"

    def register(self, redirect_uri, method="client_secret_basic"):
        """Return a new client's id and secret. The provider holds it to this address and method."""
        asked = {"redirect_uris": [redirect_uri], "token_endpoint_auth_method": method}
        client = requests.post(f"{self.issuer}/oauth2/clients", json=asked).json()
        return client["client_id"], client["client_secret"]

    def add_person(self, subject, **claims):
        requests.put(f"{self.issuer}/users/{quote(subject)}", json=claims).raise_for_status()

    def behave(self, **faults):
        """Set the faults that `_serve` reads, in place of any earlier ones."""
        requests.put(f"{self.issuer}/faults", json=faults).raise_for_status()

    def answer(self, url, **form):
        """Submit the provider's sign-in page. Return where it sends the browser."""
        assert url.startswith(self.issuer), url
        return requests.post(url, form, allow_redirects=False).headers["Location"]


@contextmanager
def provider_process():
    port = free_port()
    process = subprocess.Popen([sys.executable, "-W", "ignore", "-m", __name__, str(port)])
    try:
        wait_until(lambda: listening(port) or process.poll() is not None)
        yield ProviderProcess(port)
    finally:
        process.kill()
        process.wait()


def _adapt_mock(issuer, key):
    """Give the mock, at 0.3.4, what Authlib 1.10 has renamed."""
    from authlib.oauth2 import OAuth2Request
    from oidc_provider_mock._app import OpenIDCode

    OAuth2Request.redirect_uri = property(lambda self: self.payload.redirect_uri)
    OAuth2Request.data = property(lambda self: self.payload.data)
    OpenIDCode.get_client_claims = lambda self, client: {"iss": issuer}
    OpenIDCode.resolve_client_private_key = lambda self, client: key


def _serve(port):
    import flask
    import oidc_provider_mock
    import waitress
    from authlib.oauth2.rfc7636 import create_s256_code_challenge
    from joserfc import jws, jwt
    from joserfc.jwk import OctKey, RSAKey
    from joserfc.util import urlsafe_b64encode

    keys = {name: RSAKey.generate_key(2048) for name in ("first", "second")}
    _adapt_mock(f"http://127.0.0.1:{port}", keys["first"])
    app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
    request, faults, challenges = flask.request, {}, {}

    @app.put("/faults")
    def set_faults():
        faults.clear()
        faults.update(request.json)
        return ""

    @app.before_request
    def interfere():
        if request.path == faults.get("at"):
            time.sleep(faults.get("delay", 0))
            return "<h1>Maintenance</h1>", faults.get("status", 200)
        if request.path == "/oauth2/token":
            proof = create_s256_code_challenge(request.form.get("code_verifier", ""))
            if proof != challenges.get(request.form["code"]):
                return {"error": "invalid_grant"}, 400
        return None

    def id_token(original):
        claims = json.loads(jws.extract_compact(original.encode()).payload)
        claims = {k: v for k, v in (claims | faults.get("claims", {})).items() if v is not None}
        header = {"alg": faults.get("alg", "RS256"), "kid": faults.get("kid", "1")}
        if header["alg"] == "none":
            parts = (urlsafe_b64encode(json.dumps(part).encode()) for part in (header, claims))
            return b".".join([*parts, b""]).decode()
        key = keys[faults.get("signs_with", "first")]
        if header["alg"] == "HS256":
            key = OctKey.import_key(key.as_dict()["n"])
        return jwt.encode(header, claims, key)

    @app.after_request
    def rewrite(response):
        if code := parse_qs(urlsplit(response.location or "").query).get("code"):
            if request.args.get("code_challenge_method") == "S256":
                challenges[code[0]] = request.args["code_challenge"]
        elif response.location:  # a refusal, from which the mock leaves out the state
            response.location += f"&state={request.args['state']}"
        elif response.is_json and response.status_code == 200:
            body = response.json
            if "id_token" in body:
                body["id_token"] = id_token(body["id_token"])
                if faults.get("no_id_token"):
                    del body["id_token"]
            elif "keys" in body:
                key = keys[faults.get("publishes", "first")].as_dict(private=False)
                body["keys"] = [key | {"kid": faults.get("kid", "1")}]
            elif "jwks_uri" in body:
                body |= faults.get("metadata", {})
            response.data = json.dumps(body)
        elif response.mimetype == "text/html":  # its pages link to the internet for their style
            response.data = re.sub(
                rb"<link[^>]*>", b'<link rel="icon" href="data:,">', response.data
            )
        return response

    waitress.serve(app, host="127.0.0.1", port=port, _quiet=True)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
