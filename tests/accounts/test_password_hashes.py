"""With the real hashers, which other tests replace for speed."""

import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher, make_password
from django.db import connection
from django.test import Client

from accounts.models import User
from accounts.sign_in import sign_in_path
from endoquiz import settings as real_settings
from tests.accounts.signing import PASSWORD, choose_password, sign_in
from tests.support.factories import make_user

pytestmark = pytest.mark.django_db

OWASP = "argon2$argon2id$v=19$m=19456,t=2,p=1$"
ANOTHER = "goblet cells again"


@pytest.fixture
def veteran(settings, monkeypatch):
    """Give someone whose password was hashed as in release 1, though with fewer rounds."""
    settings.PASSWORD_HASHERS = real_settings.PASSWORD_HASHERS
    monkeypatch.setattr(PBKDF2PasswordHasher, "iterations", 10)
    user = make_user("trainee")
    user.password = make_password(PASSWORD, hasher="pbkdf2_sha256")
    user.save()
    return user


def stored(user):
    return User.objects.get(pk=user.pk).password


def signed_in(user):
    client = Client()
    client.post("/sign-in/", {"username": user.username, "password": PASSWORD})
    return client


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def test_an_old_hash_is_upgraded_once_and_only_by_its_password(veteran):
    assert sign_in(veteran.username, "a guess") == 200
    assert stored(veteran) == veteran.password
    assert sign_in(veteran.username, PASSWORD) == 302
    upgraded = stored(veteran)
    assert upgraded.startswith(OWASP)
    assert sign_in(veteran.username, PASSWORD) == 302
    assert stored(veteran) == upgraded


def test_an_upgrade_ends_no_sign_in_and_a_new_password_still_does(veteran, client_of):
    laptop, phone, tablet = client_of(veteran), signed_in(veteran), signed_in(veteran)
    assert all(map(is_signed_in, (laptop, phone, tablet)))
    choose_password(phone, ANOTHER, old_password=PASSWORD)
    assert stored(veteran).startswith(OWASP)
    assert list(map(is_signed_in, (laptop, phone, tablet))) == [False, True, False]


def test_any_change_of_the_stored_hash_ends_sign_ins_from_before_an_upgrade(veteran, client_of):
    laptop, phone = client_of(veteran), signed_in(veteran)
    User.objects.filter(pk=veteran.pk).update(password=make_password(None))
    assert not is_signed_in(laptop) and not is_signed_in(phone)


def test_checking_a_password_without_a_sign_in_keeps_links(veteran, client_of):
    here = client_of(veteran)
    link = sign_in_path(User.objects.get(pk=veteran.pk))
    assert choose_password(here, "short", old_password=PASSWORD).status_code == 200
    assert is_signed_in(here)
    assert Client().get(link).url == "/account/welcome/"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("changed", [False, True])
def test_an_upgrade_holds_no_lock_and_yields_to_another_request(veteran, monkeypatch, changed):
    def overtaken(password):
        assert not connection.in_atomic_block
        monkeypatch.setattr("accounts.models.make_password", make_password)
        if changed:
            User.objects.filter(pk=veteran.pk).update(password=make_password(ANOTHER))
        else:
            assert is_signed_in(signed_in(veteran))
        return make_password(password)

    monkeypatch.setattr("accounts.models.make_password", overtaken)
    assert is_signed_in(signed_in(veteran)) != changed
    assert User.objects.get(pk=veteran.pk).check_password(ANOTHER if changed else PASSWORD)
