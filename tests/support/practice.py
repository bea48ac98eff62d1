"""A collection that is ready to be quizzed, and a trainee's view of it through the API."""

import numpy as np

from cases.models import Case
from tests.support.factories import add_picture, make_collection, rebuild
from tests.support.snapshots import built_once


@built_once
def ready_collection(cases=40, **fields):
    """Supplied features stand in for description, which would only slow these tests."""
    collection = make_collection(cases, **fields)
    rng = np.random.default_rng(0)
    rows = list(collection.cases.select_related("label").order_by("name"))
    for case in rows:
        case.features = (
            rng.normal(size=8) + 0.8 * case.label.positive * np.eye(8)[:3].sum(0)
        ).tolist()
    Case.objects.bulk_update(rows, ["features"])
    return rebuild(collection)


def add_files(case):
    """Give a case a file of each further sort. Returns all of its files by what they are."""
    sorts = {
        "feedback": {"shown": "feedback"},
        "draft": {"draft": True},
        "context": {"shown": "context"},
        "second": {},
    }
    files = {
        name: add_picture(case, 1000 * number + case.pk, name=f"private-{name}.png", **fields)
        for number, (name, fields) in enumerate(sorts.items(), 1)
    }
    return {"first": case.lead, **files}


def files_at(client, url, files):
    """Try every number at an address, and name the `files` that are served."""
    names = {media.playable_path.read_bytes(): name for name, media in files.items()}
    replies = (client.get(url, {"file": number}) for number in range(-1, len(files) + 2))
    return [names[reply.getvalue()] for reply in replies if reply.status_code == 200]


class Player:
    """It tells cases apart only as a trainee could: by their pictures."""

    def __init__(self, client, collection):
        self.client, self.collection = client, collection
        cases = collection.cases.select_related("label", "patient")
        self.by_picture = {case.lead.playable_path.read_bytes(): case for case in cases}

    def post(self, url, **body):
        return self.client.post(f"/api/v1/{url}", body, content_type="application/json")

    def start(self, **options):
        response = self.post("quizzes/", collection=self.collection.name, **options)
        assert response.status_code == 201, response.content
        return response.json()

    def next(self, quiz):
        response = self.client.get(f"/api/v1/quizzes/{quiz['id']}/next/")
        assert response.status_code in (200, 204), response.content
        return response.json() if response.status_code == 200 else None

    def case_of(self, shown):
        response = self.client.get(shown["media_url"])
        assert response.status_code == 200
        return self.by_picture[response.getvalue()]

    def send(self, question, choice, **more):
        return self.post(f"items/{question['item']}/answer/", choice=choice, **more)

    def answer(self, question, right=True, **more):
        truth = self.case_of(question).label.name
        choice = next(name for name in question["choices"] if (name == truth) == right)
        response = self.send(question, choice, **more)
        assert response.status_code == 200, response.content
        return response.json()

    def examples(self, reply):
        shown = (*reply["similar"], reply["other_class"], reply["same_class"])
        return [self.case_of(each) for each in shown if each]

    def play(self, quiz, right=True, **more):
        """Each case and the reply to its answer, to the end of the quiz."""
        played = []
        while question := self.next(quiz):
            played.append((self.case_of(question), self.answer(question, right, **more)))
        return played
