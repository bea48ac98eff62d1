import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.audit.config import read_audit_days
from accounts.audit.models import AuditEvent, Kind
from accounts.sign_in import sign_in_path
from cases.editing.services import edit_case
from cases.models import Case
from common.errors import Refusal
from endoquiz.erasure import services as erasure
from jobs.registry import CLEANUPS
from tests.accounts.audit.lines import lines, recorded
from tests.accounts.signing import PASSWORD, sign_in, with_password
from tests.rounds.reading import start_round
from tests.support.factories import make_collection, make_user, run_jobs

pytestmark = pytest.mark.django_db


def stored_text():
    rows = io.StringIO()
    call_command("dumpdata", "--all", stdout=rows)
    return rows.getvalue().casefold()


def test_an_erased_person_leaves_no_name_or_address(admin, client_of):
    person = with_password(make_user("trainee", "meier"))
    with recorded("actor", "person", "address") as found:
        Client().get(sign_in_path(person), REMOTE_ADDR="10.7.7.1")
        sign_in("meier", "wrong", "10.7.7.2")
        sign_in(PASSWORD, "in the wrong field", "10.7.7.2")
        client_of(admin).post(f"/people/{person.pk}/erase/")
        run_jobs()
        sign_in("Meier", PASSWORD, "10.0.0.9")
    assert found == [
        ("sign_in", "[erased]", "[erased]", ""),
        ("sign_in_failed", "", "[erased]", ""),
        ("sign_in_failed", "", "", ""),
        ("erased", admin.username, "", "127.0.0.1"),
        ("sign_in_failed", "", "", "10.0.0.9"),
    ]
    assert not [word for word in ("meier", PASSWORD) if word in stored_text()]


def test_an_erased_patient_and_collection_leave_the_facts(admin, client_of):
    collection, client = make_collection(4, name="Ward"), client_of(admin)
    case, other = collection.cases.order_by("name")[::2]
    Case.objects.filter(pk=case.pk).update(name="Meier polyp")
    [reading] = start_round(collection, "Reader")
    with recorded("detail", "collection", "case") as found:
        edit_case(case, admin, "Meier's histology", diagnosis="neoplastic")
        client.post(reverse("erase_patient", args=[case.patient_id]))
        run_jobs()
        assert "meier" not in stored_text()
        assert lines()[0].collection == "Ward"
        client.post(reverse("remove_file", args=[other.cover.pk]))
        erasure.erase_reading(reading)
        erasure.erase_round(reading.round)
        client.post(reverse("erase_collection", args=[collection.pk]))
        run_jobs()
    assert found == [
        ("corrected", "class", "[erased]", "[erased]"),
        ("erased", "a patient, 2 cases", "[erased]", ""),
        ("erased", "a file", "[erased]", "[erased]"),
        ("erased", "a reader of a round", "[erased]", ""),
        ("erased", "a reading round", "[erased]", ""),
        ("erased", "a collection", "", ""),
    ]


def test_a_refused_erasure_is_not_recorded(admin, client_of):
    with recorded() as found:
        assert client_of(admin).post(f"/people/{admin.pk}/erase/").status_code == 400
    assert not found


@pytest.mark.parametrize(("days", "kept"), [(730, ["729"]), (0, ["731", "729"])])
def test_a_worker_removes_old_lines(settings, days, kept):
    settings.AUDIT_DAYS = days
    for age in (731, 729):
        at = timezone.now() - timedelta(age)
        AuditEvent.objects.create(at=at, kind=Kind.BACKED_UP, detail=str(age))
    for clean_up in CLEANUPS:
        clean_up()
    assert [line.detail for line in lines()] == kept


def test_the_days_are_a_number_or_refused():
    assert [read_audit_days({"ENDOQUIZ_AUDIT_DAYS": text}) for text in ("", " 0")] == [730, 0]
    for text in ("ten", "-3", "1.5", "100000"):
        with pytest.raises(Refusal, match="number of days"):
            read_audit_days({"ENDOQUIZ_AUDIT_DAYS": text})
