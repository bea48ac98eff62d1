"""The whole product in a browser: from an empty installation to the dashboard."""

import re

from playwright.sync_api import expect

from tests.cases.importing.manifest_files import bank
from tests.support.browser import assert_accessible, both_sizes
from tests.support.factories import run_jobs

CASES = 24


def files(contents):
    return [{"name": name, "mimeType": "", "buffer": data} for name, data in contents.items()]


def simulated_ratings():
    rows = ["case,expert 1,expert 2,beginner 1"]
    for case in range(CASES):
        said = [("benign", "neoplastic")[(case + (reader < case % 3)) % 2] for reader in range(3)]
        rows.append(",".join([f"c{case}", *said]))
    return "\n".join(rows).encode()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()
    assert_accessible(page)


@both_sizes
def test_upload_quiz_and_dashboard(open_page, device, instructor, trainee, admin):
    page = open_page(instructor, device)
    page.goto("/")
    follow(page, "Collections")
    page.get_by_label("Name").fill("Textures")
    page.get_by_role("button", name="Create").click()
    upload = bank(CASES, more_rows=["broken,broken.mp4,p0,benign"]) | {"broken.mp4": b"no video"}
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(files(upload))
    page.wait_for_url(re.compile("/drops/"))
    run_jobs()
    expect(page.locator(".dropped", has_text="broken.mp4").locator(".remark")).not_to_be_empty()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("The import has begun")).to_be_visible()
    run_jobs()
    page.locator("#upload").get_by_role("link", name="Check and publish").click()
    assert_accessible(page)
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    page.get_by_role("button", name=f"Publish all {CASES} cases").click()
    expect(page.get_by_text(f"Published {CASES} cases.")).to_be_visible()
    assert f"Nothing is masked in {CASES} files" in asked[0]
    run_jobs()

    follow(page, "Cases")
    follow(page, "c0")
    page.get_by_label("Explanation").fill("Round blobs")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The case is saved.")).to_be_visible()
    for tab in ("Overview", "Cases", "Teaching", "Settings", "Calibration"):
        follow(page, tab)
    page.get_by_label("Rating file").set_input_files(files({"simulated.csv": simulated_ratings()}))
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name=f"Import {3 * CASES} ratings").click()
    page.wait_for_url("**/ratings/")
    run_jobs()

    page = open_page(trainee, device)
    page.goto("/")
    page.get_by_role("button", name="Start a quiz").click()
    for position in range(1, 11):
        expect(page.get_by_text(f"Case {position} of 10")).to_be_visible(timeout=20_000)
        page.locator(".option").first.click()
        page.locator("[data-next]").click()
    expect(page.get_by_role("heading", name="Adaptive quiz finished")).to_be_visible()

    page = open_page(admin, device)
    page.goto("/")
    for link in ("Admin", trainee.username, "Jobs", admin.username, "Collections", "Dashboard"):
        follow(page, link)
    expect(page.get_by_text("Predicted against observed difficulty").first).to_be_visible()
    assert page.locator("svg.chart a").count() == CASES
