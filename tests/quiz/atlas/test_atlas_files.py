"""The atlas on cases with several files and private names, and the way back to a search."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.retrieval.indexes import reindex
from tests.support.factories import make_collection
from tests.support.practice import add_files, files_at
from tests.support.snapshots import built_once


@built_once
def aliased_collection():
    """Its public names run against the private ones: case-000 is "Lesion 6"."""
    collection = make_collection(6, classes=3)
    for number, case in enumerate(collection.cases.order_by("name")):
        collection.cases.filter(pk=case.pk).update(alias=f"Lesion {6 - number}")
    reindex(collection)
    return collection


@pytest.fixture
def collection(db):
    return aliased_collection()


def search_with(client, case, route="quiz:atlas_search"):
    file = SimpleUploadedFile("mine.png", case.lead.original_path.read_bytes())
    return client.post(reverse(route, args=[case.collection_id]), {"file": file})


def test_every_published_file_is_shown_and_each_question_analysed(client_of, trainee, collection):
    case = collection.cases.get(name="case-000")
    files, client = add_files(case), client_of(trainee)
    served = files_at(client, reverse("api_atlas_media", args=[case.pk]), files)
    assert served == ["first", "second", "context", "feedback"]

    for number in (6, 9):
        donor = make_clip_case(collection, f"clip-{number}", sweep(straight(number), seed=number))
        donor.media.update(case=case, position=number)
    collection.cases.filter(pk=case.pk).update(history="Man of 64")
    reindex(collection)
    page = client.get(reverse("quiz:atlas_case", args=[case.pk])).text
    assert all(text in page for text in ("Man of 64", "Play clip 3 from", "Play clip 4 from"))
    assert "private-" not in page

    def pictures(name, *more):
        url = reverse(name, args=[case.pk, *more])
        replies = {number: client.get(url, {"file": number}) for number in range(1, 8)}
        found = {n: reply.getvalue() for n, reply in replies.items() if reply.status_code == 200}
        assert len(set(found.values())) == len(found)
        assert all(f"{url}?file={number}" in page for number in found)
        return list(found)

    assert pictures("api_atlas_words") == [1, 2, 3, 4]
    assert pictures("api_atlas_mosaic", 1) == [3, 4]


def test_trainees_get_public_names_alone(client_of, trainee, instructor, collection):
    case = collection.cases.get(name="case-000")
    for user, shown in (trainee, "Lesion "), (instructor, "case-00"):
        client = client_of(user)
        replies = [
            client.get(reverse("quiz:atlas", args=[collection.pk])),
            client.get(reverse("quiz:atlas_case", args=[case.pk])),
            client.get(reverse("api_atlas_neighbours", args=[case.pk])),
            search_with(client, case),
            search_with(client, case, "api_atlas_search"),
        ]
        assert all(shown in reply.text for reply in replies)
        assert any("case-00" in reply.text for reply in replies) == (user == instructor)


def test_their_search_and_order_ignore_the_private_name(client_of, trainee, instructor, collection):
    collection.cases.filter(name="case-003").update(history="Ulcerative colitis")

    def found(user, **query):
        page = client_of(user).get(reverse("quiz:atlas", args=[collection.pk]), query)
        return "".join(case.name[-1] for case in page.context["page"])

    assert (found(trainee), found(instructor)) == ("543210", "012345")
    assert (found(trainee, text="case-001"), found(instructor, text="case-001")) == ("", "1")
    assert found(trainee, text="lesion 2") == found(instructor, text="lesion 2") == "4"
    assert found(trainee, text="colitis") == "3"
    assert found(trainee, label=collection.labels.get(name="cancer").pk) == "52"


def test_a_search_by_file_is_recalled_as_far_as_it_may_be_seen(client_of, trainee, collection):
    client, case = client_of(trainee), collection.cases.get(name="case-000")
    first = search_with(client, case).context
    matches = [match.case for match in first["findings"].similar]
    collection.patients.filter(cases=case).update(reserved=True)
    again = client.get(first["back"]).context["findings"].similar
    assert [match.case for match in again] == [c for c in matches if c.patient != case.patient]
    assert len(again) == 4
    assert "Search again" in client.get(first["back"][:-5]).text


def test_the_way_back_stays_in_the_atlas(client_of, trainee, collection):
    url = reverse("quiz:atlas_case", args=[collection.cases.first().pk])
    assert "Back to the results" not in client_of(trainee).get(url, {"back": "/account/"}).text
