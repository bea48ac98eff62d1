"""From dropped files to drafts."""

import csv
import io

import pytest

from cases.dropping import finishing
from cases.importing import ingesting
from cases.models import Case, DroppedFile, DroppedTable, Label, Media, Upload
from cases.models.uploads import incoming_folder
from common import limits
from common.errors import Refusal
from common.tables.writing import csv_lines
from jobs.models import Job
from tests.cases.dropping.drops import dicom
from tests.cases.importing.manifest_files import bank, picture, zipped
from tests.support.factories import run_jobs

FOLDER = {
    "Study/benign/MRN4711001/lesion 1/zclip1.png": picture(0),
    "Study/benign/MRN4711001/lesion 1/zclip2.png": picture(2),
    "Study/benign/MRN4711001/lesion 1/WL.png": picture(4),
    "Study/neoplastic/MRN4711001/lesion 2/zclip1.png": picture(1),
    "Study/neoplastic/MRN4711002/lesion 1/zclip1.png": picture(3),
}
FLAT = {f"clips/{name}.png": picture(number) for number, name in enumerate("abcd")}


def stored():
    """Each case's diagnosis and its files' kinds, in the order of import."""
    cases = Case.objects.order_by("pk")
    return [(case.label.name, [media.shown for media in case.media.all()]) for case in cases]


@pytest.mark.parametrize(
    "files", [FOLDER | {"Study/Thumbs.db": b"x"}, zipped(FOLDER)], ids=["folder", "zip"]
)
def test_a_folder_becomes_masked_drafts_and_leaves_no_name(at, files, traces):
    at.drop(files)
    assert (
        at.client.get(f"{at.page}files/{at.tile('WL.png')['id']}/")["Content-Type"] == "image/jpeg"
    )
    names = at.client.get(f"{at.page}names/").text
    at.finish()
    assert stored() == [
        ("benign", ["question", "question", "context"]),
        ("neoplastic", ["question"]),
        ("neoplastic", ["question"]),
    ]
    first, second, third = Case.objects.order_by("pk")
    assert first.patient == second.patient != third.patient
    assert f"MRN4711002 lesion 1,{third.patient},{third.name}" in names
    assert all(media.draft and media.mask for media in Media.objects.all())
    assert not Case.objects.servable()
    # Whole numbers: a few digits turn up by chance in keys and times.
    names = "4711001", "4711002", "zclip", "Study", "cases.zip"
    assert not [found for name in names for found in traces(name)]
    assert not list(incoming_folder().iterdir())
    assert at.client.get(at.page).url == Upload.objects.get().get_absolute_url()


def test_names_can_be_kept_but_not_for_trainees(at):
    at.drop(FOLDER)
    at.change("generate_names", value="")
    at.finish()
    case = Case.objects.get(name="MRN4711002 lesion 1")
    assert case.patient.pseudonym == "MRN4711002"
    assert "4711" not in case.public_name


def test_dropping_again_sends_only_what_is_missing(at):
    assert len(at.drop(FOLDER, only=2)) == 2
    page = at.page
    assert "3 files did not arrive" in at.summary
    assert not at.plan["ready"]
    assert at.drop(FOLDER) == list(FOLDER)[2:]
    assert (at.page, at.drop(FOLDER), at.plan["ready"]) == (page, [], True)


def test_a_file_sent_twice_or_cut_short_does_no_harm(at):
    (url,) = at.offer({"benign/a.png": picture(0)}).json()["wanted"].values()
    sent = [picture(0)[:-1], picture(0), picture(0)]
    replies = [at.client.post(url, content, "application/octet-stream") for content in sent]
    assert [reply.status_code for reply in replies] == [400, 204, 204]
    assert DroppedFile.objects.get().original_path.read_bytes() == picture(0)


def test_limits_are_refused_before_anything_is_sent(at, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DROP_FILES", 4)
    assert "the limit is 4" in at.offer(FOLDER).text
    assert not at.collection.drops.exists()
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 5)
    assert at.drop({"a.mp4": b"x" * 6, "letter.pdf": b"x", "empty.mp4": b""}) == []
    assert "over the limit" in at.tile("a.mp4")["skipped"]


def test_an_unreadable_file_says_why_and_is_not_kept(at, traces):
    at.drop({"benign/a.png": picture(0), "benign/b.avi": b"Dear Mrs Roe", "c.zip": b"Dear Mrs Roe"})
    assert at.tile("b.avi")["skipped"]
    assert "damaged" in at.tile("c.zip")["skipped"]
    assert not traces("Mrs Roe")
    at.finish()
    assert stored() == [("benign", ["question"])]


@pytest.mark.parametrize("pack", [dict, zipped])
def test_dicom_loses_its_identifiers_on_arrival_and_keeps_its_patient(at, pack, traces, settings):
    patients = {"benign/IM1": "7770001", "neoplastic/IM2": "7770001", "neoplastic/IM3": "7770002"}
    at.drop(pack({path: dicom(n, patients[path]) for n, path in enumerate(patients)}))
    assert not traces("Roe^Jane") + traces("7770001")
    assert not list(settings.FILE_UPLOAD_TEMP_DIR.rglob("sent"))
    at.finish()
    first, second, third = (case.patient for case in Case.objects.order_by("pk"))
    assert first == second != third


def test_a_class_that_the_spreadsheet_changes_is_pointed_out_until_it_is_corrected(at):
    files = {"neoplastic/4711001/a.png": picture(1), "benign/4711002/b.png": picture(2)}
    at.drop(files | {"list.csv": b"MRN,Histology\n4711001,benign\n4711002,Benign"})
    assert [at.tile(name)["overruled"] for name in ("a.png", "b.png")] == [True, False]
    assert "neoplastic" in at.tile("a.png")["note"]
    assert "changes the class of" in at.summary
    at.change("set", "diagnosis", "neoplastic", ["a.png"])
    assert "changes the class of" not in at.summary


def spelt_batch(how, number):
    """One file of the patient 4711001, named as departments do."""
    named = f"benign/Roe, Jane 4711001/lesion {number}"
    sheet = b"MRN,Histology\n4711001,benign"
    return {
        "folder": {f"{named}/a.png": picture(number)},
        "spreadsheet": {f"{named}/a.png": picture(number), "list.csv": sheet},
        "folder of DICOM": {f"{named}/IM1": dicom(number, "4711001")},
        "loose DICOM": {f"benign/IM{number}": dicom(number, "4711001")},
    }[how]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("spreadsheet", "folder"),
        ("folder", "spreadsheet"),
        ("folder of DICOM", "loose DICOM"),
        ("folder of DICOM", "folder"),
        ("loose DICOM", "spreadsheet"),
    ],
)
def test_a_second_batch_finds_its_patient_by_the_record_number(at, first, second):
    at.drop(spelt_batch(first, 2))
    at.finish()
    at.drop(spelt_batch(second, 4))
    assert "1 patient (1 already in the collection)" in at.summary
    at.finish()
    one, other = Case.objects.all()
    assert one.patient == other.patient


def test_a_file_that_no_row_fits_stays_with_its_patient_and_a_shared_number_joins_nobody(at):
    paths = ["Roe, Jane 4711001/a", "Roe, Jane 4711001/b", "Doe, Jo 240315/c", "Poe, Al 240315/d"]
    files = {f"benign/{path}.png": picture(2 * n) for n, path in enumerate(paths)}
    at.drop(files | {"list.csv": b"Picture,MRN\na.png,4711001\nx.png,4711002"})
    at.change("column", "key", "0")
    assert at.tile("b.png")["note"] == "No row fits it."
    at.finish()
    assert sorted(each.cases.count() for each in at.collection.patients.all()) == [1, 1, 2]


def test_another_patients_case_of_a_stored_name_is_caught_before_the_import(at):
    sheet = "Picture,Lesion id,MRN,Histology\n{}.png,L1,{},benign"
    at.drop({"a.png": picture(0), "list.csv": sheet.format("a", 4711001).encode()})
    at.finish()
    at.drop({"b.png": picture(2), "list.csv": sheet.format("b", 4711002).encode()})
    assert "another patient" in at.tile("b.png")["problem"]
    at.change("set", "case", "L2", ["b.png"])
    at.finish()
    assert at.collection.patients.count() == 2


def test_files_are_corrected_singly_and_in_bulk(at):
    at.drop(FLAT)
    assert "4 files: The diagnosis is missing" in at.summary
    assert "Nothing was imported" in at.client.post(f"{at.page}import/", follow=True).text
    at.change("set", "case", "One", ["a.png", "b.png"])
    at.change("set", "diagnosis", "Benign", ["a.png"])
    at.change("set", "diagnosis", "neoplastic", ["c.png"])
    at.change("set", "shown", "feedback", ["a.png", "c.png"])
    at.change("leave_out", value="yes", paths=["d.png"])
    assert "has no question" in at.tile("c.png")["problem"]
    at.change("set", "shown", "question", ["c.png"])
    at.finish()
    assert stored() == [("benign", ["question", "feedback"]), ("neoplastic", ["question"])]


def test_classes_are_made_only_on_purpose(at):
    Label.objects.all().delete()
    names = ["normal", "adenoma", "cancer", "cancre", "tubular", "unsure"]
    at.drop({f"{name}/{n}.png": picture(n) for n, name in enumerate(names)})
    assert not at.plan["ready"]
    at.change("map", "unsure", "out")
    at.change("make_classes")
    at.change("map", "cancre", "class:cancer")
    at.change("map", "tubular", "subtype:adenoma")
    at.change("positive", "adenoma", "")
    at.change("rename_class", "cancer", "Carcinoma")
    assert not Label.objects.exists()
    at.finish()
    assert [(label.name, label.positive, label.cases.count()) for label in Label.objects.all()] == [
        ("adenoma", False, 2),
        ("normal", False, 1),
        ("Carcinoma", True, 2),
    ]
    assert Case.objects.get(subtype__isnull=False).subtype.name == "tubular"


def test_a_tenth_class_is_refused_and_costs_no_upload(at):
    at.drop({f"{name}/{n}.png": picture(n) for n, name in enumerate("abcdefgh")})
    for name in "abcdefgh":
        at.change("map", name, "new")
    assert "makes 10 classes" in at.summary
    at.change("map", "h", "class:benign")
    at.finish()
    assert Label.objects.count() == 9


SHEET = (
    b"Name,Born,MRN,Clip,Result,Story\nRoe Jane,1950-01-02,7770001,a,0,Bleeding\n"
    b"Roe Jane,1950-01-02,7770001,b,1,\nDoe John,1961-03-04,7770002,c,1,"
)


def test_a_spreadsheet_is_joined_and_its_other_columns_are_not_kept(at, traces):
    at.drop(FLAT)
    at.drop({"list.csv": SHEET}, more=True)
    at.change("column", "diagnosis", "4")
    at.change("column", "history", "5")
    at.change("map", "0", "class:benign")
    at.change("map", "1", "class:neoplastic")
    assert at.tile("d.png")["problem"]
    at.drop({"list.csv": SHEET + b"\nDoe John,1961-03-04,7770002,d,0,"}, more=True)
    at.finish()
    cases = list(Case.objects.order_by("pk"))
    assert [case.label.name for case in cases] == ["benign", "neoplastic", "neoplastic", "benign"]
    assert (cases[0].history, len({case.patient for case in cases})) == ("Bleeding", 2)
    assert [traces(text) for text in ("Roe Jane", "1950-01", "7770001", "list.csv")] == [[]] * 4


def test_lesions_that_a_list_counts_within_each_patient_stay_apart(at):
    rows = b"Clip,MRN,Case no,Histology\na,1,1,benign\nb,1,1,benign\nc,2,1,benign\nd,2,2,benign"
    at.drop(FLAT | {"list.csv": rows})
    at.finish()
    assert [len(files) for _, files in stored()] == [2, 1, 1]


def test_a_manifest_needs_no_choices(at):
    Label.objects.all().delete()
    rows = ["c0,wl.png,p0,benign", "gone,gone.png,p9,benign"]
    at.drop(bank(2, more_rows=rows) | {"wl.png": picture(8), "stray.png": picture(9)})
    assert "No manifest row names it" in at.tile("stray.png")["skipped"]
    assert "gone.png" in at.plan["panels"]["table"]
    at.finish()
    assert [(case.public_name, case.patient.pseudonym) for case in Case.objects.all()] == [
        ("c0", "p0"),
        ("c1", "p0"),
    ]
    assert Case.objects.get(name="c0").media.count() == 2


def test_the_present_cases_are_edited_as_a_manifest(at):
    at.drop(FOLDER)
    at.finish()
    reply = at.client.get(f"/collections/{at.collection.pk}/uploads/manifest/")
    at.drop({"manifest.csv": reply.content})
    at.finish()
    assert {entry.outcome for entry in Upload.objects.first().entries.all()} == {"unchanged"}
    rows = list(csv.reader(io.StringIO(reply.content.decode("utf-8-sig"))))
    for row in rows[1:]:
        row[3], row[7], row[8] = "neoplastic", "Screening", row[8].replace("context", "feedback")
    at.drop({"manifest.csv": "".join(csv_lines(rows)).encode()})
    at.finish()
    assert stored()[0] == ("neoplastic", ["question", "question", "feedback"])
    assert {case.history for case in Case.objects.all()} == {"Screening"}


def test_a_faulty_manifest_alone_names_its_fault(at):
    at.drop({"cases.csv": b"case,patient,diagnosis\na,p,benign\nb,p,"})
    assert "row 3: the diagnosis is missing" in at.summary


def test_a_folder_that_has_grown_adds_only_what_is_new(at):
    at.drop(FOLDER)
    at.change("set", "diagnosis", "benign", ["MRN4711002/lesion 1/zclip1.png"])
    at.finish()
    more = {
        "Study/neoplastic/MRN4711002/lesion 1/histology.png": picture(5),
        "Study/neoplastic/MRN4711002/lesion 2/zclip1.png": picture(7),
    }
    at.drop(FOLDER | more)
    assert "in the collection already" in at.tile("WL.png")["skipped"]
    at.finish()
    assert stored()[2:] == [("benign", ["question", "feedback"]), ("neoplastic", ["question"])]
    assert at.collection.patients.count() == 2


def test_namesakes_stay_apart(at):
    for number in (0, 2):
        at.drop({"benign/image.png": picture(number)})
        at.drop({"benign/image.png": picture(number + 4) + b" " * 999}, more=True)
        at.finish()
    assert stored() == [("benign", ["question"])] * 4


def test_one_file_under_two_diagnoses_must_be_settled(at):
    at.drop(
        {"benign/a.png": picture(0), "benign/b.png": picture(0), "neoplastic/c.png": picture(0)}
    )
    assert "The same file as" in at.tile("b.png")["skipped"]
    assert "two diagnoses" in at.summary
    at.change("leave_out", value="yes", paths=["c.png"])
    at.finish()
    assert stored() == [("benign", ["question"])]


def refuse(*arguments, **options):
    raise Refusal("Not now.")


def test_a_refused_import_keeps_the_drop(at, monkeypatch):
    at.drop(FOLDER)
    with monkeypatch.context() as patch:
        patch.setattr(finishing, "stage_import", refuse)
        at.finish()
    assert "Not now." in at.summary
    at.finish()
    assert Media.objects.count() == 5


def test_a_file_that_fails_in_the_import_comes_back_as_it_was_described(at, monkeypatch):
    at.drop(FOLDER | {"list.csv": b"Patient,History\nMRN4711001,Anaemia"})
    convert = ingesting.isolated

    def all_but_one(function, original, *arguments, **options):
        failing = original.read_bytes() == picture(2)
        return (refuse if failing else convert)(function, original, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(ingesting, "isolated", all_but_one)
        at.finish()
    (tile,) = at.plan["files"]
    assert "Not now." in tile["problem"]
    assert not DroppedTable.objects.exists()
    assert at.page in at.client.get(Upload.objects.get().get_absolute_url()).text
    at.finish()
    assert sorted(stored()[0][1]) == ["context", "question", "question"]
    assert (Case.objects.count(), DroppedFile.objects.count()) == (3, 0)


def test_a_double_click_imports_once_and_a_stale_tab_changes_nothing(at):
    at.drop(FOLDER)
    for _ in range(2):
        at.client.post(f"{at.page}import/")
    assert Job.objects.filter(kind="stage_drop").count() == 1
    at.change("leave_out", value="yes", paths=["WL.png"])
    assert at.plan == {"closed": True}
    assert at.offer(FLAT, more=True).status_code == 409
    assert at.client.post(f"{at.page}discard/").status_code == 409
    run_jobs()
    assert Media.objects.count() == 5
