from contextlib import suppress

import pytest
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.urls import reverse

from accounts.audit.models import AuditEvent
from accounts.audit.recording import Kind, record
from accounts.models import User
from accounts.people import new_token
from accounts.sign_in import sign_in_path
from cases.checking.publishing import publish, unpublish
from courses.enrolment.invitations import invite
from tests.accounts.audit.lines import lines, recorded
from tests.accounts.signing import PASSWORD, choose_password, sign_in, token_works, with_password
from tests.cases.importing.manifest_files import HEADER, as_form, picture
from tests.rounds.reading import Link, start_round
from tests.support.courses import make_course
from tests.support.factories import make_collection, make_user, run_jobs

pytestmark = pytest.mark.django_db


def test_a_line_is_undone_with_its_transaction(admin):
    with suppress(OSError), transaction.atomic():
        record(Kind.BACKED_UP, actor=admin)
        raise OSError
    assert not AuditEvent.objects.filter(kind=Kind.BACKED_UP).exists()


def test_repeated_failures_are_counted_in_one_line_for_each_account(trainee):
    for person in (trainee, None, trainee, trainee, None):
        record(Kind.SIGN_IN_FAILED, "password", person=person)
    failures = AuditEvent.objects.filter(kind=Kind.SIGN_IN_FAILED)
    assert dict(failures.values_list("person", "times")) == {trainee.pk: 3, None: 2}


def test_a_flood_of_failures_from_many_addresses_adds_few_lines(trainee, monkeypatch):
    monkeypatch.setattr("accounts.audit.recording.FLOOD", 5)
    with recorded("person", "times") as found:
        for number in range(30):
            Client().get("/sign-in/0/wrong/", REMOTE_ADDR=f"10.0.0.{number}")
        sign_in(trainee.username, "wrong")
    assert found == [
        *[("sign_in_failed", "", 1)] * 5,
        ("sign_in_failed", "", 25),
        ("sign_in_failed", trainee.username, 1),  # not lost among them
    ]


def test_passwords_and_the_lockout():
    with_password(make_user("trainee", "Éva"))
    with recorded("detail", "actor", "person", "times", "address") as found:
        sign_in("éva", PASSWORD, "10.0.0.1")
        sign_in("éva", "")
        for password in ["wrong"] * 5 + [PASSWORD]:
            sign_in("ÉVA", password, "10.0.0.2")
    assert found == [
        ("sign_in", "password", "Éva", "Éva", 1, "10.0.0.1"),
        ("sign_in_failed", "password: wrong", "", "Éva", 4, "10.0.0.2"),
        ("sign_in_failed", "password: locked out", "", "Éva", 2, "10.0.0.2"),
    ]


def test_links_invitations_and_tokens_as_ways_in(trainee, instructor):
    collection = make_collection(2)
    invitation = invite(make_course(instructor, [], collection), 7)
    [reading] = start_round(collection, "Reader")
    form = {"username": "new", "password1": PASSWORD, "password2": PASSWORD, "first_name": "New"}
    with recorded("detail", "person", "address") as found:
        Client().get(sign_in_path(trainee))
        Client().get(f"/sign-in/{trainee.pk}/wrong/")
        Client().post(invitation.get_absolute_url(), form)
        Client().get("/join/wrong/")
        Link(reading.token).read()
        Client().get("/read/wrong/")
        assert not token_works("wrong")
    here = "127.0.0.1"
    assert found == [
        ("sign_in", "link", trainee.username, here),
        ("sign_in_failed", "link", trainee.username, here),
        ("account_added", "trainee, by invitation", "new", here),
        ("sign_in", "invitation", "new", here),
        ("sign_in_failed", "invitation", "", here),
        ("sign_in", f"link of reading {reading.pk}, in round {reading.round_id}", "", ""),
        ("sign_in_failed", "reader's link", "", here),
        ("sign_in_failed", "API token", "", here),
    ]


def test_changes_of_an_account(admin, client_of):
    client = client_of(admin)
    with recorded("detail", "actor", "channel") as found:
        call_command("add_user", "ana", role="trainee", token=True)
        ana = User.objects.get(username="ana")
        page, key = f"/people/{ana.pk}/", ana.auth_token_set.get().token_key
        client.get(page)
        for _ in range(2):  # the second time changes nothing
            client.post(page, {"role": "instructor"})
            client.post(f"{page}tokens/{key}/revoke/")
        choose_password(client, PASSWORD)
    assert found == [
        ("account_added", "trainee", "", "command"),
        ("token_made", "", "", "command"),
        ("link_given", "shown on the person's page", admin.username, "page"),
        ("role_changed", "trainee to instructor", admin.username, "page"),
        ("account_changed", "suspended", admin.username, "page"),
        ("token_revoked", "", admin.username, "page"),
        ("account_changed", "password set", admin.username, "page"),
    ]


def test_publishing_and_corrections_by_job_api_and_command(admin):
    collection = make_collection()
    client = Client(HTTP_AUTHORIZATION=f"Token {new_token(admin)}")

    def upload(diagnosis):
        rows = f"{HEADER}\na,a.png,P1,{diagnosis}\nb,b.png,P2,benign".encode()
        files = {"a.png": picture(0), "b.png": picture(1), "cases.csv": rows}
        client.post(f"/api/v1/collections/{collection.pk}/uploads/", as_form(files))
        run_jobs()

    with recorded("actor", "case", "channel", "times") as found:
        upload("benign")
        upload("neoplastic")
        case = collection.cases.get(name="b")
        for reason in ("", "Histology"):  # the first is refused
            change = {"diagnosis": "neoplastic", "reason": reason}
            client.patch(f"/api/v1/cases/{case.pk}/", change, "application/json")
        unpublish(collection, [case.pk])
        for _ in range(2):
            publish(collection)
    assert found == [
        ("published", admin.username, "", "job", 2),
        ("corrected", admin.username, "a", "job", 1),
        ("corrected", admin.username, "b", "api", 1),
        ("unpublished", "", "", "command", 1),
        ("published", "", "", "command", 1),
    ]


def test_an_original_is_recorded_once_however_many_parts_it_comes_in(admin, client_of):
    case, client = make_collection(1).cases.get(), client_of(admin)
    url = reverse("cases:original", args=[case.pk])
    with recorded("actor", "case", "times") as found:
        client.head(url)
        assert client.get(url, HTTP_RANGE="bytes=99999999-").status_code == 416
        assert not lines()
        for first in range(3):
            client.get(url, HTTP_RANGE=f"bytes={first}-{first}").getvalue()
        client.get(url).getvalue()
    assert found == [("original_downloaded", admin.username, case.name, 1)] * 2
