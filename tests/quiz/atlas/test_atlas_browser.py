from django.urls import reverse
from playwright.sync_api import expect

from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.retrieval.indexes import reindex
from tests.support.browser import assert_accessible, both_sizes
from tests.support.factories import make_collection


@both_sizes
def test_a_trainee_browses_opens_a_clip_and_searches(open_page, trainee, device):
    collection = make_collection(6)
    clip = make_clip_case(collection, "a-clip", sweep(straight(6)) + sweep(straight(9), seed=1))
    reindex(collection)
    page = open_page(trainee, device)

    page.goto(reverse("quiz:atlas", args=[collection.pk]))
    page.get_by_label("Diagnosis").select_option("benign")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".tile")).to_have_count(4)
    assert_accessible(page)

    page.get_by_role("link", name="a-clip").click()
    expect(page.get_by_alt_text("Open mosaic")).to_have_count(2)
    page.get_by_label("Show their visual words").check()
    expect(page.locator(".atlas-words").first).to_have_js_property("naturalWidth", 160)
    page.get_by_role("button", name="Play from 0.5 s").click()
    expect(page.locator("#clip video")).to_have_js_property("paused", False)
    assert_accessible(page)

    page.get_by_role("link", name="Back to the results").click()
    expect(page.locator(".tile")).to_have_count(4)

    page.goto(reverse("quiz:atlas_search", args=[collection.pk]))
    page.get_by_label("Clip or picture").set_input_files(clip.lead.original_path)
    page.get_by_role("button", name="Find similar cases").click()
    expect(page.locator(".tile").first).to_contain_text("a-clip")
    expect(page.get_by_text("For teaching, not diagnosis.")).to_be_visible()
    assert_accessible(page)
    for go_back in (page.go_back, page.get_by_role("link", name="Back to the results").click):
        page.locator(".tile").first.click()
        page.locator("#clip").wait_for()
        go_back()
        expect(page.get_by_alt_text("A frame of your file")).to_be_visible()
        expect(page.get_by_role("heading", name="original.avi")).to_be_visible()
        expect(page.locator(".tile")).to_have_count(7)
