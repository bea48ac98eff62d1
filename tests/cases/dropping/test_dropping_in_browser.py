import re

from playwright.sync_api import expect

from cases.models import Case, DroppedFile, Label, Media
from tests.cases.dropping.drops import dicom
from tests.cases.importing.manifest_files import picture, saved
from tests.support.browser import PHONE, assert_accessible, excuse_failed_requests
from tests.support.factories import run_jobs


def department_folder(parent):
    files = {
        "normal/MRN4711001/lesion 1/IM0001": dicom(0, "4711001"),
        "normal/MRN4711001/lesion 1/IM0002": dicom(2, "4711001"),
        "normal/MRN4711001/lesion 1/WL.png": picture(4),
        "adenoma/MRN4711001/lesion 2/a.png": picture(1),
        "adenoma/MRN4711002/lesion 1/a.png": picture(3),
        "adenoma/MRN4711002/lesion 1/histology.png": picture(5),
        "cancer/MRN4711003/lesion 1/a.png": picture(7),
        "cancer/MRN4711003/lesion 1/broken.avi": b"not a clip",
        "cancer/.DS_Store": b"x",
    }
    saved(files, parent / "Colon study")
    return parent / "Colon study"


def tile(page, ending):
    return page.locator(".dropped", has_text=ending)


def test_from_a_nested_folder_to_drafts(open_page, instructor, collection, tmp_path, traces):
    Label.objects.all().delete()
    page = open_page(instructor)
    page.goto(f"/collections/{collection.pk}/uploads/")
    assert_accessible(page)
    page.route(re.compile(r"/files/\d+/"), lambda route: route.abort(), times=2)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").press("Enter")
    chooser.value.set_files(department_folder(tmp_path))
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
    assert not traces("471100") + traces("Roe^Jane") + traces("Colon study")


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
