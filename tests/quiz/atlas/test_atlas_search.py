import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from cases.media.decoding import grey_frames
from quiz.atlas import searching
from quiz.taking.starting import start_exam_quiz
from tests.cases.media.dicom_files import write_dicom
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.retrieval.indexes import reindex
from tests.support.factories import make_collection

pytestmark = pytest.mark.django_db


@pytest.fixture
def case():
    collection = make_collection(6)
    reindex(collection)
    return collection.cases.get(name="case-003")


def search(client, case, content=None, route="api_atlas_search", **more):
    file = SimpleUploadedFile(
        "mine", case.lead.original_path.read_bytes() if content is None else content
    )
    return client.post(reverse(route, args=[case.collection_id]), {"file": file, **more})


@pytest.mark.parametrize("in_memory_up_to", [0, 10**7])
def test_a_clip_finds_itself_and_is_not_kept(
    client_of, trainee, settings, tmp_path, in_memory_up_to
):
    settings.FILE_UPLOAD_TEMP_DIR, settings.FILE_UPLOAD_MAX_MEMORY_SIZE = tmp_path, in_memory_up_to
    clip = make_clip_case(make_collection(4), "clip", sweep(straight(6)))
    reindex(clip.collection, second_radius=10, word_weighting="fisher")
    stored = set(settings.MEDIA_ROOT.rglob("*"))
    first, second, *_ = search(client_of(trainee), clip).json()["similar"]
    assert (first["case"], first["distance"]) == ("clip", 0)
    assert second["distance"] > 0
    assert set(settings.MEDIA_ROOT.rglob("*")) == stored
    assert not list(tmp_path.iterdir())


def test_a_case_is_found_by_its_picture_as_dicom(case, client_of, trainee, tmp_path):
    dicom = write_dicom(tmp_path / "IM000001", list(grey_frames(case.lead.original_path)))
    first = search(client_of(trainee), case, dicom.read_bytes()).json()["similar"][0]
    assert (first["case"], first["distance"]) == (case.name, 0)


def test_the_pixel_size_rescales_the_disks(case, client_of, trainee):
    case.collection.cases.update(microns_per_pixel=0.5)
    reindex(case.collection)
    same, coarser = (search(client_of(trainee), case, microns_per_pixel=size) for size in (0.5, 1))
    assert same.json()["similar"][0]["distance"] == 0
    assert coarser.json()["similar"][0]["distance"] > 0.01


def test_a_reserved_case_cannot_be_found_by_its_own_file(case, client_of, trainee, instructor):
    case.collection.patients.filter(cases=case).update(reserved=True)
    assert case.name not in search(client_of(trainee), case).text
    assert case.name in search(client_of(instructor), case).text


@pytest.mark.parametrize("route", ["api_atlas_search", "quiz:atlas_search"])
def test_who_may_search(case, client, client_of, trainee, route):
    assert search(client, case, route=route).status_code in (302, 401)
    assert case.name in search(client_of(trainee), case, route=route).text
    start_exam_quiz(trainee, case.collection, [case])
    assert search(client_of(trainee), case, route=route).status_code == 403
    case.collection.restricted = True
    case.collection.save()
    assert search(client_of(trainee), case, route=route).status_code == 404


@pytest.mark.parametrize(
    ("route", "status"), [("api_atlas_search", 400), ("quiz:atlas_search", 200)]
)
@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"a letter", "not a video or picture"), (b"x" * 100, "Cut out")],
)
def test_a_bad_file_is_named_as_such(
    case, client_of, trainee, monkeypatch, route, status, content, message
):
    monkeypatch.setattr(searching, "MAX_SEARCH_BYTES", 99)
    reply = search(client_of(trainee), case, content, route)
    assert reply.status_code == status
    assert message in reply.text


def test_a_collection_that_cannot_be_searched_says_why(client_of, trainee):
    collection = make_collection(2)
    case = collection.cases.first()
    assert "not been indexed" in search(client_of(trainee), case).text
    collection.cases.update(features=[1, 2])
    reindex(collection)
    assert "supplied features" in search(client_of(trainee), case).text
