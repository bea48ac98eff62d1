import errno

import pytest

from cases.importing import ingesting
from cases.media import originals
from cases.models import Case, Upload, UploadEntry
from jobs.models import Job
from tests.cases.importing.manifest_files import HEADER, as_form, bank, picture, zipped
from tests.support.factories import make_collection, run_jobs


@pytest.fixture
def send(instructor, client_of):
    collection, client = make_collection(owner=instructor), client_of(instructor)
    return lambda files: client.post(
        f"/api/v1/collections/{collection.pk}/uploads/", as_form(files)
    )


@pytest.mark.parametrize(
    "files",
    [
        bank(4),
        bank(4, folder="clips/"),
        zipped(bank(4, folder="clips/") | {"ratings.csv": b"case,reader\nc0,a"}, "My cases/"),
        zipped({f"{n}.png": picture(n) for n in range(4)}) | {"cases.csv": bank(4)["cases.csv"]},
    ],
    ids=["loose", "folders dropped by the browser", "zip of a folder", "manifest beside a zip"],
)
def test_files_go_in_however_they_are_packed(send, files):
    assert send(files).status_code == 202
    run_jobs()
    assert [case.lead.original_path.read_bytes() for case in Case.objects.order_by("name")] == [
        picture(n) for n in range(4)
    ]


def test_namesakes_in_two_folders_are_told_apart(send):
    manifest = f"{HEADER}\na,a/x.png,p,benign\nb,b/x.png,p,benign\nc,x.png,p,benign".encode()
    send(zipped({"cases.csv": manifest, "a/x.png": picture(0), "b/x.png": picture(1)}))
    run_jobs()
    assert Case.objects.get(name="b").lead.original_path.read_bytes() == picture(1)
    assert "Several uploaded files" in UploadEntry.objects.get(name="c").message


def test_a_manifest_cannot_reach_the_servers_disk(send, tmp_path):
    secret = tmp_path / "secret.png"
    secret.write_bytes(picture(3))
    rows = [f"absolute,{secret},p,benign", f"relative,{'../' * 12}{secret},p,benign"]
    send(bank(1, more_rows=rows))
    run_jobs()
    assert [case.name for case in Case.objects.all()] == ["c0"]


def test_every_file_gets_a_status(send, instructor, client_of):
    upload = send(
        bank(1, more_rows=["bad,bad.avi,p,benign"]) | {"bad.avi": b"x", "stray.png": b"x"}
    ).json()
    run_jobs()
    entries = {entry.file: entry for entry in UploadEntry.objects.all()}
    assert {file: entry.outcome for file, entry in entries.items()} == {
        "0.png": "imported",
        "bad.avi": "failed",
        "stray.png": "failed",
    }
    assert (
        "No manifest row names it." in client_of(instructor).get(f"/uploads/{upload['id']}/").text
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"0.png": picture(0)}, "There is no manifest"),
        ({"cases.csv": b"case,file\na,b"}, "patient"),
        (bank(classes=["benign", "cancer"]), "but the classes are"),
        (zipped({"../cases.csv": b"x"}), "outside itself"),
        (bank(1) | {"more.csv": bank(1)["cases.csv"]}, "each a manifest"),
        ({f"{n}.png": b"x" for n in range(501)}, "Put them in a zip"),
    ],
)
def test_a_refusal_names_the_cause(send, files, message):
    assert message in send(files).text
    assert not Upload.objects.exists()


def disk_full(*arguments):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_upload_that_meets_a_full_disk_is_not_acknowledged(send, monkeypatch):
    monkeypatch.setattr(originals, "keep_original", disk_full)
    assert send(bank(2)).status_code == 507
    assert not Upload.objects.exists()


def test_an_acknowledged_upload_survives_a_full_disk(send, monkeypatch, instructor, client_of):
    send(bank(2))
    with monkeypatch.context() as patch:
        patch.setattr(ingesting, "isolated", disk_full)
        run_jobs(allow_failure=True)
    client, job = client_of(instructor), Job.objects.get(kind="import")
    assert "No space left on device" in client.get(f"/jobs/{job.pk}/").text
    client.post(f"/jobs/{job.pk}/retry/")
    run_jobs()
    assert Case.objects.servable().count() == 2


def test_a_kill_between_moving_the_files_and_committing_loses_nothing(send):
    send(bank(1))
    entry = UploadEntry.objects.get()
    moved = entry.case_folder
    moved.parent.mkdir()
    entry.folder.rename(moved)
    run_jobs()
    assert Case.objects.get().lead.playable_path.exists()


def test_the_same_upload_twice_at_once_makes_each_case_once(send):
    send(bank(3))
    send(bank(3))
    run_jobs()
    assert (
        sorted(UploadEntry.objects.values_list("outcome", flat=True))
        == ["imported"] * 3 + ["unchanged"] * 3
    )


def test_the_api_takes_an_upload_and_reports_on_it(instructor, client_of):
    client = client_of(instructor)
    asked = {"name": "Polyps", "negative": "benign", "positive": "neoplastic"}
    collection = client.post("/api/v1/collections/", asked).json()["id"]
    upload = client.post(f"/api/v1/collections/{collection}/uploads/", as_form(bank(2))).json()
    assert client.get(f"/api/v1/jobs/{upload['job']}/").json()["state"] == "queued"
    run_jobs()
    entries = client.get(f"/api/v1/uploads/{upload['id']}/").json()["entries"]
    assert [entry["outcome"] for entry in entries] == ["imported", "imported"]
    listed = client.get(f"/api/v1/collections/{collection}/cases/").json()["results"]
    assert client.get(listed[0]["media_url"])["Content-Type"] == "image/jpeg"


@pytest.mark.parametrize("whole", ["folder", "case_folder"])
def test_an_entry_that_a_backup_holds_in_both_places_goes_in(send, whole):
    send(bank(1))
    entry = UploadEntry.objects.get()
    entry.folder.rename(entry.folder.with_name("original"))
    for folder in (entry.folder, entry.case_folder):
        folder.mkdir(parents=True)
        (folder / "poster.jpg").touch()
    entry.folder.with_name("original").joinpath("original.png").rename(
        getattr(entry, whole) / "original.png"
    )
    run_jobs()
    assert Case.objects.get().lead.original_path.read_bytes() == picture(0)


def test_an_entry_whose_file_is_lost_says_so(send):
    send(bank(1))
    UploadEntry.objects.get().folder.joinpath("original.png").unlink()
    run_jobs()
    assert "Upload it again" in UploadEntry.objects.get().message


def test_only_a_row_that_brings_in_its_file_makes_a_duplicate(send):
    send(bank(2))
    run_jobs()
    rows = ["c0,new.png,p0,benign", "new,new.png,p9,benign"]
    rows += ["copy,1.png,p9,neoplastic", "c1,1.png,p7,neoplastic"]
    manifest = "\n".join([HEADER, *rows]).encode()
    send({"cases.csv": manifest, "new.png": picture(8), "1.png": picture(1)})
    run_jobs()
    outcomes = [entry.outcome for entry in Upload.objects.first().entries.all()]
    assert outcomes == ["failed", "imported", "duplicate", "updated"]
