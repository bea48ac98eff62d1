"""Taking a pseudonym out of the stored names of rating files."""

import re

import pytest

from ratings.importing.redaction import redact_file_names
from ratings.importing.storing import import_ratings, rename_reader
from ratings.importing.uploads import receive_ratings
from ratings.models import RatingImport, RatingUpload, Reader
from tests.ratings.rating_files import B, N, study

pytestmark = pytest.mark.django_db
FILE = f"record_id,polyp_1,polyp_2\n11,{B},{N}\n12,{N},{N}".encode()


def redact(text):
    return re.sub(r"PAT-\d{4}", "[erased]", text)


def names(collection):
    return list(
        Reader.with_hidden.filter(collection=collection)
        .order_by("pk")
        .values_list("name", flat=True)
    )


def test_the_name_goes_from_imports_uploads_and_readers_of_one_collection():
    collection, other = study(), study(name="other")
    for each in (collection, other):
        import_ratings(each, FILE, "PAT-0001 (1).csv")
        receive_ratings(each, FILE, "PAT-0001.csv")
    rename_reader(collection.readers.get(name__startswith="12"), "Ann")

    redact_file_names(collection, redact)

    assert names(collection) == ["11 ([erased] (1).csv)", "Ann"]
    assert collection.readers.get(name="Ann").imported_as == "12 ([erased] (1).csv)"
    assert {*RatingImport.objects.values_list("name", flat=True)} == {
        "[erased] (1).csv",
        "PAT-0001 (1).csv",
    }
    assert {*RatingUpload.objects.values_list("collection", "name")} == {
        (collection.pk, "[erased].csv"),
        (other.pk, "PAT-0001.csv"),
    }
    assert names(other) == ["11 (PAT-0001 (1).csv)", "12 (PAT-0001 (1).csv)"]


def test_two_files_readers_stay_apart_and_each_files_together():
    collection = study()
    import_ratings(collection, FILE.rpartition(b"\n")[0], "PAT-0001.csv")
    import_ratings(collection, FILE, "PAT-0002.csv")
    redact_file_names(collection, redact)
    assert names(collection) == [
        "11 ([erased].csv)",
        "11 ([erased].csv, 2)",
        "12 ([erased].csv, 2)",
    ]


@pytest.mark.parametrize("cut", [40, 50])
def test_a_pseudonym_that_was_cut_short_goes_too(cut):
    collection, file = study(), "x" * (cut - 7) + "PAT-0001.csv"
    RatingImport.objects.create(collection=collection, name=file)
    Reader.objects.create(collection=collection, name=f"11 ({file[:cut]})")
    redact_file_names(collection, redact)
    assert "PAT" not in names(collection)[0]


@pytest.mark.parametrize(
    ("name", "redacted"),
    [
        ("PAT-0001 (PAT-0001)", "PAT-0001 (PAT-0001)"),
        ("PAT-0001 (Lyon) (PAT-0001.csv, 2)", "PAT-0001 (Lyon) ([erased].csv)"),
        ("11 (PAT-0001.XLSX) (export.csv)", "11 ([erased].XLSX) (export.csv)"),
        (f"11 (PAT-0001{'x' * 32})", f"11 ([erased]{'x' * 32})"),
    ],
)
def test_only_a_files_name_is_changed_even_if_its_import_was_undone(name, redacted):
    collection = study()
    Reader.objects.create(collection=collection, name=name)
    redact_file_names(collection, redact)
    assert names(collection) == [redacted]
