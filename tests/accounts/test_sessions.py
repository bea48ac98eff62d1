from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from accounts.models import User


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def test_a_session_that_django_itself_stored_goes_on(trainee):
    earlier = SessionStore()
    earlier["_auth_user_id"] = str(trainee.pk)
    earlier["_auth_user_backend"] = "django.contrib.auth.backends.ModelBackend"
    earlier["_auth_user_hash"] = trainee.get_session_auth_hash()
    earlier.create()
    client = Client()
    client.cookies["sessionid"] = earlier.session_key
    assert is_signed_in(client)


def test_a_session_ends_when_it_expires_or_its_person_is_suspended(trainee, client_of):
    expiring, other = client_of(trainee), client_of(trainee)
    assert is_signed_in(expiring)
    past = timezone.now() - timedelta(seconds=1)
    Session.objects.filter(pk=expiring.cookies["sessionid"].value).update(expire_date=past)
    assert (is_signed_in(expiring), is_signed_in(other)) == (False, True)
    User.objects.update(is_active=False)
    assert not is_signed_in(other)


def test_a_key_that_a_browser_made_up_is_not_adopted(trainee):
    client = Client()
    client.cookies["sessionid"] = "chosenbysomeoneelse"
    session = client.session
    session["anything"] = 1
    session.save()
    assert Session.objects.get().pk != "chosenbysomeoneelse"
