import csv
import io
from datetime import UTC, datetime

import pytest

from accounts.audit.models import AuditEvent
from accounts.audit.recording import Kind, record
from tests.support.factories import make_collection, make_user

pytestmark = pytest.mark.django_db


@pytest.fixture
def client(admin, client_of):
    return client_of(admin)


def shown(reply):
    return [line.detail for line, *_ in reply.context["lines"]]


def downloaded(client, **query):
    text = client.get("/audit/log.csv", query).getvalue().decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(text))
    return [row for row in rows if row["detail"] != "audit log"]


def test_page_and_file_are_filtered_alike(client, settings):
    settings.TIME_ZONE = "Europe/Paris"
    eva, collection = make_user("instructor", "Éva"), make_collection()
    record(Kind.EXPORTED, "a", actor=eva, collection=collection)
    record(Kind.ROLE_CHANGED, "b", person=eva)
    record(Kind.SIGN_IN, "c", actor=eva, person=eva)
    record(Kind.EXPORTED, "d")
    for detail, hour in (("a", 22), ("b", 23)):  # midnight in Paris lies between them
        AuditEvent.objects.filter(detail=detail).update(at=datetime(2025, 1, 1, hour, tzinfo=UTC))
    for query, expected in [
        ({"kind": "exported"}, "da"),
        ({"person": "ÉVA"}, "cba"),
        ({"person": "éva", "kind": "exported"}, "a"),
        ({"collection": collection.pk}, "a"),
        ({"until": "2025-01-01"}, "a"),
        ({"since": "2025-01-02", "until": "2025-01-02"}, "b"),
    ]:
        assert shown(client.get("/audit/", query)) == [*expected], query
        assert [row["detail"] for row in downloaded(client, **query)] == [*expected], query
        AuditEvent.objects.filter(detail="audit log").delete()


def test_lines_of_one_moment_are_neither_lost_nor_repeated(client, admin, monkeypatch):
    monkeypatch.setattr("accounts.audit.views.PAGE_SIZE", 2)
    monkeypatch.setattr("accounts.audit.reading._BATCH", 2)
    for number in range(5):
        record(Kind.TOKEN_MADE, str(number), **{"actor" if number % 2 else "person": admin})
    AuditEvent.objects.update(at=datetime(2025, 1, 1, tzinfo=UTC))
    seen, before = [], ""
    while before is not None:
        reply = client.get("/audit/", {"person": admin.username, "before": before})
        seen, before = seen + shown(reply), reply.context["older"]
    assert seen == [*"43210"] == [row["detail"] for row in downloaded(client)]


def test_a_name_is_no_formula_in_the_file(client):
    record(Kind.EXPORTED, actor=make_user("trainee", "@x"), collection=make_collection(name="=1+1"))
    [row] = downloaded(client)
    assert (row["actor"], row["collection"]) == ("'@x", "'=1+1")


@pytest.mark.parametrize(
    "query",
    [
        "person=nobody",
        "kind=other",
        "collection=99999999999999999999",
        "since=0001-01-01",
        "until=9999-12-31",
        "since=2025-01-02&until=2025-01-01",
    ],
)
def test_a_bad_filter_says_so_and_exports_nothing(client, query):
    for page in ("/audit/", "/audit/log.csv"):
        assert "errorlist" in client.get(f"{page}?{query}&before=²").text
    assert not AuditEvent.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_download_follows_a_filter_that_was_only_chosen(open_page, admin):
    for kind in (Kind.TOKEN_MADE, Kind.EXPORTED):
        record(kind, kind.value, actor=admin)
    page = open_page(admin)
    page.goto("/audit/")
    page.get_by_label("Kind").select_option(Kind.TOKEN_MADE.value)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert [row["detail"] for row in rows] == [Kind.TOKEN_MADE]
