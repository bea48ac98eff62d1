from django.urls import reverse
from playwright.sync_api import expect

from cases.rebuilds import request_rebuild
from difficulty.fitting import recalibrate
from jobs.running import run_next
from tests.difficulty.studies import class_study, simulated_answers, study_collection
from tests.support.browser import PHONE, assert_accessible, both_sizes
from tests.support.factories import run_jobs


@both_sizes
def test_an_admin_follows_a_point_to_its_case(open_page, admin, device):
    collection = study_collection(synthetic=True)
    recalibrate(collection, simulated_answers(collection))
    page = open_page(admin, device)
    page.goto(reverse("difficulty:dashboard", args=[collection.pk]))
    expect(page.get_by_text("Synthetic data.")).to_be_visible()
    assert page.evaluate("[...document.querySelectorAll('img.chart')].every(i => i.naturalWidth)")
    assert_accessible(page)

    page.get_by_role("link", name="Experts", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Calibration: download as SVG").click()
    assert download.value.suggested_filename.endswith("-calibration-expert.svg")

    point = page.locator("#scatter svg a").last
    name = point.locator("title").text_content().partition(":")[0]
    point.click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    expect(page.get_by_role("row", name="Physicians’ ratings")).to_contain_text("of 5 wrong")
    assert_accessible(page)

    page.get_by_role("link", name="Difficulty", exact=True).click()
    page.get_by_role("link", name="Most useful to rate next").click()
    expect(page.locator("tbody tr")).to_have_count(24)
    assert_accessible(page)


def test_the_dashboard_updates_itself_when_the_statistics_follow(open_page, admin):
    collection = study_collection(8, rated=0)
    collection.cases.filter(name="case-00").update(retired=True)
    request_rebuild(collection)
    assert run_next()  # the rebuild alone
    page = open_page(admin, PHONE)
    page.goto(reverse("difficulty:dashboard", args=[collection.pk]))
    expect(page.get_by_text("describes the earlier levels")).to_be_visible()
    expect(page.get_by_text("Each of the 8 cases")).to_be_visible()
    run_jobs()
    page.get_by_text("Each of the 7 cases").wait_for()
    expect(page.get_by_text("earlier levels")).to_have_count(0)


def test_nine_classes_fit_a_phone(open_page, admin):
    collection = class_study(tuple(f"a diagnosis with a long name {n}" for n in range(9)), ())
    page = open_page(admin, PHONE)
    page.goto(reverse("difficulty:dashboard", args=[collection.pk]))
    matrix = page.get_by_role("table", name="All readers")
    expect(matrix.get_by_role("cell")).to_have_count(81)
    assert matrix.evaluate("table => table.scrollWidth <= table.clientWidth")
    assert_accessible(page)
