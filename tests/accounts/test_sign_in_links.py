from datetime import datetime, timedelta

import pytest
from django.contrib.sessions.models import Session
from django.test import Client

from accounts.models import User
from accounts.sign_in import LinkTokens, sign_in_path
from tests.accounts.signing import PASSWORD, choose_password, sign_in

WELCOME = "/account/welcome/"
LEAVE = "/account/welcome/leave/"


def opened(link, **options):
    client = Client(**options)
    assert "Choose a" in client.get(link, follow=True).text
    return client


def signed_in(client):
    page, api = (client.get(url).status_code for url in ("/account/", "/api/v1/collections/"))
    assert (page == 200) == (api == 200)
    return page == 200


@pytest.mark.parametrize(
    "act",
    [
        lambda client: choose_password(client, PASSWORD, WELCOME),
        lambda client: client.post(WELCOME, {"later": ""}),
        lambda client: client.post("/api/v1/quizzes/"),
    ],
    ids=["password", "not now", "API"],
)
def test_the_first_action_spends_a_link_and_ends_a_scanners_sign_in(trainee, act):
    link = sign_in_path(trainee)
    scanner, person = opened(link), opened(link)
    assert signed_in(scanner) and signed_in(person)
    assert User.objects.get().last_login is None
    act(person)
    assert scanner.post("/account/tokens/").status_code == 302
    assert not trainee.auth_token_set.exists()
    assert signed_in(person) and not signed_in(scanner)
    assert "has been used" in Client().get(link).text
    assert person.get(link).url == "/"


def test_a_post_without_the_pages_token_spends_nothing(trainee):
    link = sign_in_path(trainee)
    assert opened(link, enforce_csrf_checks=True).post(WELCOME, {"later": ""}).status_code == 403
    opened(link)


def test_signing_out_leaves_no_working_link_in_the_history(trainee):
    link = sign_in_path(trainee)
    opened(link).post("/sign-out/")
    assert Client().get(link).status_code == 400


def test_someone_who_opened_anothers_link_can_leave_it_unused(trainee):
    link = sign_in_path(trainee)
    instructor, person = opened(link), opened(link)
    assert LEAVE in instructor.get(WELCOME).text
    assert "still works" in instructor.post(LEAVE, follow=True).text
    assert not signed_in(instructor) and signed_in(person)
    opened(link)
    person.post(WELCOME, {"later": ""})
    assert LEAVE not in person.get(WELCOME).text
    assert "still works" not in person.post(LEAVE, follow=True).text


def test_a_request_beside_the_first_action_does_not_sign_the_person_out(trainee):
    person = opened(sign_in_path(trainee))
    before_the_action = Session.objects.get()
    person.post(WELCOME, {"later": ""})
    before_the_action.save()
    assert signed_in(person)


def test_of_two_simultaneous_first_actions_only_one_counts(trainee, monkeypatch):
    first, second = (opened(sign_in_path(trainee)) for _ in range(2))

    def overtaken(tokens, user, token):
        monkeypatch.undo()
        first.post(WELCOME, {"later": ""})
        return tokens.check_token(user, token)

    monkeypatch.setattr(LinkTokens, "check_token", overtaken)
    choose_password(second, PASSWORD, WELCOME)
    assert signed_in(first) and not signed_in(second)
    assert not User.objects.get().has_usable_password()


@pytest.mark.parametrize("event", ["password sign-in", "promotion", "expiry"])
def test_a_scanners_sign_in_ends_with_the_link(member, event, monkeypatch):
    scanner = opened(sign_in_path(member))
    if event == "password sign-in":
        sign_in(member.username, PASSWORD)
    elif event == "promotion":
        User.objects.update(role="admin")
    else:
        monkeypatch.setattr(LinkTokens, "_now", lambda _: datetime.now() + timedelta(days=8))
    assert not signed_in(scanner)


def test_a_link_takes_over_from_whoever_was_signed_in(trainee, admin, client_of):
    client = client_of(admin)
    cookie = client.cookies["sessionid"].value
    assert client.get(sign_in_path(trainee), follow=True).context["user"] == trainee
    assert not Session.objects.filter(pk=cookie).exists()


def test_a_link_resets_a_forgotten_password_also_after_putting_it_off(member):
    client = opened(sign_in_path(member))
    client.post(WELCOME, {"later": ""})
    choose_password(client, "goblet cells again")
    assert sign_in(member.username, "goblet cells again") == 302
    assert sign_in(member.username, PASSWORD) == 200


def test_the_welcome_page_sets_a_password_only_once(trainee):
    client = opened(sign_in_path(trainee))
    choose_password(client, PASSWORD, WELCOME)
    choose_password(client, "goblet cells again", WELCOME)
    assert "was not changed" in client.get("/").text
    assert sign_in(trainee.username, PASSWORD) == 302
