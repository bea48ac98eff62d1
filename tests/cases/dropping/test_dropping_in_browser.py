import io
import re
import zipfile

import cv2
import numpy as np
from django.db import connection
from playwright.sync_api import expect

from cases.models import Case, Collection, DroppedFile, Media
from quiz.models import Answer
from tests.cases.checking.banners import BOX, TISSUE, brightest, drag, frames_in, named_frames
from tests.cases.dropping.drops import dicom
from tests.cases.importing.manifest_files import picture, saved
from tests.cases.media.dicom_files import IDENTIFIERS, write_dicom
from tests.support.browser import PHONE, assert_accessible, excuse_failed_requests
from tests.support.factories import run_jobs
from tests.support.quiz_page import await_case

BLACK = 12  # the most that compression makes of it


def department_folder(parent):
    """The clip and the still beside it have a name burnt in, inside the field of view."""
    frames = named_frames(8)
    for frame in frames:
        frame[TISSUE] = np.where(frame[TISSUE] == 255, 0, 255)  # dark text on a white banner
    files = {
        "normal/MRN4711001/lesion 1/IM0001": write_dicom(parent / "clip", frames).read_bytes(),
        "normal/MRN4711001/lesion 1/2.dcm": write_dicom(parent / "still", frames[:1]).read_bytes(),
        "normal/MRN4711001/lesion 1/WL.png": picture(4),
        "adenoma/MRN4711001/lesion 2/a.png": picture(1),
        "adenoma/MRN4711002/lesion 1/IM0001": dicom(3, "4711002"),
        "adenoma/MRN4711002/lesion 1/histology.png": picture(5),
        "cancer/MRN4711003/lesion 1/a.png": picture(7),
        "cancer/MRN4711003/lesion 1/broken.avi": b"not a clip",
        "cancer/.DS_Store": b"x",
    }
    saved(files, parent / "Colon study")
    return parent / "Colon study"


def tile(page, ending):
    return page.locator(".dropped", has_text=ending)


def drop_and_import(page, folder):
    page.route(re.compile(r"/files/\d+/"), lambda route: route.abort(), times=2)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").press("Enter")
    chooser.value.set_files(folder)
    page.wait_for_url(re.compile("/drops/"))
    excuse_failed_requests(page)
    run_jobs()

    expect(page.locator(".dropped img:visible")).to_have_count(7)
    expect(tile(page, "broken.avi").locator(".remark")).not_to_be_empty()
    expect(tile(page, "WL.png").get_by_label("Shown")).to_have_value("context")
    expect(page.get_by_role("button", name="Import")).to_be_disabled()
    page.get_by_role("button", name="Make these 3 new classes").click()
    expect(page.get_by_label("cancer must not be missed")).to_be_checked()
    page.get_by_label("Find files").fill("MRN4711002")
    page.get_by_role("button", name="Select all 2").click()
    page.get_by_label("Value").fill("cancer")
    page.get_by_role("button", name="Set").click()
    expect(tile(page, "histology.png").get_by_label("Diagnosis")).to_have_value("cancer")
    assert_accessible(page)
    page.reload()
    expect(tile(page, "histology.png").get_by_label("Diagnosis")).to_have_value("cancer")
    tile(page, "lesion 2/a.png").get_by_label("Subtype").fill("tubular")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("The import has begun")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("The new files are drafts")).to_be_visible()


def largest_white_patch(content):
    """Return the area of a picture's largest patch of white, as a banner in a mosaic would be."""
    white = (frames_in(content)[0] > 235).astype(np.uint8)
    return cv2.connectedComponentsWithStats(white)[2][1:, cv2.CC_STAT_AREA].max(initial=0)


def test_from_a_nested_folder_to_a_trainees_first_answer(
    open_page, instructor, trainee, tmp_path, traces, settings
):
    page = open_page(instructor)
    page.goto("/collections/")
    page.get_by_label("Name").fill("Colon")
    page.get_by_role("button", name="Create").click()
    page.wait_for_url(re.compile("/uploads/"))
    assert_accessible(page)
    drop_and_import(page, department_folder(tmp_path))
    found = [
        (case.label.name, case.subtype and case.subtype.name, [m.shown for m in case.media.all()])
        for case in Case.objects.order_by("pk")
    ]
    assert sorted(found) == [
        ("adenoma", "tubular", ["question"]),
        ("cancer", None, ["question"]),
        ("cancer", None, ["question", "feedback"]),
        ("normal", None, ["question", "question", "context"]),
    ]
    assert not Media.objects.published()

    # The field's mask alone leaves the banner.
    clip = Media.objects.get(kind="video")
    named = [clip, clip.case.media.get(kind="image", shown="question")]
    for media in named:
        assert media.mask["field"]
        assert np.median(frames_in(media.playable_path.read_bytes())[0][TISSUE]) > 240
    page.locator("#upload").get_by_role("link", name="Check and publish").click()
    expect(page.locator(".sheet-case", has_text=clip.case.name)).to_contain_text("normal")
    page.get_by_role("link", name=f"Edit mask of file {clip.position} of {clip.case.name}").click()
    page.locator(".mask-stage").scroll_into_view_if_needed()
    drag(page, BOX[:2], BOX[2:])
    page.get_by_label("drafts of this shape").check()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("The new mask is queued")).to_be_visible()
    run_jobs()
    page.get_by_role("button", name="Publish all 4 cases").click()
    expect(page.get_by_text("Published 4 cases.")).to_be_visible()
    run_jobs()

    learner = open_page(trainee)
    learner.goto("/")

    def fetched(name, media=clip):
        reply = learner.request.get(f"/api/v1/atlas/{clip.case_id}/{name}/?file={media.position}")
        assert reply.ok
        return reply.body()

    served = [fetched(name, media) for media in named for name in ("media", "poster", "words")]
    package = page.request.get(f"/collections/{Collection.objects.get().pk}/package/").body()
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        members = [archive.read(name) for name in archive.namelist() if "json" not in name]
    packed = [content for content in members if frames_in(content).shape[1:] == (256, 256)]
    assert len(packed) == len(named)
    for content in served + packed:
        assert brightest(content, TISSUE) <= BLACK
        assert frames_in(content)[:, 120:200, 80:176].mean() > 50  # the tissue is still there
    # In a mosaic the banner has no one place, and other frames fill in what the box hides.
    assert largest_white_patch(fetched("mosaics/1")) < 50

    learner.get_by_role("button", name="Start a quiz").click()
    await_case(learner, 1)
    learner.get_by_role("button", name="cancer, high confidence").click()
    expect(learner.get_by_text("You said cancer")).to_be_visible()
    assert Answer.objects.count() == 1

    kept = [
        path.read_bytes() + bytes(path)
        for folder in (settings.DATA_DIR, settings.MEDIA_ROOT)
        for path in folder.rglob("*")
        if path.is_file()
    ]
    if connection.vendor == "sqlite":
        assert any(clip.case.name.encode() in content for content in kept)  # its file is among them
    for name in (*IDENTIFIERS, b"Roe^Jane", b"MRN471100", b"Colon study"):
        assert not traces(name.decode())
        assert not any(name in content for content in (*kept, package)), name


def test_files_are_dragged_in_and_described_on_a_phone(open_page, instructor, collection):
    page = open_page(instructor, PHONE)
    page.goto(f"/collections/{collection.pk}/uploads/")
    assert_accessible(page)
    dragged = page.evaluate_handle(
        """(contents) => {
          const dragged = new DataTransfer();
          for (const [n, bytes] of contents.entries())
            dragged.items.add(new File([new Uint8Array(bytes)], `${n}.png`));
          return dragged;
        }""",
        [list(picture(number)) for number in range(3)],
    )
    page.dispatch_event("#drop-zone", "drop", {"dataTransfer": dragged})
    tile(page, "0.png").locator(".path").click()
    tile(page, "2.png").locator(".path").click(modifiers=["Shift"])
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.get_by_label("Value").fill("benign")
    page.get_by_role("button", name="Set").click()
    tile(page, "1.png").get_by_label("Diagnosis").select_option("neoplastic")
    expect(page.get_by_label("neoplastic (1)")).to_be_visible()
    assert_accessible(page)
    edits = [file.edits["diagnosis"] for file in DroppedFile.objects.all()]
    assert edits == ["benign", "neoplastic", "benign"]
