"""A reader's link reaches no diagnosis, name or other page."""

import re

import pytest
from django.db import transaction
from django.db.models import F
from django.test import Client

from cases.models import Case, Media
from ratings.models import ReadingItem
from tests.rounds.reading import Link, start_round
from tests.support.factories import add_picture
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


@pytest.mark.one_database
def test_every_other_route_treats_the_holder_of_a_link_as_a_stranger():
    world = make_world()
    token, link = world.reading.token, Link(world.reading.token, Client())
    assert link.client.get(f"/read/{token}/").status_code == 200
    link.read(1)
    assert not link.client.cookies
    # The secret is offered wherever a credential is read, and the reader's item as any item.
    world.invitation.token, world.item = token, world.reading_item
    link.client.cookies["sessionid"] = token
    admitted = set()
    for route in (route for route in routes() if "<slug:secret>" not in route):
        for method in METHODS if route.startswith("api/") else METHODS[:2]:
            for headers in ({}, {"Authorization": f"Token {token}"}):
                with transaction.atomic():
                    reply = link.client.generic(method, world.url(route), headers=headers)
                    transaction.set_rollback(True)
                to_sign_in = reply.status_code == 302 and reply.url.startswith("/sign-in/")
                if not (to_sign_in or reply.status_code in (400, 401, 403, 404, 405)):
                    admitted.add(route)
                assert b"x-evil" not in reply.getvalue(), route  # in every name of this world
    assert admitted == {"healthz", "sign-in/"}


def everything_reached(reading, client):
    """Read to the end, and return each reply of every route that takes the secret."""
    own = [route for route in routes() if "<slug:secret>" in route]
    assert len(own) == 4
    link, replies = Link(reading.token, client), []
    for item in reading.items.order_by("position"):
        for route in own:
            url = "/" + route.replace("<slug:secret>", reading.token)
            url = url.replace("<uuid:item_id>", str(item.pk))
            replies += [client.get(url, {"file": number}) for number in (1, 2, 3)]
        replies += [link.send(item.pk, "benign"), link.send(item.pk, "neoplastic", "put")]
    ReadingItem.objects.update(label=None, answered_at=None)
    reading.save()
    return [(each.status_code, sorted(each.headers.items()), each.getvalue()) for each in replies]


def test_not_a_byte_depends_on_diagnoses_names_or_teaching(collection):
    for number, case in enumerate(collection.cases.all()):
        add_picture(case, 100 + number, shown="context")
    reading, other = start_round(collection, "Ann", "Bo")
    before = everything_reached(reading, Client())
    assert sum(("Content-Type", "image/jpeg") in headers for _, headers, _ in before) == 12

    benign, neoplastic = collection.labels.all()
    for number, case in enumerate(collection.cases.all()):
        label = benign if case.label == neoplastic else neoplastic
        subtype = label.subtypes.create(name=f"subtype {number}")
        changes = {"name": f"x{number}", "alias": "y", "explanation": "z", "subtype": subtype}
        Case.objects.filter(pk=case.pk).update(label=label, **changes)
        add_picture(case, 200 + number, shown="feedback")
        add_picture(case, 300 + number, shown="context", draft=True)
    mark = {"shape": "arrow", "label": "here", "points": [[0, 0], [1, 1]], "time": 0}
    Media.objects.update(name="adenoma.png", key_time=1, marks={"version": 1, "marks": [mark]})
    collection.patients.update(pseudonym=F("pk"))
    collection.name = collection.criteria = collection.description = "Other"
    collection.save()
    collection.rounds.update(name="Other")
    collection.readings.filter(pk=other.pk).update(name="Other")
    assert everything_reached(reading, Client()) == before


def test_addresses_hold_nothing_of_a_case_and_serve_one_reader_alone(collection):
    ann, bo = start_round(collection, "Ann", "Bo")
    link = Link(ann.token)
    [shown, _] = link.place()["waiting"]
    assert shown["media"][0]["media_url"] == f"{link.url}items/{shown['item']}/media/"
    others = Link(bo.token).current()
    assert link.client.get(f"{link.url}items/{others}/media/").status_code == 404
    for method in ("post", "put"):
        assert link.send(others, "benign", method).status_code == 404
    link.read(2)
    assert link.client.get(shown["media"][0]["media_url"]).status_code == 404


def test_the_page_leads_nowhere_and_keeps_its_address_to_itself(collection, teacher, instructor):
    [reading] = start_round(collection, "Ann")
    for token in (reading.token, "0" * 32):
        page = teacher.get(f"/read/{token}/")
        assert page["Referrer-Policy"] == "no-referrer"
        assert "no-store" in page["Cache-Control"]
        assert not re.search("<a |<form", page.text)
        assert all(
            url.startswith("/static/") for url in re.findall('(?:href|src)="(.*?)"', page.text)
        )
        assert instructor.username not in page.text
    assert Link(reading.token, teacher).place() == Link(reading.token).place()
