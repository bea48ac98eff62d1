from contextlib import suppress

import pytest
from django.db import transaction

from accounts.audit.models import AuditEvent
from accounts.audit.recording import Kind, record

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
