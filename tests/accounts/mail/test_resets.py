"""Forgotten passwords, and the addresses that they depend on."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client

from accounts import sign_in as links
from accounts.audit.models import AuditEvent
from accounts.mail import resets
from accounts.mail.addresses import address_of
from accounts.mail.models import Mail, MailRequest
from accounts.mail.throttle import forget_old_requests
from accounts.models import User
from accounts.people import new_token
from accounts.sso.config import OidcConfig
from courses.enrolment.invitations import invite
from tests.accounts.signing import PASSWORD, choose_password, sign_in, token_works, with_password
from tests.support.courses import make_course
from tests.support.factories import make_collection, make_user
from tests.support.mail import deliver, let_pass, states, with_address

pytestmark = pytest.mark.django_db

EVA, NEW, ISSUER = "Eva@example.org", "a new pass phrase", "https://login.example.org"
REMINDER = '<a href="/account/address/">confirm an e-mail address</a>'


@pytest.fixture
def eva(inbox):
    return with_address(with_password(make_user("trainee", "eva")), EVA)


def ask(name, **headers):
    reply = Client().post("/sign-in/forgot/", {"name": name}, **headers)
    deliver()
    return reply


def opens(path):
    return Client().get(path).status_code == 302


def reset_by(path):
    client = Client()
    assert client.get(path).url == "/account/welcome/"
    choose_password(client, NEW, "/account/welcome/")
    return client


@pytest.mark.parametrize("typed", ["EVA", " eva@EXAMPLE.org "])
def test_a_reset_is_one_like_any_other(eva, inbox, typed):
    token = new_token(eva)
    eva.identities.create(issuer=ISSUER, subject="1", label="Eva")
    assert "Forgot your password?" in Client().get("/sign-in/").text
    ask(typed, HTTP_HOST="localhost:666", HTTP_X_FORWARDED_HOST="evil.example")
    assert inbox.recipients == [EVA] and opens(inbox.path())  # as a scanner would
    reset_by(inbox.path())
    assert (sign_in("eva", PASSWORD), sign_in("eva", NEW)) == (200, 302)
    assert not (token_works(token) or eva.identities.exists() or opens(inbox.path()))
    assert address_of(eva).confirmed_at
    details = AuditEvent.objects.filter(person=eva).values_list("detail", flat=True)
    assert {"password reset: asked for", "password reset: sent", "password reset"} <= set(details)


def test_asking_voids_nothing(eva, inbox, client_of):
    client, token = client_of(eva), new_token(eva)
    by_hand, before = links.sign_in_path(eva), User.objects.values().get(pk=eva.pk)
    ask("eva")
    let_pass(seconds=61)
    ask("eva")
    assert User.objects.values().get(pk=eva.pk) == before
    assert client.get("/account/").status_code == 200 and token_works(token)
    assert all(map(opens, [by_hand, inbox.path(0), inbox.path(1)]))


def test_the_reply_is_the_same_whoever_is_named(eva, inbox):
    make_user("trainee", "bare")
    with_address(make_user("trainee", "unsure"), "unsure@example.org", confirmed=False)
    with_address(make_user("trainee", "gone"), "gone@example.org")
    User.objects.filter(username="gone").update(is_active=False)
    seen = set()
    for name in ("eva", "nobody", "bare", "unsure", "unsure@example.org", "gone"):
        replies = [ask(name) for _ in range(4)]
        seen.add(tuple((r.status_code, r.get("Location"), *r.cookies) for r in replies))
    [replies] = seen
    assert [reply[0] for reply in replies] == [302, 302, 302, 429]
    assert inbox.recipients == [EVA]  # the second and third were second clicks
    assert "nobody" not in str(list(MailRequest.objects.values()))


def test_an_account_gets_three_an_hour_however_it_is_named(eva, inbox):
    for name in ("eva", EVA) * 3:
        assert ask(name).status_code == 302
        let_pass(minutes=2)
    assert len(inbox.messages) == 3
    MailRequest.objects.update(at=F("at") - timedelta(hours=1))
    forget_old_requests()
    assert not MailRequest.objects.exists()
    ask("eva")
    assert len(inbox.messages) == 4


def test_one_ip_address_has_a_limit_of_its_own(inbox, monkeypatch):
    monkeypatch.setattr(resets, "PER_IP_ADDRESS", 2)
    assert [ask(name).status_code for name in "abc"] == [302, 302, 429]
    assert ask("c", REMOTE_ADDR="127.0.0.2").status_code == 302


def test_a_reset_link_lasts_an_hour(eva, inbox, monkeypatch):
    ask("eva")
    mailed = links.mailed_sign_in_path(eva)
    for minutes, works in ((59, True), (61, False)):
        later = datetime.now() + timedelta(minutes=minutes)
        monkeypatch.setattr(links.LinkTokens, "_now", lambda _, later=later: later)
        assert opens(inbox.path()) == works and opens(mailed)


def test_accounts_that_share_an_address_each_get_their_own_link(eva, inbox):
    with_address(make_user("instructor", "dr.eva"), EVA)
    ask(EVA)
    assert "account, eva." in inbox.messages[0].get_content()
    reset_by(inbox.path(1))
    assert (sign_in("dr.eva", NEW), sign_in("eva", PASSWORD)) == (302, 302)


def test_a_change_of_address_voids_only_the_mailed_links_and_for_good(eva, inbox):
    ask("eva")
    by_hand = links.sign_in_path(eva)
    with_address(with_address(eva, "other@example.org"), EVA)
    assert opens(by_hand) and not opens(inbox.path())


def test_someone_who_only_signs_on_is_sent_there_instead(inbox, settings):
    user = with_address(make_user("trainee", "eva"), EVA)
    user.identities.create(issuer=ISSUER, subject="1", label="Eva")
    settings.OIDC = OidcConfig(ISSUER, "id", "secret")
    ask("eva")
    assert inbox.path() == "/sign-in/"
    settings.OIDC = None  # now they have no way in
    let_pass(minutes=2)
    ask("eva")
    assert opens(inbox.path())


def test_a_delayed_reset_is_dropped_once_they_are_in(eva, inbox):
    inbox.on_recipient = lambda to: "451 Later"
    ask("eva")
    inbox.behave()
    sign_in("eva", PASSWORD)
    let_pass(minutes=1)
    deliver()
    assert states() == {EVA: "cancelled"}


def test_admins_see_a_failed_reset_and_send_it_again(eva, inbox, admin, client_of):
    inbox.on_recipient = lambda to: "552 <b>Full</b>"
    ask("eva")
    client = client_of(admin)
    assert "Admin (1 not sent)" in client.get("/account/").text
    assert "Mail (1 not sent)" in client.get("/people/").text
    assert "552 &lt;b&gt;Full" in client.get("/mail/").text
    inbox.behave()
    again = {"again": Mail.objects.get().pk}
    for _ in range(2):
        client.post("/mail/", again)
        deliver()
    assert len(inbox.messages) == 1 and opens(inbox.path())
    assert "not sent)" not in client.get("/people/").text


def test_an_admins_test_gets_its_verdict_at_once(inbox, admin, client_of):
    client = client_of(admin)
    inbox.on_recipient = lambda to: "451 Later"
    page = client.post("/mail/", {"address": EVA}, follow=True).text
    assert ">Waiting<" in page and ">Sent<" not in page and "No worker is running" in page
    deliver()
    assert ">Not sent<" in client.get("/mail/").text
    inbox.behave()
    client.post("/mail/", {"address": EVA})
    deliver()
    assert ">Sent<" in client.get("/mail/").text and inbox.path() == "/"


def test_ones_own_address_needs_the_password_and_then_the_link(member, inbox, client_of, admin):
    client = client_of(member)
    client.post("/account/address/", {"address": EVA, "password": "wrong"})
    assert not address_of(member)
    client.post("/account/address/", {"address": EVA, "password": PASSWORD})
    deliver()
    assert member.username not in inbox.messages[0].get_content()
    with_address(admin, EVA, confirmed=False)
    for stranger in (Client(), client_of(admin)):
        stranger.get(inbox.path())
    assert not (address_of(member).confirmed_at or address_of(admin).confirmed_at)
    client.get(inbox.path())
    assert address_of(member).confirmed_at
    client.post("/account/address/", {"address": "", "password": PASSWORD})
    assert not address_of(member) and not Mail.objects.exists()


def test_someone_invited_can_give_an_address_and_later_reset(instructor, inbox):
    invitation = invite(make_course(instructor, [], make_collection(2)), 7).get_absolute_url()
    client, form = Client(), {"username": "eva", "password1": PASSWORD, "password2": PASSWORD}
    assert "valid email" in client.post(invitation, form | {"address": "eva@"}).text
    client.post(invitation, form | {"address": EVA})
    deliver()
    client.get(inbox.path())
    ask(EVA)
    reset_by(inbox.path())
    assert sign_in("eva", NEW) == 302
    assert Client().post(invitation, form | {"username": "bo", "address": ""}).status_code == 302


def test_whoever_could_not_reset_is_told_on_signing_in(member, inbox, settings, admin, client_of):
    def is_reminded(**more):
        form = {"username": member.username, "password": PASSWORD, **more}
        return REMINDER in Client().post("/sign-in/", form, follow=True).text

    assert is_reminded() and not is_reminded(next="/account/")
    with_address(member, EVA, confirmed=False)
    assert is_reminded() and "1 person has a password" in client_of(admin).get("/mail/").text
    with_address(member, EVA)
    assert not is_reminded()
    with_address(member, "")
    settings.MAIL = None
    assert not is_reminded()


def test_a_reset_is_offered_to_someone_locked_out_and_ends_the_pause(eva, inbox):
    for _ in range(5):
        page = Client().post("/sign-in/", {"username": "eva", "password": "wrong"})
    assert page.status_code == 429 and "/sign-in/forgot/" in page.text
    ask("eva")
    reset_by(inbox.path())
    assert sign_in("eva", NEW) == 302


def test_confirmations_cannot_be_used_to_flood_others(trainee, inbox, client_of):
    client = client_of(trainee)
    for number in range(5):
        reply = client.post("/account/address/", {"address": f"p{number}@example.org"})
        deliver()
    assert len(inbox.messages) == 3 and "asked too often" in reply.text
    assert address_of(trainee).address == "p2@example.org"
    client.get(inbox.path(0))
    assert not address_of(trainee).confirmed_at


def test_a_reset_by_an_admins_link_distrusts_an_address_that_an_intruder_may_have_set(eva, inbox):
    client = reset_by(links.sign_in_path(eva))
    assert REMINDER in client.get("/account/").text
    ask("eva")
    assert not inbox.messages


def test_an_admin_sets_an_address_and_mails_a_link(trainee, inbox, admin, client_of):
    client, page = client_of(admin), f"/people/{trainee.pk}/address/"
    client.post(page, {"address": EVA, "send": ""})
    deliver()
    assert address_of(trainee).confirmed_at and opens(inbox.path())
    with_address(trainee, "unseen@example.org", confirmed=False)
    stale = client.post(page, {"address": EVA, "initial-address": EVA, "send": ""})
    assert "has changed since" in stale.text and not address_of(trainee).confirmed_at


@pytest.mark.django_db(transaction=True)
def test_simultaneous_requests_keep_to_the_limit_and_queue_one_mail(start_smtp):
    start_smtp()
    with_address(make_user("trainee", "eva"), EVA)

    def request(_):
        with closing(connection):
            return Client().post("/sign-in/forgot/", {"name": "eva"}).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(request, range(6))) == [302] * 3 + [429] * 3
    assert states() == {EVA: "waiting"}
