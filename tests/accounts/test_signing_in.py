import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from accounts.audit.models import AuditEvent
from accounts.sign_in import sign_in_path
from endoquiz.erasure.services import erase_person
from tests.accounts.signing import PASSWORD, choose_password, sign_in, with_password
from tests.support.factories import make_user


def test_changing_a_password_needs_the_old_one_and_ends_other_sign_ins(member, client_of):
    here, elsewhere = client_of(member), client_of(member)
    assert choose_password(here, "goblet cells again").status_code == 200
    assert choose_password(here, "goblet cells again", old_password=PASSWORD).status_code == 302
    assert here.get("/account/").status_code == 200
    assert elsewhere.get("/account/").status_code == 302


def test_guessing_locks_one_name_at_one_address(member, instructor):
    with_password(instructor)
    name = member.username
    for spelling in (name, name.upper(), name.title(), f" {name}", name):
        sign_in(spelling, "a guess")
    assert sign_in(name, PASSWORD) == 429
    assert sign_in(instructor.username, PASSWORD) == 302
    assert sign_in(name, PASSWORD, "127.0.0.2") == 302


@pytest.mark.parametrize("page", ["/account/", "/account/address/"])
def test_guessing_while_signed_in_is_paused_and_audited(member, client_of, inbox, page):
    def give(password):
        asked = {"old_password": password, "password": password, "address": "eva@example.org"}
        new = dict.fromkeys(("new_password1", "new_password2"), "goblet cells again")
        return client.post(page, asked | new)

    client = client_of(member)
    for _ in range(4):
        assert "That is not your password" in give("a guess").text
    for password in ("a guess", PASSWORD):
        assert "nothing was changed. Try again in 15 minutes" in give(password).text
    assert sign_in(member.username, PASSWORD) == 429
    lines = AuditEvent.objects.filter(person=member, detail__startswith="password asked again")
    assert sorted(lines.values_list("detail", "times")) == [
        ("password asked again: locked out", 2),
        ("password asked again: wrong", 4),
    ]
    assert not re.search("guess|goblet|eva@", str(list(AccessAttempt.objects.values())))
    minutes_pass(16)
    assert give(PASSWORD).status_code == 302


def test_the_right_password_when_asked_again_ends_no_pause_at_another_address(member, client_of):
    client = client_of(member)
    for _ in range(5):
        sign_in(member.username, "a guess", "127.0.0.2")
    for password in ("a slip", PASSWORD):
        client.post("/account/", {"old_password": password})
    assert list(AccessAttempt.objects.values_list("ip_address", flat=True)) == ["127.0.0.2"]


def minutes_pass(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def attempt(name, password, browser="tablet"):
    data = {"username": name, "password": password}
    return Client().post("/sign-in/", data, HTTP_USER_AGENT=browser)


def test_attempts_do_not_prolong_the_pause_and_the_page_says_what_is_left(member):
    pages = [attempt(member.username, "a guess") for _ in range(5)]
    assert "15 more minutes" in pages[-1].text
    minutes_pass(9)
    assert "6 more minutes" in attempt(member.username, "a guess").text
    minutes_pass(5)
    assert "1 more minute." in attempt(member.username, PASSWORD, "phone").text
    minutes_pass(1)
    assert sign_in(member.username, PASSWORD) == 302


def test_the_time_left_is_true_when_two_browsers_guessed(member):
    for _ in range(4):
        attempt(member.username, "a guess")
    minutes_pass(10)
    assert "5 more minutes" in attempt(member.username, "a guess", "phone").text
    minutes_pass(5)
    assert sign_in(member.username, PASSWORD) == 302


def test_a_link_ends_the_pause(member, client):
    for _ in range(5):
        sign_in(member.username, "a guess")
    client.get(sign_in_path(member))
    choose_password(client, "goblet cells again")
    assert sign_in(member.username, "goblet cells again") == 302


def test_a_name_too_long_for_any_account_is_just_wrong(db):
    assert sign_in("ß" * 300, PASSWORD) == 200


def test_erasing_someone_forgets_attempts_under_any_spelling(admin):
    person = make_user("trainee", "Işık.Strauß")
    sign_in("IŞIK.STRAUSS", "a guess")
    sign_in("somebody", "a guess")
    somebodys = AccessAttempt.objects.latest("pk")
    erase_person(person, admin)
    assert [*AccessAttempt.objects.all()] == [somebodys]
