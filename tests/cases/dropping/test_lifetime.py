"""Unfinished drops are discarded, expire, and are reached by erasures and backups."""

import zipfile

from django.utils import timezone

from cases.dropping.lifetime import KEPT_FOR
from cases.models import Case, Drop, DroppedFile
from cases.models.uploads import incoming_folder
from endoquiz.backups.writing import back_up
from endoquiz.erasure.services import erase_collection, erase_patient
from jobs.registry import CLEANUPS
from tests.cases.importing.manifest_files import picture
from tests.support.factories import run_jobs

FILES = {"benign/4711001/a.png": picture(0), "benign/4711002/a.png": picture(2)}


def test_a_discarded_drop_leaves_nothing(at, traces):
    at.drop(FILES)
    assert at.page in at.client.get(f"/collections/{at.collection.pk}/uploads/").text
    at.client.post(f"{at.page}discard/")
    run_jobs()
    assert not traces("4711001")
    assert not list(incoming_folder().iterdir())


def test_a_drop_expires_a_week_after_its_last_change(at):
    at.drop(FILES)
    for age, left in ((KEPT_FOR * 0.9, 2), (KEPT_FOR, 0)):
        Drop.objects.update(touched_at=timezone.now() - age)
        for clean_up in CLEANUPS:
            clean_up()
        run_jobs()
        assert len(list(incoming_folder().iterdir())) == DroppedFile.objects.count() == left


def test_erasing_a_patient_reaches_a_drop_through_the_generated_pseudonym(at, traces):
    at.drop({"benign/4711001/first.png": picture(8)})
    at.change("set", "patient", "4711001", ["first.png"])
    at.finish()
    sheet = b"MRN,Name\n4711001,Roe Jane\n4711002,Doe John"
    at.drop(FILES | {"list.csv": sheet, "other.csv": sheet})
    erase_patient(Case.objects.get().patient)
    run_jobs()
    assert not traces("4711001") + traces("Roe Jane")
    assert len(list(incoming_folder().iterdir())) == 1
    at.look()
    at.finish()
    assert Case.objects.get().cover.original_path.read_bytes() == picture(2)


def test_a_short_pseudonym_erases_only_its_own_rows(at):
    at.drop({"a.png": picture(8), "cases.csv": b"case,file,patient,diagnosis\na,a.png,1,benign"})
    at.finish()
    at.drop({"list.csv": b"Patient,Grade\n1,2\n2,1"})
    erase_patient(Case.objects.get().patient)
    assert at.row.tables.get().rows == [["2", "1"]]


def test_erasing_a_collection_erases_its_drops(at):
    at.drop(FILES)
    erase_collection(at.collection)
    run_jobs()
    assert not list(incoming_folder().iterdir())


def test_a_backup_holds_the_waiting_files(transactional_db, at, tmp_path):
    at.drop(FILES)
    back_up(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        kept = {backup.read(name) for name in backup.namelist() if name.endswith("/original")}
    assert kept == set(FILES.values())


def test_a_file_that_a_restore_lacks_is_asked_for_again(at):
    at.drop(FILES)
    DroppedFile.objects.first().original_path.unlink()
    assert at.drop(FILES) == ["benign/4711001/a.png"]
    at.finish()
    assert Case.objects.count() == 2
