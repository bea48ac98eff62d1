"""Starting rounds, and reading as the holder of a link."""

from django.test import Client

from ratings.models import Rating, ReadingItem
from ratings.rounds.services import Invitee, create_round

JSON = "application/json"


def start_round(collection, *names, **options):
    """Return the readings of a round of every case, by experts with these names."""
    cases = collection.cases.values_list("pk", flat=True)
    invitees = [Invitee(name, "expert") for name in names]
    return list(create_round(collection, "", invitees, cases, **options).readings.all())


def ratings():
    return sorted(Rating.objects.values_list("reader__name", "case__name", "label__name"))


class Link:
    def __init__(self, token, client=None):
        self.url = f"/api/v1/read/{token}/"
        self.client = client or Client(enforce_csrf_checks=True)

    def place(self):
        return self.client.get(self.url).json()

    def current(self):
        return self.place()["waiting"][0]["item"]

    def send(self, item, choice, method="post", **more):
        url = f"{self.url}items/{item}/answer/"
        return getattr(self.client, method)(url, {"choice": choice, **more}, content_type=JSON)

    def read(self, count=None, diagnose=lambda case: case.label.name):
        """Answer that many cases, by default all. Return their items."""
        place, items = self.place(), []
        while place["waiting"] and len(items) != count:
            item = ReadingItem.objects.select_related("case").get(pk=place["waiting"][0]["item"])
            reply = self.send(item.pk, diagnose(item.case), confidence="high")
            assert reply.status_code == 200, reply.text
            place = reply.json()
            items.append(item)
        return items
