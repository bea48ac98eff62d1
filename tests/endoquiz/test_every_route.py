"""Walks the URL configuration, so that a new route cannot go untested."""

import csv
import io
import re
from fnmatch import fnmatch

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.support.factories import make_user
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db

ADMIN = {"admin"}
MANAGERS = ADMIN | {"owner"}
TEACHERS = MANAGERS | {"other instructor"}
OWN = {"trainee"}
COURSE = OWN | {"classmate"}
MEMBERS = COURSE | MANAGERS
SIGNED_IN = MEMBERS | TEACHERS | {"outsider"}
ANYONE = SIGNED_IN | {"anonymous"}

# Who may use a route, for pages and API alike. The first match counts.
AUDIENCES = [
    (ANYONE, ["healthz", "sign-in/*", "join/*"]),
    (ANYONE, ["read/*"]),
    (MANAGERS, ["rounds/*", "readings/*"]),
    (ADMIN, ["people/*", "audit/*", "mail/", "*/erase/", "*/hand-over/"]),
    (
        SIGNED_IN,
        ["", "sign-out/", "account/*", "schema/", "progress/*", "courses/", "quizzes/", "exams/"],
    ),
    (SIGNED_IN, ["api/v1/collections/", "api/v1/assignments/", "api/v1/trials/"]),
    (TEACHERS, ["collections/", "collections/import/", "jobs/"]),
    (OWN, ["quizzes/*", "items/*", "courses/results/*"]),
    (COURSE, ["*/sit/", "*assignments/*/start/"]),
    (COURSE, ["*trials/*/consent/", "trials/*/decline/", "trials/*/withdraw/"]),
    (MEMBERS, ["atlas/*", "collections/*/atlas/*", "collections/*/search/", "*/criteria/"]),
    (MEMBERS, ["collections/*/quizzes/", "collections/*/progress/", "*/covers/*"]),
    (
        MANAGERS,
        ["lessons/*/edit/*", "lessons/*/project/*", "lessons/*/reset/", "lessons/*/delete/"],
    ),
    (MEMBERS, ["lessons/*", "collections/*/lessons/", "collections/*/lessons/first/"]),
    (MANAGERS, ["collections/*", "cases/*", "uploads/*", "jobs/*", "rating-*", "readers/*"]),
    (MANAGERS, ["courses/*", "assignments/*", "exams/*", "files/*", "drops/*"]),
]
# A still has no mosaic, whoever asks.
NOT_THERE = {"api/v1/atlas/<int:case_id>/mosaics/<int:number>/"}


def audience(route):
    for people, patterns in AUDIENCES:
        if any(
            fnmatch(route, start + pattern) for pattern in patterns for start in ("", "api/v1/")
        ):
            return people
    pytest.fail(f"Say who may use {route}")


def turned_away(response):
    to_sign_in = response.status_code == 302 and response.url.startswith("/sign-in/?next=")
    return to_sign_in or response.status_code in (401, 403, 404, 405)


def send(client, method, url):
    """The reply with its content read, and whatever the request changed undone."""
    cookies = client.cookies.output()
    with transaction.atomic():
        response = client.generic(method, url, '{"choice": "benign"}', "application/json")
        response.body = response.getvalue()
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.load(cookies.replace("Set-Cookie: ", ""))
    return response


@pytest.mark.usefixtures("rough_charts")
def test_every_route_against_every_role_and_other_peoples_objects(client_of):
    world = make_world()
    people = {
        "admin": make_user("admin"),
        "owner": world.owner,
        "other instructor": make_user("instructor"),
        "trainee": world.trainee,
        "classmate": world.classmates[0],
        "outsider": make_user("trainee"),
    }
    clients = {name: client_of(user) for name, user in people.items()} | {"anonymous": Client()}
    wrong = []
    for route in set(routes()) - NOT_THERE:
        methods = ["GET", "POST", *(["PATCH", "PUT", "DELETE"] if route.startswith("api/") else [])]
        url = world.url(route)
        admitted = {
            name
            for name, client in clients.items()
            if not all(turned_away(send(client, method, url)) for method in methods)
        }
        if admitted != audience(route):
            wrong.append((route, admitted ^ audience(route)))
    assert not wrong


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_a_page_that_answers_a_post_at_another_address_says_where_its_forms_go(client_of):
    world, checked = make_world(), set()
    for client in map(client_of, (make_user("admin"), world.trainee)):
        for route in (route for route in routes() if not route.startswith("api/")):
            reply = send(client, "POST", world.url(route))
            if (
                reply.status_code == 200
                and send(client, "GET", world.url(route)).status_code != 200
            ):
                checked.add(route)
                forms = re.findall(r"(?s)<form.*?</form>", reply.body.decode())
                assert all(re.search("(action|hx-post)=", form) for form in forms), route
    assert "account/tokens/" in checked


@pytest.mark.one_database
def test_users_text_stays_text_under_a_strict_policy(client_of):
    world, shown = make_world(), set()
    for client in map(client_of, (make_user("admin"), world.trainee)):
        for route in routes():
            response = send(client, "GET", world.url(route))
            kind = response.get("Content-Type", "").split(";")[0]
            assert "unsafe" not in response["Content-Security-Policy"]
            if kind in ("text/html", "image/svg+xml"):
                assert b"<x-evil" not in response.body, route
                assert b" style=" not in response.body, route
            if kind == "text/csv":
                rows = csv.reader(io.StringIO(response.body.decode("utf-8-sig")))
                assert not [cell for row in rows for cell in row if cell.startswith("=")], route
            if b"x-evil" in response.body:
                shown.add(kind)
    assert shown >= {"text/html", "text/csv", "application/json"}


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_queries_per_page_do_not_grow_with_the_data(client_of):
    world, admin = make_world(), make_user("admin")

    def counts(world):
        found = {}
        for name, user in (("admin", admin), ("trainee", world.trainee)):
            client = client_of(user)
            for route in routes():
                url = world.url(route)
                send(client, "GET", url)  # fills what the process keeps
                with CaptureQueriesContext(connection) as queries:
                    send(client, "GET", url)
                found[name, route] = len(queries)
        return found

    small = counts(world)
    large = counts(make_world(cases=48, classmates=8))
    # Which panels a page shows may differ by a query or two; one for each row would add seven.
    assert not {key: (small[key], count) for key, count in large.items() if count > small[key] + 2}
