from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.db.models import F
from django.forms.models import model_to_dict
from django.utils import timezone

from cases.models import Case, Media
from common.prepared import prepared, update_row
from tests.support.factories import make_collection

pytestmark = pytest.mark.django_db


def files(case_ids, but_patient, *, retired=False):
    found = Media.objects.filter(case__in=case_ids, case__retired=retired, kind__contains="mag")
    found = found.exclude(case__patient=but_patient).annotate(made=F("case__created_at"))
    return found.select_related("case__label").defer("case__features")


def described(rows):
    return [(each.key, each.made, each.listed, model_to_dict(each.case.label)) for each in rows]


def test_it_gives_what_the_orm_gives_for_any_arguments_and_is_composed_once():
    cases, composed = list(make_collection(8).cases.all()), []
    ids = [case.pk for case in cases]

    @prepared
    def quick(*arguments, **constants):
        composed.append(constants)
        return files(*arguments, **constants)

    for some in (ids, ids[:1], set(ids[2:]), []):
        for patient in (0, cases[0].patient_id):
            assert described(quick(some, patient)) == described(files(some, patient))
    assert len(quick(ids, 0)) == 8
    Case.objects.filter(pk=ids[0]).update(retired=True)
    assert (len(quick(ids, 0)), len(quick(ids, 0, retired=True))) == (7, 1)
    assert composed == [{}, {"retired": True}]


def test_it_finds_a_uuid_and_no_number_that_is_too_large():
    media = make_collection(2).media.first()
    assert prepared(lambda key: Media.objects.filter(key=key))(media.key) == [media]
    assert prepared(lambda pk: Media.objects.filter(pk=pk))(10**30) == []


def test_it_finds_a_key_that_is_text():
    case = make_collection(2).cases.first()
    named = prepared(lambda name: Case.objects.filter(name=name))
    assert (named(case.name), named("' OR ''='")) == ([case], [])


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite keeps all its plans")
def test_postgresql_keeps_the_plans_of_these_queries_alone():
    quick = prepared(lambda pk: Case.objects.filter(pk=pk).values(planned=F("name")))
    for pk in range(3):
        quick(pk)
        list(Case.objects.filter(pk=pk).values(usual=F("name")))
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        kept = str(cursor.fetchall())
    assert (kept.count('"planned"'), kept.count('"usual"')) == (1, 0)


@pytest.mark.parametrize(
    ("compose", "fault"),
    [
        (lambda: Case.objects.filter(created_at__lt=timezone.now()), "clock"),
        (lambda: Case.objects.filter(created_at__date=timezone.localdate()), "clock"),
        (lambda: Case.objects.prefetch_related("media"), "prefetch"),
    ],
)
def test_it_refuses_a_query_that_it_would_get_wrong(compose, fault):
    with pytest.raises(TypeError, match=fault):
        prepared(compose)()


@pytest.mark.django_db(transaction=True)
def test_threads_share_it_but_not_their_arguments_or_connections():
    names = dict(make_collection(4).cases.values_list("pk", "name"))
    name_of = prepared(lambda pk: Case.objects.filter(pk=pk).values_list("name", flat=True))

    def read(pk):
        try:
            return {name for _ in range(100) for name in name_of(pk)}
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, names)) == [{name} for name in names.values()]


def test_update_row_changes_only_a_row_that_matches_every_condition():
    case, other = make_collection(2).cases.all()
    changes = {"features": [1.5], "created_at": timezone.now(), "history": "50% '; --"}
    assert not update_row(Case, {"id": case.pk, "name": other.name}, **changes)
    assert update_row(Case, {"id": case.pk, "name": case.name}, **changes)
    assert list(Case.objects.exclude(history="").values("id", *changes)) == [
        {"id": case.pk, **changes}
    ]
