"""Only PostgreSQL fails on a NUL, so these tests also look at what reaches the database."""

import json
import re
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from django.db import connection, transaction
from django.test import Client

from tests.support.factories import make_collection, make_user
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db

TEXT = "a\0b"
# Names that views read without a form. Those of forms are taken from the pages.
NAMES = {"q", "show", "page", "next", "collection", "comment", "choice", "subtype", "name"}


@contextmanager
def undone():
    def refuse_null(execute, sql, parameters, many, context):
        assert not re.search(r"a(\\x00|\\+u0000|\\+ud800)b", ascii(parameters)), sql
        return execute(sql, parameters, many, context)

    with transaction.atomic(), connection.execute_wrapper(refuse_null):
        yield
        transaction.set_rollback(True)


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_no_route_fails_on_a_null_character(client_of):
    world, admin = make_world(), make_user("admin")
    for route in routes():
        user = world.trainee if re.search("quizzes/|items/|results/", route) else admin
        url, client = world.url(route), client_of(user)
        with undone():
            page = client.get(url)
        html = page.text if "html" in page.get("Content-Type", "") else ""
        data = dict.fromkeys(NAMES | set(re.findall(r' name="(\w+)"', html)), TEXT)
        requests = [("GET", f"{url}?{urlencode(data)}")]
        for method in ("POST", "PATCH", "PUT") if route.startswith("api/") else ("POST",):
            requests.append((method, url, urlencode(data), "application/x-www-form-urlencoded"))
            requests.append((method, url, json.dumps(data), "application/json"))
        if re.search("<(str:|path:)?\\w+>", route):
            address = world.url(re.sub("<(str:|path:)?\\w+>", "a%00b", route))
            requests += [("GET", address), ("POST", address)]
        for request in requests:
            client = client_of(user)
            with undone():
                assert client.generic(*request).status_code < 500, request


def test_a_page_drops_it_and_goes_on(instructor, client_of):
    collection, client = make_collection(2), client_of(instructor)
    assert "case-001" in client.get(f"/collections/{collection.pk}/cases/", {"q": "ca\0se"}).text
    client.post(f"/collections/{collection.pk}/criteria/", {"criteria": TEXT})
    collection.refresh_from_db()
    assert collection.criteria == "ab"


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ({"more": [{TEXT: 1}]}, {"content_type": "application/json"}),
        ({"more": "a\ud800b"}, {"content_type": "application/json"}),
        ({"more": [TEXT, "last"]}, {}),
    ],
)
def test_the_api_refuses_it_anywhere_in_a_body(instructor, client_of, body, options):
    sent = {"name": "New", "negative": "a", "positive": "b"} | body
    reply = client_of(instructor).post("/api/v1/collections/", sent, **options)
    assert reply.status_code == 400
    assert "null character" in reply.json()["detail"]


def test_a_cookie_with_one_signs_nobody_in():
    with undone():
        reply = Client().get("/", HTTP_COOKIE='sessionid="a\\000bcdefghijk"')
    assert reply.status_code == 302
