"""The whole product in a browser: from an empty installation to the dashboard."""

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
    page.get_by_label("A manifest and its files").set_input_files(files(upload))
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text(f"{CASES + 1} waiting")).to_be_visible()
    run_jobs()
    expect(page.get_by_text(f"{CASES} imported · 1 failed")).to_be_visible(timeout=20_000)
    assert_accessible(page)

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
    for link in ("People", trainee.username, "Jobs", admin.username, "Collections", "Dashboard"):
        follow(page, link)
    expect(page.get_by_text("Predicted against observed difficulty").first).to_be_visible()
    assert page.locator("svg.chart a").count() == CASES
