"""What is believed of the provider, and what happens when it fails."""

from dataclasses import replace

import pytest

from accounts.audit.models import AuditEvent
from accounts.sso import provider as client
from tests.accounts.sso.visiting import CONFIRM, Visitor, configure, text
from tests.support.services import free_port

pytestmark = pytest.mark.one_database

DISCOVERY = "/.well-known/openid-configuration"
ANY_ALGORITHM = {"id_token_signing_alg_values_supported": ["RS256", "HS256", "none"]}


@pytest.fixture
def eva(provider):
    first = Visitor(provider)
    first.join()
    return first.user


def failures():
    return list(AuditEvent.objects.filter(kind="sign_in_failed").values_list("detail", flat=True))


@pytest.mark.parametrize(
    "fault",
    [
        {"claims": {"iss": "https://other.example"}},
        {"claims": {"aud": "another client"}},
        {"claims": {"exp": 1_000_000_000}},
        {"claims": {"exp": None}},
        {"claims": {"nonce": "another"}},
        {"claims": {"nonce": None}},
        {"claims": {"sub": ""}},
        {"claims": {"sub": "s-1\0"}},
        {"claims": {"sub": "s" * 256}},
        {"signs_with": "second"},
        {"alg": "none", "metadata": ANY_ALGORITHM},
        {"alg": "HS256", "metadata": ANY_ALGORITHM},
        {"no_id_token": True},
        {"at": "/oauth2/token"},
        {"at": "/jwks"},
    ],
    ids=lambda fault: str(fault)[:40],
)
def test_a_faulty_token_signs_nobody_in(provider, visitor, eva, fault):
    provider.behave(**fault)
    client.provider_for.cache_clear()
    assert "could not be verified" in text(visitor.sign_on())
    assert not visitor.user
    assert failures() == ["single sign-on: not verified"]
    provider.behave()
    visitor.sign_on()
    assert visitor.user == eva


def test_a_reply_works_only_in_the_browser_that_asked(provider, visitor, eva):
    reply = provider.answer(visitor.leave(), sub="s-1")
    other = Visitor(provider)
    own_state = other.leave().partition("state=")[2].partition("&")[0]
    assert "try again" in text(other.get(reply, follow=True))
    # Under its own state, the code fails the provider's PKCE check.
    swapped = f"{reply.partition('state=')[0]}state={own_state}"
    assert "could not be verified" in text(other.get(swapped, follow=True))
    assert not other.user
    visitor.get(reply)
    assert visitor.user == eva


@pytest.mark.parametrize("kid", ["1", "2"], ids=["same id", "new id"])
def test_a_new_key_works_at_once(provider, visitor, eva, kid):
    provider.behave(signs_with="second", publishes="second", kid=kid)
    visitor.sign_on()
    assert visitor.user == eva


def test_a_withdrawn_key_stops_working(provider, visitor, monkeypatch):
    monkeypatch.setattr(client, "CACHE_SECONDS", 0)
    Visitor(provider).join()
    provider.behave(signs_with="first", publishes="second")
    assert "could not be verified" in text(visitor.sign_on())


def test_another_process_can_finish_a_sign_on(visitor, eva):
    url = visitor.leave()
    client.provider_for.cache_clear()
    visitor.come_back(url)
    assert visitor.user == eva


def test_a_refusal_keeps_the_way_onward_and_shows_none_of_its_text(provider, visitor):
    reply = provider.answer(visitor.leave(next="/progress/"), action="deny")
    assert "access_denied" in reply
    page = visitor.get(f"{reply}&error_description=Call+555", follow=True)
    assert page.redirect_chain == [("/sign-in/?next=/progress/", 302)]
    assert "did not sign you in" in text(page)
    assert "Call 555" not in text(page)
    assert failures() == ["single sign-on: refused by the provider"]


def test_a_refusal_without_a_state_is_still_called_one(visitor):
    page = visitor.get("/sign-in/sso/callback/?error=access_denied", follow=True)
    assert "did not sign you in" in text(page)


def test_passwords_work_while_the_provider_is_down(visitor, member, settings):
    settings.OIDC = replace(settings.OIDC, issuer=f"http://127.0.0.1:{free_port()}")
    assert "cannot be reached" in text(visitor.get("/sign-in/sso/", follow=True))
    visitor.use_password(member)
    assert visitor.user == member


@pytest.mark.parametrize("path", ["/oauth2/token", "/jwks"])
def test_the_provider_fails_half_way(provider, visitor, path):
    provider.behave(at=path, status=503)
    assert "cannot be reached" in text(visitor.sign_on())


@pytest.mark.parametrize("path", [DISCOVERY, "/oauth2/token", "/jwks"])
def test_a_hung_provider_is_given_up_on_and_then_left_alone(provider, visitor, monkeypatch, path):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 1)
    provider.behave(at=path, delay=2)
    page = visitor.get("/sign-in/sso/", follow=True) if path == DISCOVERY else visitor.sign_on()
    assert "cannot be reached" in text(page)
    provider.behave()
    assert visitor.leave().startswith("/sign-in/?")


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        ({"metadata": {"issuer": "https://other.example"}}, "other.example"),
        ({"metadata": {"token_endpoint": "http://other.example"}}, "token_endpoint"),
        ({"at": DISCOVERY, "status": 404}, "404"),
    ],
)
def test_a_wrong_issuer_is_explained_in_the_log(provider, visitor, caplog, fault, logged):
    provider.behave(**fault)
    assert visitor.leave().startswith("/sign-in/?")
    assert "not set up correctly" in text(visitor.get("/sign-in/"))
    assert logged in caplog.text


def test_a_wrong_secret_is_explained_in_the_log(visitor, settings, caplog):
    settings.OIDC = replace(settings.OIDC, client_secret="mistyped")
    assert "not set up correctly" in text(visitor.sign_on())
    assert "invalid_client" in caplog.text
    assert "mistyped" not in caplog.text


def test_a_provider_that_takes_the_secret_only_in_the_body(provider, visitor, settings):
    configure(settings, provider, "http://testserver", method="client_secret_post")
    provider.behave(metadata={"token_endpoint_auth_methods_supported": ["client_secret_post"]})
    assert visitor.sign_on().redirect_chain == [(CONFIRM, 302)]


def test_names_are_asked_for_if_the_token_has_none(provider, visitor):
    nameless = dict.fromkeys(["preferred_username", "email", "name"])
    provider.behave(claims=nameless, at="/userinfo", status=500)
    assert "will be trainee." in text(visitor.sign_on())
    provider.behave(claims=nameless)
    assert "will be eva." in text(visitor.sign_on())


def test_behind_a_proxy_the_public_address_is_used(provider, visitor, settings):
    settings.PUBLIC_URL, settings.SESSION_COOKIE_SECURE = "https://quiz.example.org", True
    configure(settings, provider, settings.PUBLIC_URL)
    reply = provider.answer(visitor.leave(), sub="s-1")
    assert reply.startswith("https://quiz.example.org/sign-in/sso/callback/?")
    assert visitor.get(reply).url == CONFIRM
    assert all(cookie["secure"] for cookie in visitor.cookies.values() if cookie.value)
