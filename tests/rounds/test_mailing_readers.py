import pytest
from django.test import Client
from django.urls import reverse

from accounts.audit.reading import Search
from accounts.audit.recording import Kind, record
from accounts.mail.models import Mail
from jobs.models import Job
from ratings.rounds.services import edit_reading
from tests.rounds.reading import Link, start_round
from tests.support.mail import deliver, states

pytestmark = pytest.mark.django_db

ANN, BO, CY = "ann@example.org", "bo@example.org", "cy@example.org"


@pytest.fixture
def readings(collection, inbox):
    readings = start_round(collection, "Ann", "Bo", "Cy", "Di")
    for reading, address in zip(readings, (ANN, BO, CY), strict=False):
        edit_reading(reading, email=address)
    return readings


def send(teacher, readings, to="unsent"):
    return teacher.post(f"/rounds/{readings[0].round_id}/mail/", {"to": to}, follow=True).text


def test_each_reader_gets_their_link_and_learns_nothing_else(teacher, readings, inbox, collection):
    inbox.on_recipient = lambda to: "550 No such user" if to == CY else None
    assert "3 waiting, 0 failed, 1 without an address" in send(teacher, readings)
    deliver()
    assert inbox.recipients == [ANN, BO]
    assert inbox.path(1) == f"/read/{readings[1].token}/"
    assert Client().get(inbox.path(1)).status_code == 200
    text = inbox.messages[0].get_content()
    assert "6 endomicroscopy cases" in text and collection.name not in text and "Round" not in text
    assert "Mail to 1 person has failed" in teacher.get(readings[0].round.get_absolute_url()).text


def test_nothing_goes_to_the_withdrawn_finished_or_erased(teacher, readings, inbox):
    send(teacher, readings)
    teacher.post(f"/readings/{readings[0].pk}/withdraw/")
    Link(readings[1].token).read()
    teacher.post(f"/readings/{readings[2].pk}/delete/")
    Job.objects.exclude(kind="mail").delete()
    deliver()
    assert states() == {ANN: "cancelled", BO: "cancelled"} and not inbox.messages


def test_a_new_link_or_address_is_not_shown_as_sent(teacher, readings, inbox):
    send(teacher, readings)
    deliver()
    teacher.post(f"/readings/{readings[0].pk}/link/")
    changed = {"name": "Bo", "expertise": "expert", "email": "wu@example.org"}
    page = teacher.post(f"/readings/{readings[1].pk}/", changed, follow=True).text
    assert "mailed to the old address" in page and states() == {CY: "sent"}
    send(teacher, readings)
    deliver()
    assert inbox.recipients[3:] == [ANN, "wu@example.org"] and inbox.path(3) != inbox.path(0)


def test_a_reader_of_another_round_cannot_be_named(teacher, readings, collection):
    [other] = start_round(collection, "Ed")
    edit_reading(other, email="ed@example.org")
    send(teacher, readings, other.pk)
    assert not Mail.objects.exists()


def test_an_address_that_mail_cannot_carry_fails_alone(teacher, readings, inbox):
    edit_reading(readings[0], email='"a\\\rb"@example.org')
    send(teacher, readings)
    deliver()
    assert inbox.recipients == [BO, CY] and Mail.objects.get(reading=readings[0]).has_failed


def test_a_large_collections_readers_and_cases_leave_admins_pages_at_once(
    teacher, readings, collection, admin, client_of, monkeypatch
):
    monkeypatch.setattr("jobs.hiding.FEW_ROWS", 0)
    send(teacher, readings)
    deliver()
    record(Kind.CORRECTED, collection=collection, case=collection.cases.first())
    client = client_of(admin)
    assert ANN in client.get("/mail/").text
    client.post(reverse("erase_collection", args=[collection.pk]))
    assert Mail.objects.exists() and ANN not in client.get("/mail/").text
    [line] = Search(Kind.CORRECTED).lines(9)
    assert (line.collection, line.case) == ("[erased]", "[erased]")
    deliver()
    assert not Mail.objects.exists()
