import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from ratings.importing.storing import import_ratings
from ratings.importing.uploads import receive_ratings
from ratings.models import Rating, RatingImport, RatingUpload, Reader
from tests.common.table_files import as_workbook
from tests.ratings.rating_files import WIDE, B, N, study
from tests.support.factories import make_user

SURVEY = (
    "ResponseId,IPAddress,LocationLatitude,LocationLongitude,Source,Q1,Q2\n"
    "Response ID,IP Address,Location Latitude,Location Longitude,Source,polyp_1?,polyp_2?\n"
    "R_1,192.0.2.77,48.8582,2.2945,2001:db8::77,1,2\n"
)


@pytest.fixture
def collection(instructor):
    return study(owner=instructor)


@pytest.fixture
def client(client_of, instructor):
    return client_of(instructor)


def file(content):
    return {"file": SimpleUploadedFile("study.csv", content)}


def upload(client, collection, content):
    return client.post(reverse("ratings:ratings", args=[collection.pk]), file(content))


def test_addresses_and_locations_are_not_stored_even_while_waiting(client, collection):
    upload(client, collection, SURVEY.encode())
    waiting = json.dumps(RatingUpload.objects.get().sheets)
    assert "R_1" in waiting
    assert not [text for text in ("192.0.2", "48.85", "2.29", "db8") if text in waiting]


def test_an_unreadable_file_is_explained_on_the_form(client, collection):
    assert "damaged" in upload(client, collection, b"PK\x03\x04 cut").text


def test_a_second_click_on_import_doubles_nothing(client, collection):
    url = upload(client, collection, WIDE.encode()).url
    assert not Rating.objects.exists()
    client.post(url, {"confirm": ""})
    assert "already been imported" in client.post(url, {"confirm": ""}, follow=True).text
    assert (Rating.objects.count(), RatingUpload.objects.count()) == (6, 0)


def test_changes_are_previewed_before_they_are_imported(client, collection):
    url = upload(client, collection, WIDE.encode()).url
    assert (
        "Import 3 ratings"
        in client.post(url, {"confirm": "", "role_B": "ignore"}, follow=True).text
    )
    assert not Rating.objects.exists()


def test_a_file_with_problems_cannot_be_confirmed(client, collection):
    url = upload(client, collection, SURVEY.encode()).url
    assert "Not a diagnosis" in client.post(url, {"confirm": ""}).text
    assert not RatingImport.objects.exists()


def test_another_sheet_can_be_chosen(client, collection):
    book = as_workbook([["case", "Ann"], ["polyp_1", B]], [["case", "Bob"], ["polyp_1", N]])
    url = upload(client, collection, book).url
    client.post(url, {"sheet": "Sheet1"})
    client.post(url, {"confirm": ""})
    assert Reader.objects.get().name == "Bob"


def test_a_files_text_stays_text(client, collection):
    text = f"case,<b>Ann</b>,=1+1,note\npolyp_1,{B},{B},<b>x</b>\n<b>y</b>,{B},{B},"
    url = upload(client, collection, text.encode()).url
    assert "<b>" not in client.get(url).text
    assert "<b>" not in client.post(url, {"confirm": ""}, follow=True).text
    assert ",'=1+1," in client.get(reverse("ratings:export", args=[collection.pk])).text


@pytest.mark.parametrize(
    ("name", "message"),
    [(" Dr  Lee", "is now called Dr Lee"), ("BOB", "already called"), ("\u200b", "Give a name")],
)
def test_renaming_a_reader(client, collection, name, message):
    import_ratings(collection, WIDE.encode(), "study.csv")
    url = reverse("ratings:reader_name", args=[Reader.objects.get(name="Ann").pk])
    assert message in client.post(url, {"name": name, "next": "//x.invalid"}, follow=True).text
    assert Reader.objects.filter(name="Dr Lee" if "Lee" in name else "Ann").exists()


def test_a_job_title_is_settled_for_all_who_have_it(client, collection):
    text = f"case,reader,level,dx\npolyp_1,Ann,Consultant,{B}\npolyp_1,Bob,Consultant,{N}"
    url = upload(client, collection, text.encode()).url
    ((_, field),) = client.get(url).context["form"].titles
    client.post(url, {field.name: "expert"})
    client.post(url, {"confirm": ""})
    assert list(Reader.objects.values_list("expertise", flat=True)) == ["expert", "expert"]


def test_queries_do_not_grow_with_readers_and_imports(client, collection):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            client.get(reverse("ratings:ratings", args=[collection.pk]))
        return len(captured)

    import_ratings(collection, WIDE.encode(), "first.csv")
    before = queries()
    for name in "xyz":
        import_ratings(collection, WIDE.replace("Ann", name).encode(), "more.csv")
    assert queries() == before


def test_the_api_follows_the_same_steps(client, collection):
    root = f"/api/v1/collections/{collection.pk}"
    preview = client.post(f"{root}/rating-uploads/", file(SURVEY.encode())).json()
    assert preview["values"] == {"1": None, "2": None}
    url = f"/api/v1/rating-uploads/{preview['id']}/"
    assert client.post(f"{url}confirm/").status_code == 400
    assert client.put(url, {"values": {"1": "x"}}, "application/json").status_code == 400
    assert not client.put(url, {"values": {"1": N, "2": N}}, "application/json").json()["problems"]
    done = client.post(f"{url}confirm/").json()
    assert (done["count"], done["wrong"], done["readers"]) == (2, 1, 1)
    assert client.get(f"{root}/rating-imports/").json()["results"][0]["in_use"] == 2
    (reader,) = client.get(f"{root}/readers/").json()["results"]
    changed = client.put(
        f"/api/v1/readers/{reader['id']}/", {"expertise": "expert"}, "application/json"
    )
    assert changed.json() == reader | {"expertise": "expert", "count": 2, "wrong": 1}
    assert client.delete(f"/api/v1/rating-imports/{done['import_id']}/").status_code == 204
    assert not Rating.objects.exists()


def test_only_the_collections_instructor_reaches_its_ratings(client_of, collection, trainee):
    record = import_ratings(collection, WIDE.encode(), "study.csv")
    waiting, reader = (
        receive_ratings(collection, WIDE.encode(), "study.csv"),
        Reader.objects.first(),
    )
    pages = ("ratings", "readers", "template", "export")
    api = f"/api/v1/collections/{collection.pk}"
    routes = [
        *(("get", reverse(f"ratings:{name}", args=[collection.pk])) for name in pages),
        ("post", reverse("ratings:ratings", args=[collection.pk])),
        *((method, waiting.get_absolute_url()) for method in ("get", "post")),
        ("post", reverse("ratings:undo", args=[record.pk])),
        ("post", reverse("ratings:reader_expertise", args=[reader.pk])),
        ("post", reverse("ratings:reader_name", args=[reader.pk])),
        ("post", f"{api}/rating-uploads/"),
        ("get", f"{api}/rating-imports/"),
        ("get", f"{api}/readers/"),
        *((verb, f"/api/v1/rating-uploads/{waiting.pk}/") for verb in ("get", "put", "delete")),
        ("post", f"/api/v1/rating-uploads/{waiting.pk}/confirm/"),
        ("delete", f"/api/v1/rating-imports/{record.pk}/"),
        ("put", f"/api/v1/readers/{reader.pk}/"),
    ]
    others = client_of(trainee), client_of(make_user("instructor")), Client()
    for method, url in routes:
        statuses = [getattr(client, method)(url).status_code for client in others]
        assert statuses == [403, 404, 401 if "/api/" in url else 302], url
