import io

import cv2
import numpy as np
import pytest
from django.core.management import call_command

from cases.exports import media_rows
from cases.importing.patterns import matching_rows, rows_from_pattern, with_distinct_names
from cases.models import Case, Collection, Media
from common.errors import Refusal
from tests.cases.importing.manifest_files import picture, saved, zipped
from tests.support.factories import texture

NESTED = "{diagnosis}/{patient}/{case}/*"


def cases(paths, pattern, stored=None):
    rows = with_distinct_names(rows_from_pattern(paths, pattern), stored or {})
    return [(row.case, row.patient, row.diagnosis) for row in rows]


@pytest.mark.parametrize(
    ("path", "pattern", "expected"),
    [
        ("benign/P1/polyp 1/a.MP4", NESTED, ("polyp 1", "P1", "benign")),
        ("benign/P1/x/1.2.840.113", NESTED, ("x", "P1", "benign")),
        ("benign/1.2.840.113", "{diagnosis}/{case}", ("1.2.840.113", "", "benign")),
        ("P1_benign_left_2.png", "{patient}_{diagnosis}_{case}", ("left_2", "P1", "benign")),
        ("2024/Clips/benign (P1).avi", "*\\clips\\{Diagnosis} ({patient})", None),
    ],
)
def test_fields_are_read_from_a_path(path, pattern, expected):
    assert cases([path], pattern) == [expected or ("2024-Clips-benign (P1)", "P1", "benign")]


def test_a_star_stays_within_its_level_and_files_are_in_natural_order():
    paths = ["b/p/c/10.png", "b/p/c/deeper/1.png", "b/p/c/2.png", "b/p/1.png"]
    assert [row.file for row in rows_from_pattern(paths, NESTED)] == ["b/p/c/2.png", "b/p/c/10.png"]


def test_equal_names_of_different_patients_or_diagnoses_are_different_cases():
    paths = ["b/p/1/x", "b/p/1/y", "b/q/1/x", "b/q/2/x", "m/q/1/x"]
    assert [case[0] for case in cases(paths, NESTED)] == ["p-1", "p-1", "b-q-1", "2", "m-q-1"]
    assert [case[0] for case in cases(["b/1", "m/1"], "{diagnosis}/{case}")] == ["b-1", "m-1"]


def test_a_later_batch_finds_the_stored_names_and_takes_none_of_them():
    stored = {"1": ("b", "p"), "q-2": ("b", "q")}
    found = cases(["b/p/1/x", "b/q/1/x", "b/q/2/x"], NESTED, stored)
    assert [case[0] for case in found] == ["1", "q-1", "q-2"]


@pytest.mark.parametrize(
    ("pattern", "cause"), [("{case}", "needs {diagnosis}"), ("{diagnosis}/{lesion}", "“{lesion}”")]
)
def test_a_bad_pattern_is_refused(pattern, cause):
    with pytest.raises(Refusal, match=cause):
        rows_from_pattern([], pattern)


FOLDER = {
    "benign/MRN1/lesion/1.png": picture(0),
    "benign/MRN1/lesion/2.png": picture(2),
    "benign/MRN1/lesion/notes.txt": b"A note",
    "benign/MRN1/lesion/.DS_Store": b"\0",
    "Neoplastic/MRN2/lesion/1.png": picture(1),
}


def run(source, *flags):
    errors = io.StringIO()
    call_command("import_cases", "bank", str(source), *flags, stdout=io.StringIO(), stderr=errors)
    return errors.getvalue()


@pytest.mark.django_db
def test_a_folder_and_its_zip_give_the_same_cases(tmp_path):
    saved(FOLDER, tmp_path / "clips")
    assert "notes.txt: skipped" in run(tmp_path / "clips", "--pattern", NESTED, "--draft")
    stored = list(Media.objects.order_by("pk").values_list("case__name", "position", "draft"))
    assert sorted(stored) == [
        ("MRN1-lesion", 1, True),
        ("MRN1-lesion", 2, True),
        ("MRN2-lesion", 1, True),
    ]
    assert not [case for case in Case.objects.all() if "MRN" in case.public_name]

    saved(zipped(FOLDER, "export/clips/"), tmp_path)
    run(tmp_path / "cases.zip", "--pattern", NESTED)
    assert (
        list(Media.objects.order_by("pk").values_list("case__name", "position", "draft")) == stored
    )


@pytest.mark.django_db
def test_files_that_do_not_fit_are_named(tmp_path):
    saved(FOLDER | {"benign/stray.png": picture(4)}, tmp_path)
    with pytest.raises(Refusal, match="Say how the files"):
        run(tmp_path)
    with pytest.raises(Refusal, match="No file fits"):
        run(tmp_path, "--pattern", "{diagnosis}_{case}")
    assert not Collection.objects.exists()
    with pytest.raises(Refusal, match="1 of 4 files"):
        run(tmp_path, "--pattern", NESTED)
    assert Case.objects.count() == 2


@pytest.mark.django_db
def test_the_media_table_gives_the_field_even_where_none_is_stored(tmp_path):
    disc = texture(False, 1) * (np.hypot(*np.mgrid[-80:80, -80:80]) < 70)
    saved(FOLDER | {"benign/MRN1/lesion/1.png": cv2.imencode(".png", disc)[1].tobytes()}, tmp_path)
    run(tmp_path, "--pattern", NESTED)
    run(tmp_path, "--pattern", NESTED, "--mask", "field")
    assert Media.objects.get(name="benign/MRN1/lesion/1.png").mask
    for _ in ("stored", "measured"):
        header, first, second, _ = media_rows(Collection.objects.get())
        assert header[:3] + header[-1:] == ("case", "position", "file", "field")
        assert first[:8] == (
            "MRN1-lesion",
            1,
            "benign/MRN1/lesion/1.png",
            "image",
            "question",
            160,
            160,
            0,
        )
        assert (first[8], second[8]) == (pytest.approx(0.6, abs=0.03), 1)
        Media.objects.update(field=None)


def test_a_stray_file_does_not_make_the_wrapping_folder_a_diagnosis():
    paths = ["all/benign/p1/a/1.png", "all/benign/p2/b/1.png", "all/benign/p1/stray.png"]
    rows = matching_rows(paths, "{diagnosis}/{patient}/{case}/*")
    assert [(row.file, row.diagnosis) for row in rows] == [(path, "benign") for path in paths[:2]]
