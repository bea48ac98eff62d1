import pytest
from django.test import Client

from accounts.models import User
from accounts.people import new_token
from accounts.sign_in import sign_in_path

PASSWORD = "crypts and vessels"


def sign_in(name, password, address="127.0.0.1"):
    data = {"username": name, "password": password}
    return Client().post("/sign-in/", data, REMOTE_ADDR=address).status_code


def choose_password(client, password, **more):
    return client.post("/account/", {"new_password1": password, "new_password2": password, **more})


@pytest.fixture
def member(trainee):
    trainee.set_password(PASSWORD)
    trainee.save()
    return trainee


def test_a_link_works_once(trainee):
    link, first, second = sign_in_path(trainee), Client(), Client()
    first.get(link)
    assert first.get("/account/").status_code == 200
    assert b"has been used" in second.get(link).content
    assert second.get("/account/").status_code == 302


def test_a_link_resets_a_forgotten_password(member, client):
    client.get(sign_in_path(member))
    choose_password(client, "goblet cells again")
    assert sign_in(member.username, "goblet cells again") == 302
    assert sign_in(member.username, PASSWORD) == 200


def test_changing_a_password_needs_the_old_one_and_ends_other_sign_ins(member, client_of):
    here, elsewhere = client_of(member), client_of(member)
    assert choose_password(here, "goblet cells again").status_code == 200
    assert choose_password(here, "goblet cells again", old_password=PASSWORD).status_code == 302
    assert here.get("/account/").status_code == 200
    assert elsewhere.get("/account/").status_code == 302


def test_names_match_in_any_letter_case(member):
    assert sign_in(member.username.upper(), PASSWORD) == 302


def test_guessing_locks_one_name_at_one_address(member, instructor):
    instructor.set_password(PASSWORD)
    instructor.save()
    name = member.username
    for spelling in (name, name.upper(), name.title(), f" {name}", name):
        sign_in(spelling, "a guess")
    assert sign_in(name, PASSWORD) == 429
    assert sign_in(instructor.username, PASSWORD) == 302
    assert sign_in(name, PASSWORD, "127.0.0.2") == 302


def test_a_token_works_until_its_owner_revokes_it(trainee, instructor, client_of):
    token = new_token(trainee)

    def status():
        return Client().get("/api/v1/schema/", HTTP_AUTHORIZATION=f"Token {token}").status_code

    revoke = f"/account/tokens/{trainee.auth_token_set.get().token_key}/revoke/"
    client_of(instructor).post(revoke)
    assert status() == 200
    client_of(trainee).post(revoke)
    assert status() == 401


def test_a_suspended_person_is_shut_out_everywhere(member, admin, client_of):
    browser, token, link = client_of(member), new_token(member), sign_in_path(member)
    browser.get("/account/")
    client_of(admin).post(f"/people/{member.pk}/", {"role": "trainee"})
    assert browser.get("/account/").status_code == 302
    assert Client().get("/api/v1/schema/", HTTP_AUTHORIZATION=f"Token {token}").status_code == 401
    assert Client().get(link).status_code == 400


def test_an_admin_adds_someone_but_not_a_namesake(admin, client_of):
    client = client_of(admin)
    assert client.post("/people/", {"name": "fellow", "role": "instructor"}).status_code == 302
    refused = client.post("/people/", {"name": "Fellow", "role": "trainee"})
    assert b"already has that name" in refused.content
    assert not User.objects.get(username="fellow").has_usable_password()


def test_an_admin_cannot_demote_themself(admin, client_of):
    client_of(admin).post(f"/people/{admin.pk}/", {"role": "trainee"})
    admin.refresh_from_db()
    assert admin.is_admin and admin.is_active
