import pytest
from django.test import Client

from accounts.forms import PersonForm
from accounts.models import User
from accounts.people import new_token
from accounts.sign_in import sign_in_path
from endoquiz.erasure.services import erase_person
from tests.accounts.signing import token_works


def test_a_suspended_person_is_shut_out_everywhere(member, admin, client_of):
    browser, token, link = client_of(member), new_token(member), sign_in_path(member)
    browser.get("/account/")
    client_of(admin).post(f"/people/{member.pk}/", {"role": "trainee"})
    assert browser.get("/account/").status_code == 302
    assert not token_works(token)
    assert Client().get(link).status_code == 400
    assert f"/sign-in/{member.pk}/" not in client_of(admin).get(f"/people/{member.pk}/").text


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


def as_opened(person, **changes):
    """What a browser sends from the person's page, as it was when `person` was read."""
    shown = {"first_name": person.first_name, "role": person.role, "is_active": person.is_active}
    return shown | {f"initial-{name}": value for name, value in shown.items()} | changes


def test_an_older_tab_does_not_undo_a_suspension(trainee, admin, client_of):
    User.objects.filter(pk=trainee.pk).update(is_active=False)
    client_of(admin).post(f"/people/{trainee.pk}/", as_opened(trainee, first_name="New Name"))
    trainee.refresh_from_db()
    assert (trainee.first_name, trainee.is_active) == ("New Name", False)


def test_a_refused_form_still_shows_a_link_that_works(trainee, admin, client_of):
    typed = as_opened(trainee, role="instructor", first_name="x" * 200)
    page = client_of(admin).post(f"/people/{trainee.pk}/", typed)
    assert Client().get(page.context["link"]).status_code == 302


@pytest.mark.django_db(transaction=True)
def test_saving_does_not_bring_back_someone_just_erased(trainee, admin, client_of, monkeypatch):
    monkeypatch.setattr(
        PersonForm, "clean", lambda form: erase_person(User.objects.get(pk=trainee.pk), admin)
    )
    reply = client_of(admin).post(f"/people/{trainee.pk}/", as_opened(trainee, first_name="New"))
    assert reply.status_code == 409
    assert list(User.objects.all()) == [admin]
