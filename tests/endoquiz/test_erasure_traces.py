"""What an erasure finds in the records of uploads and jobs, and what it must leave alone."""

import io
import unicodedata

import pytest
from django.core.management import call_command

from cases.editing.services import edit_case
from cases.models import Case, Patient, Upload, UploadEntry
from endoquiz.erasure.services import erase_patient
from jobs.models import Job
from ratings.importing.storing import import_ratings
from retrieval.models import Comparison
from tests.cases.importing.manifest_files import HEADER, as_form, picture
from tests.support.factories import make_collection, run_jobs

pytestmark = pytest.mark.django_db


@pytest.fixture
def collection():
    return make_collection()


@pytest.fixture
def send(collection, admin, client_of):
    def upload(rows, pictures, name="cases.csv"):
        """Send rows of case, file and patient, and pictures by file name and number."""
        files = {file: picture(number) for file, number in pictures.items()}
        files[name] = "\n".join([HEADER, *(f"{row},benign" for row in rows)]).encode()
        client_of(admin).post(f"/api/v1/collections/{collection.pk}/uploads/", as_form(files))

    return upload


def erase(pseudonym):
    erase_patient(Patient.objects.get(pseudonym=pseudonym))


def stored_text():
    rows = io.StringIO()
    call_command("dumpdata", "--all", stdout=rows)
    return unicodedata.normalize("NFC", rows.getvalue()).casefold()


@pytest.mark.parametrize(
    ("pseudonym", "spelling"),
    [
        ("Zoë", unicodedata.normalize("NFD", "Zoë")),  # as macOS names files
        ("王小明", "患者王小明的图像"),
        ("Anna Meier", "ANNA_MEIER"),
        ("4711", "pat4711b"),
        ("Long" * 40, "Long" * 40),
    ],
    ids=["decomposed", "unspaced", "underscore", "number", "long"],
)
def test_a_pseudonym_is_found_as_file_names_spell_it(send, pseudonym, spelling):
    send([f"a,a.png,{pseudonym}"], {"a.png": 0, f"{spelling}.png": 1}, f"{spelling}.csv")
    run_jobs()
    erase(pseudonym)
    assert "[erased]" in Upload.objects.get().name
    assert not UploadEntry.objects.exists()


def test_a_former_pseudonym_goes_too(send, admin):
    send(["a,a.png,Meier", "b,missing.png,Meier"], {"a.png": 0, "Meier 2.png": 1})
    run_jobs()
    edit_case(Case.objects.get(), admin, patient="P-7")
    erase("P-7")
    assert "meier" not in stored_text()


def test_a_former_pseudonym_that_is_someone_elses_stays(send, admin):
    send(["a,a.png,Meier", "b,b.png,Meier", "c,missing.png,Meier"], {"a.png": 0, "b.png": 1})
    run_jobs()
    edit_case(Case.objects.get(name="a"), admin, patient="P-7")
    erase("P-7")
    assert [*UploadEntry.objects.values_list("name", flat=True)] == ["b", "c"]


def test_a_case_that_was_moved_to_another_patient_stays_and_forgets_the_first(send, admin):
    send(["a,a.png,Meier", "polyp,polyp.png,Meier"], {"a.png": 0, "polyp.png": 1})
    run_jobs()
    edit_case(Case.objects.get(name="polyp"), admin, patient="Other")
    erase("Meier")
    assert "meier" not in stored_text()
    assert Case.objects.get().lead.original_path.exists()


def test_rows_of_others_forget_the_patients_files_and_waiting_cases(send):
    send(["a,a.png,Meier"], {"a.png": 0})
    run_jobs()
    send(["lesion,scan.png,Meier", "b,Meier.png,Other"], {"scan.png": 1, "Meier.png": 1})
    erase("Meier")
    assert UploadEntry.objects.get().message == "The same file as the case [erased]."
    assert not [word for word in ("meier", "lesion") if word in stored_text()]


def test_a_comparison_no_longer_names_the_case_that_failed_it(send, collection):
    send(["lesion,a.png,Meier"], {"a.png": 0})
    run_jobs()
    omissions = ["Classifying failed. lesion: too small."]
    Comparison.objects.create(
        collection=collection, parameters={}, cases=[], families=[], omissions=omissions
    )
    erase("Meier")
    assert Comparison.objects.get().omissions == ["Classifying failed. [erased]: too small."]


@pytest.mark.parametrize(("erased", "other"), [("2", "3"), ("P1", "P1-2"), ("王小", "王小明")])
def test_the_records_of_other_patients_stay_as_they_are(send, erased, other):
    send([f"first,clip.png,{erased}"], {"clip.png": 0})
    run_jobs()
    earlier = Job.objects.latest("pk").pk
    rows = [f"{other}_{n},{file},{other}" for n, file in enumerate(["clip.png", "2.png", "3.png"])]
    pictures = {"clip.png": 1, "2.png": 2, "3.png": 3, f"{other} (2).png": 4}
    send(rows, pictures, f"{other} 2025-2.csv")
    run_jobs()
    upload = Upload.objects.first()
    jobs = Job.objects.filter(pk__range=(earlier + 1, Job.objects.latest("pk").pk)).order_by("pk")

    def records():
        entries = upload.entries.values_list("name", "file", "message")
        return [Upload.objects.first().name, *entries, *jobs.values_list("title", "note")]

    before = records()
    erase(erased)
    assert records() == before


def test_readers_named_after_a_rating_file_lose_the_pseudonym(collection, send):
    send(["a,a.png,Anna Meier", "b,b.png,Other"], {"a.png": 0, "b.png": 1})
    run_jobs()
    import_ratings(collection, b"record_id,a,b\n11,benign,benign\n", "Anna Meier.csv")
    erase("Anna Meier")
    assert collection.readers.get().name == "11 ([erased].csv)"
    assert "meier" not in stored_text()
