import csv

import pytest

from cases.importing.manifests import read_manifest
from cases.models import Case, Collection, Label, Patient, Subtype
from common.errors import Conflict, Refusal
from common.tables.writing import csv_lines
from jobs.models import Job
from ratings.importing import storing
from ratings.importing.previews import preview_ratings, rating_tables
from ratings.importing.storing import import_ratings, store_ratings, undo_import
from ratings.layouts.layout import Choices
from ratings.lists import rating_rows, template_rows
from ratings.models import Rating, RatingCount, RatingImport, Reader
from tests.ratings.rating_files import RATINGS, WIDE, B, N, study
from tests.support.real_data import real_data

pytestmark = pytest.mark.django_db
TOTALS = "case,readers,wrong\npolyp_1,2,1\npolyp_2,2,0\npolyp_10,2,1"
CORRECTED = WIDE.replace(f"polyp_10,{B}", f"polyp_10,{N}")


def bring(collection, text, **choices):
    return import_ratings(collection, text.encode(), "study.csv", Choices(**choices))


def stored():
    rows = Rating.objects.values_list("case__name", "reader__name", "label__name")
    return {(case, reader): label for case, reader, label in rows}


def count():
    return Rating.objects.count() + sum(RatingCount.objects.values_list("votes", flat=True))


def test_an_import_stores_its_ratings_and_asks_for_a_refit():
    record = bring(study(), WIDE)
    assert (stored(), record.count, record.readers) == (RATINGS, 6, 2)
    assert Job.objects.get().kind == "rebuild"


def test_one_bad_cell_keeps_everything_out():
    with pytest.raises(Refusal, match="row 4"):
        bring(study(), WIDE.replace(f"10,{B}", "10,bengin"))
    assert not (stored() or Reader.objects.exists() or RatingImport.objects.exists())


def test_a_failure_while_storing_keeps_everything_out(monkeypatch):
    monkeypatch.setattr(storing, "request_rebuild", lambda collection: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        bring(study(), WIDE)
    assert not (stored() or Reader.objects.exists() or RatingImport.objects.exists())


def test_importing_again_adds_nothing():
    collection = study()
    bring(collection, WIDE)
    for again in (WIDE, WIDE.upper(), TOTALS, "".join(csv_lines(rating_rows(collection)))):
        assert bring(collection, again) is None
    assert (stored(), count()) == (RATINGS, 6)


def test_a_correction_replaces_and_undoing_it_restores():
    collection = study()
    first, second = bring(collection, WIDE), bring(collection, CORRECTED)
    assert stored() == RATINGS | {("polyp_10", "Ann"): N}
    undo_import(second)
    assert stored() == RATINGS
    undo_import(first)
    assert not (Rating.with_replaced.exists() or Reader.objects.exists())


def test_the_preview_says_what_a_correction_changes():
    collection = study()
    bring(collection, WIDE)
    tables = rating_tables(collection, CORRECTED.encode(), "corrected.csv")
    preview = preview_ratings(collection, tables, Choices())
    assert (preview.added, preview.changed) == (0, 1)
    assert "changes 1 earlier rating " in preview.findings.notices[0]


def test_undoing_an_earlier_import_leaves_a_later_one_whole():
    collection = study()
    first = bring(collection, WIDE)
    bring(collection, CORRECTED)
    undo_import(first)
    assert stored() == RATINGS | {("polyp_10", "Ann"): N}


def test_undoing_restores_expertise():
    collection = study()
    bring(collection, WIDE, expertise={"ann": "expert"})
    undo_import(bring(collection, WIDE, expertise={"Ann": "non_expert"}))
    assert Reader.objects.get(name="Ann").expertise == "expert"


def test_totals_give_way_to_the_ratings_behind_them():
    collection = study()
    bring(collection, TOTALS)
    named = bring(collection, WIDE)
    assert (count(), RatingCount.objects.count()) == (6, 0)
    undo_import(named)
    assert (count(), RatingCount.objects.count()) == (6, 5)


def test_another_panels_totals_add_and_corrected_totals_replace():
    collection = study()
    bring(collection, WIDE)
    bring(collection, "case,readers,wrong\npolyp_1,10,1")
    bring(collection, "case,experts,experts wrong\npolyp_1,20,1")
    assert count() == 26


def test_a_file_of_classes_keeps_the_subtypes():
    collection = study()
    bring(collection, WIDE.replace(N, "adenoma"))
    assert bring(collection, WIDE) is None
    assert Rating.objects.filter(subtype__name="adenoma").count() == 4


def test_readers_who_agree_are_still_different_people():
    collection = study()
    bring(collection, WIDE)
    bring(collection, WIDE.replace("Ann,Bob", "Cat,Dan"))
    assert count() == 12


def test_namesakes_can_be_kept_apart():
    collection = study()
    bring(collection, WIDE)
    bring(collection, CORRECTED, new_readers=True)
    assert bring(collection, CORRECTED, new_readers=True) is None
    assert count() == 12


def test_a_preview_that_another_import_overtook_is_not_stored():
    collection = study()
    preview = preview_ratings(collection, rating_tables(collection, WIDE.encode(), "a"), Choices())
    bring(collection, CORRECTED)
    with pytest.raises(Conflict):
        store_ratings(collection, preview)


def test_the_template_imports_once_filled_in():
    collection = study()
    rows = [list(row) for row in template_rows(collection)]
    rows[1][1], rows[1][3] = B, N
    bring(collection, "".join(csv_lines(rows)))
    assert dict(Reader.objects.values_list("name", "expertise")) == {
        "Expert 1": "expert",
        "Non-expert 1": "non_expert",
    }


def test_a_dry_run_changes_nothing(command, tmp_path):
    (path := tmp_path / "study.csv").write_text(WIDE)
    assert command(study(), path, "--dry-run") == (6, 2, 2)
    assert not stored()


def real_collection(manifest, positive):
    collection = Collection.objects.create(name="real")
    rows = read_manifest(real_data(manifest).read_bytes(), manifest)
    labels = {
        name: Label.objects.create(collection=collection, name=name, positive=name == positive)
        for name in {row.diagnosis for row in rows}
    }
    for label, name in {(row.diagnosis, row.subtype) for row in rows if row.subtype}:
        Subtype.objects.create(label=labels[label], name=name)
    patient = Patient.objects.create(collection=collection, pseudonym="any")
    Case.objects.bulk_create(
        Case(collection=collection, name=row.case, patient=patient, label=labels[row.diagnosis])
        for row in rows
    )
    return collection


POLYP_FILES = [
    *(f"reader-tables/polyps-{name}.csv" for name in ("counts", "qualtrics", "google-forms")),
    *(f"reader-tables/polyps-{name}" for name in ("redcap.csv", "semicolons.csv", "workbook.xlsx")),
    "polyps/ratings.csv",
    "polyps/ratings-subtypes.csv",
]
REDCAP_CODES = ("--map", "1=no-resection", "--map", "2=resection")


@pytest.mark.parametrize("files", [POLYP_FILES, POLYP_FILES[::-1]], ids=["forwards", "backwards"])
def test_every_layout_of_the_polyp_study_is_the_same_532_ratings(command, files):
    collection = real_collection("polyps/cases.csv", "resection")
    for name in files:
        codes = REDCAP_CODES if "redcap" in name else ()
        assert command(collection, real_data(name), *codes) == (532, 109, 7), name
        assert count() == 532, name
    assert sorted(Reader.objects.values_list("expertise", flat=True)) == (
        ["expert"] * 4 + ["non_expert"] * 3
    )
    manifest = read_manifest(real_data("polyps/cases.csv").read_bytes(), "cases.csv")
    subtypes = {row.case: row.subtype for row in manifest}
    given = Rating.objects.values_list("case__name", "subtype__name")
    assert sum(subtype != subtypes[case] for case, subtype in given) == 202


def test_a_corrected_file_in_another_layout_finds_its_readers(command, tmp_path):
    collection = real_collection("polyps/cases.csv", "resection")
    command(collection, real_data("reader-tables/polyps-qualtrics.csv"))
    text = real_data("polyps/ratings.csv").read_text().replace(",no-resection", ",resection", 1)
    (path := tmp_path / "corrected.csv").write_text(text)
    assert command(collection, path) == (532, 108, 7)
    assert count() == 532


def polyp_columns(tmp_path, columns, names, skip_cases=0):
    rows = list(csv.reader(real_data("polyps/ratings.csv").read_text().splitlines()))
    body = [[row[0], *(row[2 + at] for at in columns)] for row in rows[1 + skip_cases :]]
    (path := tmp_path / "part.csv").write_text("".join(csv_lines([["case", *names], *body])))
    return path


@pytest.mark.parametrize("order", [1, -1])
def test_the_polyp_study_under_other_names_and_less_a_case_counts_once(command, tmp_path, order):
    collection = real_collection("polyps/cases.csv", "resection")
    files = real_data("polyps/ratings.csv"), polyp_columns(tmp_path, range(7), "HIJKLMN", 1)
    for path in files[::order]:
        command(collection, path)
    assert (count(), Reader.objects.count()) == (532, 7)


@pytest.mark.parametrize("order", [1, -1])
def test_the_polyp_counts_and_some_of_their_readers_count_once(command, tmp_path, order):
    collection = real_collection("polyps/cases.csv", "resection")
    files = real_data("reader-tables/polyps-counts.csv"), polyp_columns(tmp_path, (0, 4), "XY")
    for path in files[::order]:
        command(collection, path)
    assert (count(), Rating.objects.count()) == (532, 152)


def test_redcap_codes_are_not_guessed(command):
    collection = real_collection("polyps/cases.csv", "resection")
    with pytest.raises(Refusal, match=r"“2” \(row 2, column E.*--map"):
        command(collection, real_data("reader-tables/polyps-redcap.csv"))


def test_mitoses(command):
    collection = real_collection("mitoses/cases.csv", "atypical")
    assert command(collection, real_data("mitoses/ratings.csv")) == (4935, 383, 3)


def test_a_study_that_repeats_its_cases_needs_its_rows_chosen(command):
    path = real_data("reader-tables/fda-mitosis.csv")
    lines = csv.DictReader(path.read_text().splitlines())
    rows = [row for row in lines if row["modalityID"] == "microscope"]
    collection = study({row["targetID"]: (B, N)[int(row["truth"])] for row in rows})
    codes = ("--map", f"0={B}", "--map", f"1={N}")
    with pytest.raises(Refusal, match=r'repeated.*--rows "modalityID='):
        command(collection, path, *codes)
    wrong = sum(row[f"observer.{n}"] != row["truth"] for row in rows for n in range(1, 6))
    assert command(collection, path, *codes, "--rows", "modalityID=microscope") == (775, wrong, 5)
