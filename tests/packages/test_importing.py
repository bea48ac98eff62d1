import errno
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from cases.checking.masking import MaskEdit, change_masks
from cases.models import Collection, Media
from common.errors import Refusal
from endoquiz.erasure.services import erase_patient
from endoquiz.packages.importing import import_package
from jobs.models import Job
from jobs.running import run_next, sweep
from tests.packages.packaging import altered, command, contents, members, packaged, zipped
from tests.support.factories import run_jobs

pytestmark = pytest.mark.django_db


def test_an_imported_package_gives_the_same_collection(bank, saved):
    bank.patients.update(reserved=True)
    said = command("import_collection", saved(packaged(bank)), "--name", "copy")
    assert "6 cases, 9 files, 42 ratings" in said
    assert contents("copy") == contents("bank")
    copy = Collection.objects.get(name="copy")
    assert copy.cases.for_practice().count() == 6
    assert copy.indexes.get(live=True).signatures.count() == 6
    assert copy.pseudonym_key != bank.pseudonym_key


def test_a_file_arrives_with_its_mask(bank, saved):
    edit = MaskEdit([[-0.1, 0], [1, 0], [1, 1], [0.2, 1]], [[0.4, 0.4, 0.6, 0.6]])
    change_masks(bank, bank.media.filter(case__name="case-000"), edit)
    run_jobs()
    copy = import_package(saved(packaged(bank)), "copy").collection
    run_jobs()
    mask = copy.media.get(case__name="case-000").mask
    assert mask == {"version": 1, "field": edit.field, "boxes": edit.boxes}
    assert contents("copy") == contents("bank")


def test_a_name_that_is_taken_is_refused(package, saved):
    for flags in ([], ["--name", " BANK"]):
        with pytest.raises(Refusal, match=r"already a collection “bank”.*--name"):
            command("import_collection", saved(package), *flags)
    assert Collection.objects.count() == 1


def test_cases_whose_masked_copies_are_equal_are_not_duplicates(bank, saved):
    first, *others = Media.objects.order_by("pk")
    for media in others:
        shutil.copy(first.playable_path, media.playable_path)
    import_package(saved(packaged(bank)), "copy")
    run_jobs()
    assert contents("copy") == contents("bank")


def test_unknown_keys_and_files_and_a_folder_around_it_are_tolerated(package, saved):
    news = {"lessons": [{"title": "Crypts"}], "cases.0.media.0.annotations": []}
    files = members(altered(package, news | {"collection.parameters.depth": 3}))
    files |= {"lessons/1.jpg": b"?"}
    again = zipped({f"bank/{name}": content for name, content in files.items()})
    imported = import_package(saved(again), "copy")
    run_jobs()
    assert contents("copy") == contents("bank")
    assert imported.notes == ["Parameters that this EndoQuiz lacks are ignored: “depth”."]


@pytest.mark.parametrize(("installed", "descriptor"), [(True, "dinov2"), (False, "sift")])
def test_dinov2_is_kept_only_where_it_is_installed(
    package, saved, monkeypatch, installed, descriptor
):
    monkeypatch.setattr("cases.parameters.find_spec", lambda name: installed)
    path = saved(altered(package, {"collection.parameters.descriptor": "dinov2"}))
    notes = import_package(path, "copy").notes
    assert Collection.objects.get(name="copy").method.descriptor == descriptor
    assert any("SIFT is used" in note for note in notes) != installed


def nothing_was_created(settings):
    leftovers = [*settings.MEDIA_ROOT.glob("incoming/*"), *settings.DATA_DIR.glob("tmp/.*")]
    return Collection.objects.count() == 1 and not leftovers


FAULTS = [
    ({"version": 2, "cases": "anything"}, "of version 2, and this EndoQuiz reads up to version 1"),
    ({"version": "1"}, "version"),
    ({"format": "other"}, "not a shared EndoQuiz collection"),
    ({"collection.name": " "}, "cannot be empty"),
    ({"collection.credit": "x" * 1_000_001}, "collection.credit"),
    ({"collection.credit": "\ud800"}, "Invalid JSON"),
    ({"collection.parameters.radius": 10**9}, "radius must be between"),
    ({"collection.parameters.radius": [1]}, "parameters.radius"),
    ({"classes": [{"name": str(n)} for n in range(10)]}, "at most 9"),
    ({"classes.1.name": "Benign"}, "class “Benign” is listed twice"),
    ({"cases": []}, "at least 1"),
    ({"cases.0.name": "x" * 201}, "cases.0.name"),
    ({"cases.0.name": "CASE-000"}, "listed twice"),
    ({"cases.0.diagnosis": "other"}, "not among the classes"),
    ({"cases.0.subtype": "tubular"}, "not among the classes"),
    ({"cases.0.microns_per_pixel": 0}, "greater than 0"),
    ({"cases.0.features": [float("nan")]}, "finite"),
    ({"cases.0.features": [1], "cases.1.features": [1, 2]}, "different numbers of features"),
    ({"cases.0.media.0.shown": "feedback"}, "neither a question nor features"),
    ({"cases.0.media.0.key_time": -1}, "key_time"),
    ({"cases.0.media.0.mask": {"field": "find"}}, "mask.field"),
    ({"cases.0.media.0.mask": {"boxes": [[0, 0, 1]]}}, "mask.boxes"),
    ({"cases.0.media.0.path": "../shared.zip"}, "does not hold it"),
    ({"cases.0.media.0.path": "media/00002.jpg"}, "listed twice"),
    ({"cases.0.media.0.path": "collection.json"}, "neither JPEG nor MP4"),
    ({"ratings.readers.0.expertise": "guru"}, "expertise"),
    ({"ratings.readers.0.ratings.0.case": "other"}, "no case “other”"),
    ({"ratings.readers.0.ratings.0.case": "case-000"}, "more than once"),
    ({"ratings.counts.0.votes": {"other": 1}}, "no diagnosis “other”"),
    ({"ratings.counts.0.votes.benign": -1}, "whole numbers"),
    ({"ratings.counts.0.votes.benign": 10**30}, "whole numbers"),
]


def test_a_faulty_index_is_refused_with_its_cause_and_creates_nothing(package, saved, settings):
    jobs = Job.objects.count()
    for changes, cause in FAULTS:
        with pytest.raises(Refusal, match=cause):
            import_package(saved(altered(package, changes)), "copy")
    assert nothing_was_created(settings)
    assert Job.objects.count() == jobs


def test_other_files_and_zips_past_the_limits_are_refused(package, saved, settings, monkeypatch):
    files = members(package)
    for content, cause in [
        (package[:-100], "truncated or damaged"),
        (zipped({"backup.json": "{}"}), "not a shared EndoQuiz collection"),
        (zipped({"collection.json": "[" * 10_000}), "Invalid JSON"),
        (zipped(files | {"../other": ""}), "path outside itself"),
        (zipped(files | {"old/collection.json": ""}), "several shared collections"),
    ]:
        with pytest.raises(Refusal, match=cause):
            import_package(saved(content), "copy")
    for limit in ("MAX_ZIP_FILES", "MAX_UNPACKED_BYTES", "MAX_PACKAGE_INDEX_BYTES"):
        with monkeypatch.context() as patch, pytest.raises(Refusal, match=r"over 5 |the limit"):
            patch.setattr(f"common.limits.{limit}", 5)
            import_package(saved(package), "copy")
    assert nothing_was_created(settings)


def test_a_file_that_does_not_decode_is_named_and_the_others_go_in(package, saved, capsys):
    files = members(package)
    files["media/00001.jpg"] = files["media/00001.jpg"][:900]
    with pytest.raises(Refusal, match="except for 1 file"):
        command("import_collection", saved(zipped(files)), "--name", "copy")
    assert Collection.objects.get(name="copy").cases.servable().count() == 5


def test_a_full_disk_frees_the_name_for_another_try(package, saved, settings, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("cases.media.originals.keep_original", full)
    with pytest.raises(OSError, match="No space"):
        import_package(saved(package), "copy")
    assert nothing_was_created(settings)


def test_nothing_is_stored_until_the_files_are_copied(package, saved, monkeypatch):
    found_if_killed = []

    def keep(source, target):
        found_if_killed.append(Collection.objects.filter(name="copy").exists())
        shutil.copy(source, target)

    monkeypatch.setattr("cases.media.originals.keep_original", keep)
    import_package(saved(package), "copy")
    assert found_if_killed == [False] * 9


def test_an_import_needs_neither_the_zip_nor_the_worker_that_began_it(package, saved):
    path = saved(package)
    import_package(path, "copy")
    path.unlink()
    while Media.objects.filter(collection__name="copy").count() < 3:
        run_next()
    long_ago = timezone.now() - timedelta(minutes=1)
    assert Job.objects.filter(kind="ingest", state="queued").update(
        state="running", attempt=1, leased_until=long_ago
    )
    sweep()
    run_jobs()
    assert contents("copy") == contents("bank")


def test_a_patient_erased_before_their_files_are_converted_stays_erased(package, saved):
    copy = import_package(saved(package), "copy").collection
    erase_patient(copy.cases.get(name="case-000").patient)
    run_jobs()
    assert set(contents("copy")["cases"]) == {"Case K7", "case-003", "case-004", "case-005"}
    assert copy.media.count() == 4
