import io
import zipfile

import pytest
from PIL import Image

from cases.checking.masking import MaskEdit, change_masks
from cases.models import Case, Media
from common.errors import Refusal
from endoquiz.erasure.services import erase_patient
from endoquiz.packages.exporting import Export
from tests.packages.packaging import command, index_of, members, packaged
from tests.support.factories import make_collection, run_jobs

pytestmark = pytest.mark.django_db


def test_a_package_holds_published_playable_copies_and_nothing_that_identifies(bank, package):
    files = members(package)
    everything = b"".join([package, *files.values()])
    assert b"secret" not in everything.lower()
    assert bank.pseudonym_key.hex.encode() not in everything.replace(b"-", b"")
    for media in Media.objects.all():
        assert media.original_path.read_bytes() not in everything
        assert media.checksum.encode() not in everything
    del files["collection.json"]
    served = Media.objects.filter(draft=False, case__retired=False)
    assert sorted(files.values()) == sorted(media.playable_path.read_bytes() for media in served)
    assert len(files) == 9


def test_the_same_collection_gives_the_same_bytes(bank, package):
    assert packaged(bank) == package


def test_readers_are_not_numbered_by_the_alphabet(bank):
    first = set()
    for number in range(8):
        bank.pseudonym_key = type(bank.pseudonym_key)(int=number)
        first.add(index_of(packaged(bank))["ratings"]["readers"][0].get("expertise"))
    assert first == {"expert", None}


def test_cases_that_trainees_know_by_one_name_stay_apart(bank):
    Case.objects.filter(name="case-000").update(alias="case k7")
    Case.objects.filter(name="case-001").update(alias="Case K7 (2)")
    index = index_of(packaged(bank))
    names = {case["name"] for case in index["cases"]}
    assert names >= {"Case K7", "Case K7 (2)", "case k7 (3)"}
    assert {count["case"] for count in index["ratings"]["counts"]} == names


def test_the_command_says_what_is_included_and_left_out_and_overwrites_nothing(bank, tmp_path):
    bank.patients.filter(cases__name="case-000").update(reserved=True)
    said = command("export_collection", "BANK", tmp_path / "bank.zip")
    assert "6 cases, 9 files, 42 ratings" in said
    assert "reserved for exams here: 2 cases" in said
    assert "not published: 2 cases" in said
    assert zipfile.ZipFile(tmp_path / "bank.zip").testzip() is None
    with pytest.raises(Refusal, match="already exists"):
        command("export_collection", "bank", tmp_path / "bank.zip")
    with pytest.raises(Refusal, match="no folder"):
        command("export_collection", "bank", tmp_path / "absent" / "bank.zip")


def test_what_could_not_be_imported_is_refused_beforehand(bank, monkeypatch):
    with pytest.raises(Refusal, match="no published cases"):
        Export(make_collection())
    with monkeypatch.context() as patch, pytest.raises(Refusal, match="too large"):
        patch.setattr("common.limits.MAX_ZIP_FILES", 9)
        Export(bank)
    bank.cases.get(name="case-003").lead.playable_path.unlink()
    with pytest.raises(Refusal, match="“case-003” is missing"):
        Export(bank)


def black_out_a_corner(case):
    change_masks(case.collection, case.media.all(), MaskEdit(boxes=[[0, 0, 0.5, 0.5]]))


def test_nothing_is_shared_until_a_new_mask_is_applied(bank):
    black_out_a_corner(bank.cases.get(name="case-000"))
    with pytest.raises(Refusal, match="new mask is being applied"):
        Export(bank)
    run_jobs()
    package = packaged(bank)
    (case,) = (case for case in index_of(package)["cases"] if case["name"] == "case-000")
    picture = Image.open(io.BytesIO(members(package)[case["media"][0]["path"]])).convert("L")
    assert picture.crop((0, 0, 80, 80)).getextrema() == (0, 0)
    assert picture.getextrema()[1] > 128


@pytest.mark.parametrize(
    "change",
    [
        lambda case: erase_patient(case.patient),
        lambda case: case.media.update(draft=True),
        lambda case: case.media.update(trim_start=1),
        black_out_a_corner,
    ],
    ids=["erased", "withdrawn", "trimmed", "masked"],
)
def test_a_package_is_not_finished_if_what_it_holds_changes_meanwhile(bank, tmp_path, change):
    export = Export(bank)
    change(bank.cases.get(name="case-003"))
    with pytest.raises(Refusal, match=r"changed while|new mask"):
        export.save(tmp_path / "bank.zip")
    assert not list(tmp_path.iterdir())


def test_a_large_file_goes_out_in_pieces(bank):
    bank.cases.get(name="case-000").lead.playable_path.write_bytes(bytes(5 * 2**20))
    assert max(map(len, Export(bank).chunks())) < 1.1 * 2**20
