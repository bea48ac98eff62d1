import pytest

from cases.importing.classes import resolve_classes
from cases.importing.locating import folder_locator
from cases.importing.manifests import read_manifest
from cases.importing.staging import stage_import
from cases.models import Case
from common.errors import Refusal
from tests.cases.importing.manifest_files import picture, saved
from tests.support.factories import make_collection, run_jobs

HEADER = "case,file,patient,diagnosis,shown,history,microns_per_pixel"
LESION = [
    "a,a/wl.png,p1,neoplastic,Context,Anaemia,",
    "a,a/1.png,,,,,1.5",
    "b,b/1.png,p2,benign,,,",
    "a,a/2.png,p1,neoplastic,question,,3",
    "a,a/he.png,,,feedback,,",
]
NAMES = "a/wl.png", "a/1.png", "a/2.png", "a/he.png", "b/1.png"
FILES = {name: picture(number) for number, name in enumerate(NAMES)}


@pytest.fixture
def send(db, tmp_path_factory, monkeypatch):
    monkeypatch.setattr("cases.tasks.request_rebuild", lambda collection: None)
    collection = make_collection()

    def run(lines, files, **options):
        content = "\n".join([HEADER, *lines]).encode()
        manifest = saved(files | {"cases.csv": content}, tmp_path_factory.mktemp("upload"))
        rows = resolve_classes(collection, read_manifest(content, "cases.csv"))
        upload = stage_import(collection, "m", rows, folder_locator(manifest.parent), **options)
        run_jobs()
        return {entry.file: (entry.outcome, entry.message) for entry in upload.entries.all()}

    return run


def files_of(name):
    files = Case.objects.get(name=name).media.all()
    return [(media.position, media.name, media.shown, media.pixel_size) for media in files]


def test_rows_of_one_case_are_its_files_in_order(send):
    assert set(send(LESION, FILES).values()) == {("imported", "")}
    assert files_of("a") == [
        (1, "a/wl.png", "context", None),
        (2, "a/1.png", "question", 1.5),
        (3, "a/2.png", "question", 3),
        (4, "a/he.png", "feedback", None),
    ]
    case = Case.objects.get(name="a")
    assert (case.history, case.lead.name, Case.objects.count()) == ("Anaemia", "a/1.png", 2)
    assert set(send(LESION, FILES).values()) == {("unchanged", "")}


def test_an_edited_manifest_sent_alone_updates_the_stored_cases(send):
    send(LESION, FILES)
    edited = ["a,a/2.png,p1,benign,,Bleeding,1.5", "a,a/1.png,,,feedback,,", *LESION[4:], LESION[2]]
    outcomes = send([*edited, "a,a/wl.png,,,,,", "b,b/new.png,,,,,"], {})
    assert outcomes["a/2.png"] == ("updated", "Changed: history, diagnosis, position.")
    assert outcomes["b/1.png"] == ("unchanged", "")
    assert outcomes["b/new.png"][0] == "failed"
    assert [row[1:3] for row in files_of("a")] == [
        ("a/2.png", "question"),
        ("a/1.png", "feedback"),
        ("a/he.png", "feedback"),
        ("a/wl.png", "context"),
    ]


def test_the_same_manifest_again_leaves_edits_of_its_files(send):
    send(LESION, FILES)
    files = Case.objects.get(name="a").media
    files.filter(name="a/2.png").update(shown="feedback", position=9)
    assert set(send(LESION, {}).values()) == {("unchanged", "")}
    assert files_of("a")[-1][:3] == (9, "a/2.png", "feedback")


def test_a_file_joins_a_stored_case_only_where_that_is_plainly_meant(send):
    send(LESION[2:3], FILES)
    new = {"b/2.png": picture(20), "b/3.png": picture(21), "b/he.png": picture(22)}
    assert "different file" in send(["b,b/2.png,p2,benign,,,"], new)["b/2.png"][1]
    assert "different file" in send(["b,b/he.png,p9,benign,feedback,,"], new)["b/he.png"][1]
    replaced = send(LESION[2:3], {"b/1.png": picture(23)}, draft=True)
    assert "different file" in replaced["b/1.png"][1]
    send([LESION[2], "b,b/2.png,,,,,"], new)
    send(["b,b/he.png,p2,benign,feedback,,"], new)
    send(["b,b/3.png,p2,benign,,,"], new, draft=True)
    assert [row[:2] for row in files_of("b")] == [
        *enumerate(["b/1.png", "b/2.png", "b/he.png", "b/3.png"], 1)
    ]
    assert [media.name for media in Case.objects.get().questions] == ["b/1.png", "b/2.png"]


def test_cases_may_share_a_slide_but_not_a_question(send):
    lines = [*LESION, "b,a/he.png,,,feedback,,", "c,c.png,p3,benign,,,", "c,c-wl.png,,,context,,"]
    files = FILES | {"c.png": FILES["b/1.png"], "c-wl.png": picture(30), "again.png": picture(1)}
    outcomes = send([*lines, "a,again.png,,,,,"], files)
    assert [row[1] for row in files_of("b")] == ["b/1.png", "a/he.png"]
    assert {outcomes[file][0] for file in ("c.png", "c-wl.png", "again.png")} == {"duplicate"}
    assert not Case.objects.filter(name="c")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a,a/3.png,p1,benign,,,", "rows 2 and 7 .* differ in the diagnosis"),
        ("a,a/3.png,p2,,,,", "differ in the patient"),
        ("a,a/3.png,,,later,,", "row 7: shown is “later”"),
        ("a,a/1.png,,,feedback,,", "rows 3 and 7"),
        ("c,c.png,,benign,,,", "row 7: the patient is missing"),
    ],
)
def test_rows_that_disagree_are_named(line, cause):
    with pytest.raises(Refusal, match=cause):
        read_manifest("\n".join([HEADER, *LESION, line]).encode(), "m.csv")


def test_a_case_of_too_many_files_is_refused_unread_and_the_others_go_in(send):
    outcomes = send([*(f"a,{n}.png,p1,neoplastic,,," for n in range(201)), LESION[2]], FILES)
    assert outcomes.pop("b/1.png") == ("imported", "")
    ((outcome, message),) = set(outcomes.values())
    assert outcome == "failed"
    assert "201 files; the limit is 200" in message


def test_a_later_upload_cannot_take_a_case_past_the_limit(send, monkeypatch):
    monkeypatch.setattr("common.limits.MAX_FILES_IN_CASE", 4)
    send(LESION, FILES)
    outcomes = send(["a,more.png,p1,neoplastic,context,,"], {"more.png": picture(9)})
    assert "5 files; the limit is 4" in outcomes["more.png"][1]
    assert len(files_of("a")) == 4
