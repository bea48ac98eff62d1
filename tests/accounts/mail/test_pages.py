"""Every page, with mail and without."""

import pytest
from django.test import Client

from accounts.mail.models import Mail
from jobs.models import Job
from tests.endoquiz.test_every_route import audience, send, turned_away
from tests.support.factories import make_user
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db

MAIL_ROUTES = [route for route in routes() if {"mail", "address", "forgot"} & set(route.split("/"))]
OFFERING = [
    "sign-in/",
    "account/",
    "people/<int:user_id>/",
    "rounds/<int:round_id>/",
    "courses/<int:course_id>/enrol/",
]


@pytest.fixture
def world():
    world = make_world()
    world.course.group.user_set.add(newcomer := make_user("trainee"))
    newcomer.from_roster, newcomer.first_name = True, "<x-evil>"
    newcomer.save()
    return world


def offers(client, url):
    return any(f'{end}/"' in client.get(url).text for end in ("/mail", "/address", "/forgot"))


def test_without_mail_no_page_offers_it_and_nothing_is_queued(world, admin, client_of):
    client = client_of(admin)
    assert not [route for route in OFFERING if offers(client, world.url(route))]
    data = {"name": admin.username, "address": "a@example.org", "to": "unsent"}
    for route in MAIL_ROUTES:
        method = client.get if "<token>" in route else client.post
        assert "Mail is not set up" in method(world.url(route), data).text, route
    assert len(MAIL_ROUTES) == 7
    assert not (Mail.objects.exists() or Job.objects.filter(kind="mail").exists())


def test_with_mail_its_pages_are_offered_to_the_right_people(world, admin, client_of, inbox):
    people = {"admin": admin, "owner": world.owner, "trainee": world.trainee}
    people["other instructor"] = make_user("instructor")
    clients = {name: client_of(user) for name, user in people.items()} | {"anonymous": Client()}
    for route in OFFERING:
        who = {"sign-in/": "anonymous", "people/<int:user_id>/": "admin"}.get(route, "owner")
        assert offers(clients[who], world.url(route)), route
    for route in MAIL_ROUTES:
        replies = {name: send(client, "GET", world.url(route)) for name, client in clients.items()}
        admitted = {name for name, reply in replies.items() if not turned_away(reply)}
        assert admitted == audience(route) & clients.keys(), route
        assert all(replies[name].status_code < 400 for name in admitted), route
        assert not [name for name in admitted if b"<x-evil" in replies[name].body], route
