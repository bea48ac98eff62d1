import io
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db.migrations.loader import MigrationLoader
from django.test import Client

from accounts.models import User
from accounts.people import add_user, find_user
from common.errors import Conflict, Refusal
from courses.enrolment.rosters import import_roster
from tests.accounts.signing import PASSWORD, sign_in, with_password
from tests.support.courses import make_course

pytestmark = pytest.mark.django_db

SPELLINGS = [
    ("émile", "Émile "),
    ("Émile", "e\u0301mile"),
    ("e\u0301mile", "ÉMILE\u00a0"),
    ("ilker", "İlker"),
    ("ışık", "Işık"),
    ("strauß", "STRAUSS"),
    ("οδυσσέας", "ΟΔΥΣΣΈΑΣ"),
    ("o'hara", "O’Hara\u200b"),
]


@pytest.mark.parametrize(("made", "typed"), SPELLINGS, ids=range(len(SPELLINGS)))
def test_every_spelling_is_one_name_everywhere(admin, client_of, made, typed):
    user = with_password(add_user(made, "trainee"))
    assert sign_in(typed, PASSWORD) == 302
    with pytest.raises(Refusal, match="already has that name"):
        add_user(typed, "trainee")
    call_command("add_user", typed, "--role=trainee", stdout=(printed := io.StringIO()))
    assert f"/sign-in/{user.pk}/" in printed.getvalue()
    roster = f"username\n{typed}".encode()
    assert import_roster(make_course(admin), admin, roster, "roster").known == [user]
    assert list(client_of(admin).get("/people/", {"q": typed}).context["page"]) == [user]


def test_an_accent_makes_another_name():
    assert add_user("eva", "trainee") != add_user("éva", "trainee")


def test_the_database_refuses_a_name_that_was_taken_after_the_check(monkeypatch):
    add_user("éva", "trainee")
    monkeypatch.setattr(User, "clean", lambda user: None)
    with pytest.raises(Conflict):
        add_user("Éva", "trainee")


@pytest.fixture
def upgraded():
    """Release 1's "Éva" and its "éva", with their keys filled by the upgrade."""
    with_password(add_user("Éva", "trainee"), "first")
    second = with_password(add_user("other", "trainee"), "second")
    User.objects.filter(pk=second.pk).update(username="éva")
    [name] = (name for _, name in MigrationLoader(None).disk_migrations if "user_name_key" in name)
    import_module(f"cases.migrations.{name}").fill_users(apps, None)
    return list(User.objects.filter(role="trainee").order_by("pk"))


def test_two_accounts_of_one_name_from_release_1_both_sign_in(upgraded):
    for user, password in zip(upgraded, ("first", "second"), strict=True):
        assert find_user(user.username) == user
        for typed in ("Éva", "éva", "ÉVA"):
            client = Client()
            client.post("/sign-in/", {"username": typed, "password": password})
            assert client.get("/account/").context["user"] == user
    with pytest.raises(Refusal, match="could be “Éva” or “éva”"):
        find_user("ÉVA")


def test_the_later_of_two_keeps_the_name_when_the_first_is_erased(upgraded):
    upgraded[0].delete()
    assert sign_in("Éva", "second") == 302
    with pytest.raises(Refusal, match="already has that name"):
        add_user("Éva", "trainee")
