import pytest

from cases.models import Patient
from endoquiz.erasure.services import erase_collection, erase_patient
from ratings.importing import uploads
from ratings.layouts.layout import Choices
from ratings.models import Rating, RatingImport, RatingUpload
from tests.common.table_files import as_workbook
from tests.ratings.rating_files import WIDE, B, N, study

pytestmark = pytest.mark.django_db
OTHERS = f"case,Ann\npolyp_2,{B}\npolyp_10,{B}"


def is_discarded(collection, case, content, name="study.csv", **choices):
    Patient.objects.filter(pseudonym=case).update(pseudonym="AB-07")
    data = content if isinstance(content, bytes) else content.encode()
    uploads.preview_upload(uploads.receive_ratings(collection, data, name), Choices(**choices))
    discarded = erase_patient(Patient.objects.get(pseudonym="AB-07"))
    assert discarded + RatingUpload.objects.count() == 1
    return bool(discarded)


@pytest.mark.parametrize(
    "file",
    [
        {"content": WIDE},
        {"content": f"case,Ann\nC:\\clips\\Polyp 01.MP4,{B}"},
        {"content": f"Name,Diagnosis of polyp1?,polyp_2\nAnn,{B},{B}"},
        {"content": f"{OTHERS},like polyp_1 and polyp_2"},
        {"content": f"{OTHERS},patient ab07"},
        {"content": OTHERS, "name": "ratings_AB-07.csv"},
        {"content": f"Name,Q1\nAnn,{B}", "columns": {"Q1": "rating:Polyp 1"}},
        {"content": as_workbook([["case", "Ann"], ["polyp_2", B]], [["polyp_1"]])},
    ],
)
def test_an_upload_that_names_the_patient_goes_with_them(file):
    assert is_discarded(study(), "polyp_1", **file)


def test_an_upload_about_other_cases_stays():
    assert not is_discarded(study(), "polyp_1", OTHERS)


@pytest.mark.parametrize(
    ("content", "discarded"),
    [
        ("case,reader,diagnosis\n2,1,1\n3,1,2", False),
        ("ID,Case 2,Case 3\n1,1,2", False),
        ("case,reader,diagnosis\n01,7,2", True),
        ("ID,Dx [1],Dx [2]\n7,2,2", True),
        ("record_id,1,2,3\n7,2,2,2", True),
        ("case,reader,diagnosis,note\n2,7,2,as in case 1", True),
    ],
)
def test_a_case_that_goes_by_a_number_is_not_every_such_number(content, discarded):
    assert is_discarded(study({"1": B, "2": N, "3": B}), "1", content) == discarded


ERASURES = {
    "a case in the file": lambda c: erase_patient(c.patients.get(pseudonym="polyp_2")),
    "another case": lambda c: erase_patient(c.patients.get(pseudonym="polyp_1")),
    "the collection": erase_collection,
}


@pytest.mark.parametrize("erased", ERASURES)
@pytest.mark.parametrize("before", ["preview_upload", "confirm_upload"])
@pytest.mark.parametrize("api", [False, True])
def test_an_erasure_during_confirmation_leaves_all_or_nothing(
    client_of, instructor, monkeypatch, erased, before, api
):
    collection = study(owner=instructor)
    upload, step = (
        uploads.receive_ratings(collection, OTHERS.encode(), "a"),
        getattr(uploads, before),
    )
    url = f"/api/v1/rating-uploads/{upload.pk}/confirm/" if api else upload.get_absolute_url()

    def interrupted(*arguments):
        ERASURES[erased](collection)
        return step(*arguments)

    monkeypatch.setattr(uploads, before, interrupted)
    assert client_of(instructor).post(url, {"confirm": ""}).status_code < 500
    whole = (erased, before) == ("another case", "preview_upload")
    assert (Rating.objects.count(), RatingImport.objects.count()) == ((2, 1) if whole else (0, 0))
