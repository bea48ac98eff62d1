import cv2
import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from cases.models import Subtype
from quiz.taking.starting import start_exam_quiz
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.retrieval.indexes import reindex
from tests.support.factories import make_case, make_collection, make_user

pytestmark = pytest.mark.django_db


@pytest.fixture
def clip():
    """A clip in an indexed collection."""
    case = make_clip_case(make_collection(6), "clip", sweep(straight(6)))
    reindex(case.collection)
    return case


def routes(case):
    names = "neighbours", "media", "poster", "words"
    return [
        reverse("quiz:atlas_case", args=[case.pk]),
        *(reverse(f"api_atlas_{name}", args=[case.pk]) for name in names),
        reverse("api_atlas_mosaic", args=[case.pk, 1]),
    ]


def all_routes(case):
    pages = "quiz:atlas", "quiz:atlas_search"
    return [*routes(case), *(reverse(name, args=[case.collection_id]) for name in pages)]


def statuses(client, urls):
    return {client.get(url).status_code for url in urls}


def listed(client, collection, **filters):
    page = client.get(reverse("quiz:atlas", args=[collection.pk]), filters).context["page"]
    return [case.name for case in page]


def test_the_atlas_needs_a_sign_in_and_an_open_collection(clip, client, client_of, trainee, admin):
    assert statuses(client, all_routes(clip)) == {302, 401}
    assert statuses(client_of(trainee), all_routes(clip)) == {200}
    clip.collection.restricted, clip.collection.owner = True, admin
    clip.collection.save()
    for stranger in trainee, make_user("instructor"):
        assert statuses(client_of(stranger), all_routes(clip)) == {404}
    assert statuses(client_of(admin), all_routes(clip)) == {200}


def test_an_open_quiz_closes_the_atlas_to_that_trainee(clip, client_of, trainee):
    quiz = start_exam_quiz(trainee, clip.collection, [clip])
    assert statuses(client_of(trainee), all_routes(clip)) == {403}
    assert statuses(client_of(make_user("trainee")), all_routes(clip)) == {200}
    quiz.finished_at = timezone.now()
    quiz.save()
    assert statuses(client_of(trainee), all_routes(clip)) == {200}


def test_it_also_closes_other_collections_that_hold_the_same_file(client_of, trainee):
    asked, copy, unrelated = make_collection(1), make_collection(1), make_collection()
    make_case(unrelated, "other", "someone", unrelated.labels.first(), seed=7)
    start_exam_quiz(trainee, asked, asked.cases.all())
    for collection, status in (copy, 403), (unrelated, 200):
        url = reverse("quiz:atlas", args=[collection.pk])
        assert client_of(trainee).get(url).status_code == status


@pytest.mark.parametrize("hidden", ["reserved", "retired"])
def test_hidden_cases_are_nowhere_for_a_trainee(clip, client_of, trainee, instructor, hidden):
    collection, client = clip.collection, client_of(trainee)
    neighbours = reverse("api_atlas_neighbours", args=[collection.cases.get(name="case-000").pk])
    assert b'"clip"' in client.get(neighbours).content
    if hidden == "reserved":
        collection.patients.filter(cases=clip).update(reserved=True)
    else:
        collection.cases.filter(pk=clip.pk).update(retired=True)
    assert statuses(client, routes(clip)) == {404}
    assert "clip" not in listed(client, collection)
    assert b'"clip"' not in client.get(neighbours).content
    assert statuses(client_of(instructor), routes(clip)) == {200}


def test_filters(client_of, trainee, instructor):
    collection, client = make_collection(4), client_of(trainee)
    positive = collection.labels.last()
    subtype = Subtype.objects.create(label=positive, name="adenoma")
    collection.cases.filter(name="case-003").update(subtype=subtype, explanation="Dark crypts")
    assert listed(client, collection, label=positive.pk) == ["case-001", "case-003"]
    assert listed(client, collection, subtype=subtype.pk) == ["case-003"]
    assert listed(client, collection, text="CRYPT", label="nonsense") == ["case-003"]
    assert listed(client, collection, text="patient-000") == []
    assert len(listed(client_of(instructor), collection, text="patient-000")) == 2


def test_neighbours_in_the_api(clip, client_of, trainee):
    client, case = client_of(trainee), clip.collection.cases.get(name="case-000")
    reply = client.get(reverse("api_atlas_neighbours", args=[case.pk])).json()
    distances = [match["distance"] for match in reply["similar"]]
    assert distances == sorted(distances)
    assert len(distances) == 5  # all but the two cases of its own patient
    assert reply["other_class"] == next(m for m in reply["similar"] if m["diagnosis"] != "benign")
    assert client.get(reply["similar"][0]["media_url"], HTTP_RANGE="bytes=0-9").status_code == 206


def test_words_colour_the_disc_and_not_its_margin(clip, client_of, trainee):
    content = client_of(trainee).get(reverse("api_atlas_words", args=[clip.pk])).content
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
    colourfulness = np.ptp(picture, axis=2)
    assert colourfulness[90:170, 90:170].mean() > 20
    assert colourfulness[:20, :20].max() < 3


def test_a_case_that_could_not_be_described_says_why(client_of, instructor):
    collection = make_collection(3)
    case = collection.cases.get(name="case-000")
    case.lead.original_path.write_bytes(b"")
    reindex(collection, allow_failure=True)
    client = client_of(instructor)
    assert "The file is empty." in client.get(reverse("quiz:atlas_case", args=[case.pk])).text
    assert client.get(reverse("api_atlas_words", args=[case.pk])).status_code == 404


def test_names_stay_text(client_of, trainee):
    collection = make_collection(3)
    collection.cases.filter(name="case-000").update(name="<b>x", explanation="<b>y")
    reindex(collection)
    pages = [reverse("quiz:atlas_case", args=[case.pk]) for case in collection.cases.all()]
    for url in [*pages, reverse("quiz:atlas", args=[collection.pk])]:
        assert "<b>" not in client_of(trainee).get(url).text


def test_queries_do_not_grow_with_the_collection(client_of, instructor):
    client, counts = client_of(instructor), []
    for size in 4, 14:
        collection = make_collection(size)
        reindex(collection)
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse("quiz:atlas", args=[collection.pk]))
            client.get(reverse("quiz:atlas_case", args=[collection.cases.first().pk]))
        counts.append(len(queries))
    assert counts[0] == counts[1]
