import io

import pytest
from django.core.management import call_command

from cases.collections.services import create_collection, find_collection
from cases.editing.services import edit_case
from cases.importing.classes import evident_positive
from cases.models import Case, Collection, Correction, Upload
from common.errors import Refusal
from jobs.models import Job
from tests.cases.importing.manifest_files import HEADER, bank, picture, saved

pytestmark = pytest.mark.django_db


@pytest.fixture
def run_import(tmp_path):
    def run(files, *flags):
        manifest = saved(files, tmp_path)
        call_command("import_cases", "bank", str(manifest), *flags, stdout=io.StringIO())
        return outcomes()

    return run


def outcomes():
    return {entry.name: entry.outcome for entry in Upload.objects.first().entries.all()}


def classes():
    return list(Collection.objects.get().labels.values_list("name", flat=True))


def test_an_import_stores_indexes_and_keeps_the_original(run_import):
    assert set(run_import(bank(), "--preset", "colon", "--set", "radius=16").values()) == {
        "imported"
    }
    collection, case = Collection.objects.get(), Case.objects.get(name="c1")
    assert (collection.method.radius, collection.method.positive_weight) == (16, 6)
    assert (case.label.name, case.label.positive, case.patient.pseudonym) == (
        "neoplastic",
        True,
        "p0",
    )
    assert case.lead.original_path.read_bytes() == picture(1)
    assert collection.indexes.get(live=True).signatures.count() == 6


def test_importing_again_changes_and_decodes_nothing(run_import, settings):
    run_import(bank())
    steps = Job.objects.exclude(parent=None).count()
    assert set(run_import(bank()).values()) == {"unchanged"}
    assert Job.objects.exclude(parent=None).count() == steps
    assert not list(settings.MEDIA_ROOT.glob("incoming/*"))


def test_bad_files_are_named_while_the_others_go_in(run_import, capsys):
    bad = {
        "cut.png": picture(9)[:900],
        "text.mp4": b"hello",
        "empty.png": b"",
        "copy.png": picture(0),
    }
    rows = [f"{name},{name},p9,benign" for name in [*bad, "absent.png"]]
    with pytest.raises(Refusal, match="4 of 11 cases"):
        run_import(bank(more_rows=rows) | bad)
    said = capsys.readouterr().err
    assert "empty.png: failed. The file is empty." in said
    assert "absent.png: failed. The file was not found." in said
    assert "copy.png: duplicate. The same file as the case “c0”." in said
    assert outcomes()["cut.png"] == outcomes()["text.mp4"] == "failed"
    assert Collection.objects.get().indexes.get(live=True).signatures.count() == 6


def test_letter_case_in_a_later_manifest_makes_no_new_case_patient_or_class(run_import):
    run_import(bank(2))
    again = {"cases.csv": f"{HEADER}\nC0,0.PNG,P0,Benign\nnew,7.png,P0,NEOPLASTIC".encode()}
    assert run_import(again | {"7.png": picture(7)}) == {"c0": "unchanged", "new": "imported"}
    assert Collection.objects.get().patients.count() == 1
    assert classes() == ["benign", "neoplastic"]


def test_a_changed_diagnosis_is_logged(run_import):
    run_import(bank())
    assert run_import({"cases.csv": f"{HEADER}\nc0,0.png,p0,neoplastic".encode()}) == {
        "c0": "updated"
    }
    assert str(Correction.objects.get()) == "benign → neoplastic"


def test_an_old_manifest_keeps_later_edits(run_import, instructor):
    run_import(bank())
    case = Case.objects.get(name="c0")
    edit_case(case, instructor, "Second opinion", diagnosis="neoplastic", explanation="Dark cells")
    run_import(bank())
    case.refresh_from_db()
    assert (case.label.name, case.explanation) == ("neoplastic", "Dark cells")


def test_a_name_is_not_given_to_another_file(run_import):
    run_import(bank(2))
    with pytest.raises(Refusal, match="1 of 2"):
        run_import(bank(2) | {"0.png": picture(8)})
    assert Case.objects.get(name="c0").lead.original_path.read_bytes() == picture(0)


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        (bank(classes="01"), [], "Say with --positive"),
        (bank(), ["--positive", "cancer"], "must be “benign” or “neoplastic”"),
        (bank(more_rows=["x,0.png,p,adenoma"]), [], "Row 8 has the diagnosis “adenoma”"),
        (bank(), ["--set", "radius=big"], "radius must be a whole number"),
        (bank(more_rows=["x" * 201 + ",0.png,p,benign"]), [], "over 200 characters"),
        ({"cases.csv": b"case,patient,diagnosis\na,p,benign"}, [], "names no files"),
    ],
)
def test_a_refused_import_leaves_nothing(run_import, files, flags, message):
    with pytest.raises(Refusal, match=message):
        run_import(files, *flags)
    assert not Collection.objects.exists()


def test_codes_are_mapped(run_import):
    run_import(
        bank(classes="01"), "--map", "0=clear", "--map", "1=suspect", "--positive", "suspect"
    )
    assert classes() == ["clear", "suspect"]


def test_the_second_class_may_come_later(run_import):
    run_import(bank(1, classes=["suspect"]))
    run_import(bank(2, classes=["suspect", "clear"]), "--positive", "suspect")
    assert classes() == ["clear", "suspect"]


THREE = {"c.png": picture(9)} | bank(2, more_rows=["c9,c.png,p9,Cancer"])
DECLARED = "--class", "cancer", "--class", "neoplastic", "--class", "benign"


def test_classes_are_declared_in_order_and_several_may_be_positive(run_import):
    run_import(THREE, *DECLARED, "--positive", "cancer", "--positive", "Neoplastic")
    labels = Collection.objects.get().labels.values_list("name", "positive")
    assert list(labels) == [("cancer", True), ("neoplastic", True), ("benign", False)]
    assert Case.objects.get(name="c9").label.name == "cancer"
    assert set(run_import(THREE).values()) == {"unchanged"}
    assert classes() == ["cancer", "neoplastic", "benign"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "Row 4 has the diagnosis “Cancer”"),
        (DECLARED[2:], "Row 4 has the diagnosis “Cancer”"),
        ((*DECLARED, "--class", "Benign"), "named twice"),
        ((*DECLARED, "--positive", "canser"), "positive class must be"),
        ([f"--class=d{n}" for n in range(10)], "at most 9"),
    ],
)
def test_a_typo_makes_no_class(run_import, flags, cause):
    with pytest.raises(Refusal, match=cause):
        run_import(THREE, *flags)
    assert not Collection.objects.exists()


def test_cases_with_only_features_are_analysed_and_not_served(run_import, tmp_path):
    rows = "".join(f"c{n},p{n},{'malignant' if n % 2 else 'benign'}\n" for n in range(4))
    files = {
        "cases.csv": f"case,patient,diagnosis\n{rows}".encode(),
        "features.csv": b"case,a,b\nc0,1,9\nc1,8,2\nc2,2,7\nc3,9,1",
    }
    run_import(files, "--features", str(tmp_path / "features.csv"))
    assert Collection.objects.get().indexes.get(live=True).signatures.count() == 4
    assert not Case.objects.servable()


@pytest.mark.parametrize(
    ("names", "positive"),
    [
        (["Malignant", "benign"], "Malignant"),
        (["no-resection", "resection"], "resection"),
        (["Neoplastic", "Non-neoplastic"], "Neoplastic"),
        (["normal", "Barrett"], "Barrett"),
        (["neoplastic"], "neoplastic"),
        (["benign"], None),
        (["adenoma", "cancer"], None),
        (["1", "2"], None),
    ],
)
def test_the_positive_class_is_inferred_only_from_plain_words(names, positive):
    assert evident_positive(names) == positive


def test_a_duplicate_with_another_diagnosis_is_pointed_out(run_import, capsys):
    run_import(bank(2, more_rows=["twin,0.png,p9,neoplastic"]))
    assert "That one is “benign”, so one of the two diagnoses is wrong." in capsys.readouterr().err


def test_a_file_name_that_the_disk_cannot_hold_fails_alone(run_import):
    with pytest.raises(Refusal, match="1 of 3"):
        run_import(bank(2, more_rows=[f"long,{'x' * 300}.png,p,benign"]))
    assert Case.objects.count() == 2


def test_a_radius_too_large_for_the_pictures_is_warned_of(run_import, capsys):
    run_import(bank(2), "--set", "radius=70")
    assert "2 of 2 cases have a warning" in capsys.readouterr().err


def test_collection_names_match_in_any_case_and_spacing():
    created = create_collection("Œsophage  É")
    assert find_collection("œsophage é ") == created
    with pytest.raises(Refusal, match="already exists"):
        create_collection("œsophage é")
