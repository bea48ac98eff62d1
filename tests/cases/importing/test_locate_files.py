from pathlib import Path

import pytest

from cases.importing.locating import UploadLocator, folder_locator
from cases.models import Case, UploadEntry
from common.errors import Refusal
from tests.cases.importing.manifest_files import HEADER, as_form, picture, saved, zipped
from tests.support.factories import make_collection, run_jobs

CONTESTED, MISSING = "Several rows could mean", "not in the upload"


@pytest.fixture
def send(instructor, client_of):
    def sent(rows, files):
        manifest = {"cases.csv": "\n".join([HEADER, *rows]).encode()}
        address = f"/api/v1/collections/{make_collection(owner=instructor).pk}/uploads/"
        client_of(instructor).post(address, as_form(manifest | files))
        run_jobs()

    return sent


def test_a_loose_file_that_two_rows_could_mean_takes_neither_diagnosis(send):
    send(["a,P01/img.png,P01,benign", "b,P02/img.png,P02,neoplastic"], {"img.png": picture(0)})
    assert not Case.objects.exists()
    assert [CONTESTED in entry.message for entry in UploadEntry.objects.all()] == [True, True]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["x"], {"a/x": CONTESTED, "x": CONTESTED}),
        (["a/x"], {"day1/a/x": CONTESTED, "day2/a/x": CONTESTED}),
        (["x"], {"a/x": "x", "A/X": "x"}),
        (["zip/a/x"], {"x": MISSING, "a/x": "zip/a/x", "b/x": MISSING}),
        (["zip/x", "zip/a/x"], {"x": "zip/x", "a/x": "zip/a/x"}),
        (["x", "zip/a/x"], {"a/x": "zip/a/x", "b/x": "x"}),
    ],
)
def test_a_file_goes_only_to_the_row_that_fits_it_best(files, expected):
    locate = UploadLocator({name: Path(name) for name in files}, list(expected))
    for name, result in expected.items():
        if result in files:
            assert locate(name) == Path(result)
        else:
            with pytest.raises(Refusal, match=result):
                locate(name)
    assert not locate.unlisted


@pytest.mark.parametrize(
    ("code_page", "names"),
    [
        ("cp850", ["prøve.png", "côlon.png"]),
        ("cp852", ["Łódź/a.png", "żołądek.png"]),
        ("cp866", ["Ж.png", "Т.png"]),  # as cp437, these differ only in letter case
        ("cp932", ["症例/表面.png", "大腸.png"]),  # half of 表 is a backslash
    ],
)
def test_a_zip_made_by_windows_goes_in(send, code_page, names):
    stand_ins = [letter * len(n.encode(code_page)) for letter, n in zip("xy", names, strict=True)]
    (content,) = zipped({name: picture(n) for n, name in enumerate(stand_ins)}).values()
    for stand_in, name in zip(stand_ins, names, strict=True):
        content = content.replace(stand_in.encode(), name.encode(code_page))
    send([f"c{n},{name},p,benign" for n, name in enumerate(names)], {"a.zip": content})
    stored = [case.lead.original_path.read_bytes() for case in Case.objects.order_by("name")]
    assert (stored, UploadEntry.objects.count()) == ([picture(0), picture(1)], 2)


def test_files_on_disk_that_differ_only_in_case_are_not_guessed_between(tmp_path):
    saved({"img.png": b"a", "IMG.png": b"b"}, tmp_path)
    if (tmp_path / "Img.png").exists():
        pytest.skip("This file system ignores letter case")
    locate = folder_locator(tmp_path)
    assert locate("IMG.png").read_bytes() == b"b"
    with pytest.raises(Refusal, match="Spell it exactly"):
        locate("Img.png")
