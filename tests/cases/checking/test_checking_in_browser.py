import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.cases.checking.banners import (
    MARGIN,
    TISSUE,
    brightest,
    drag,
    make_named_case,
    on_picture,
)
from tests.support.browser import PHONE, assert_accessible
from tests.support.factories import make_collection, run_jobs


@pytest.fixture
def collection(transactional_db, instructor):
    collection = make_collection(owner=instructor)
    for seed in range(2):
        make_named_case(collection, f"clip-{seed}", draft=True, seed=seed, count=6 + seed, only=[1])
    return collection


def test_a_batch_is_masked_by_mouse_and_published(collection, open_page, instructor):
    page = open_page(instructor)
    page.goto(reverse("cases:check", args=[collection.pk]))
    assert_accessible(page)
    page.get_by_role("link", name="Mask all 2 files").click()
    page.locator(".mask-stage").scroll_into_view_if_needed()
    page.get_by_label("Field of view").select_option("disc")
    drag(page, (0.5, 0.98), (0.5, 0.9))  # the field's lowest handle
    drag(page, (0.29, 0.21), (0.5, 0.3))
    drag(page, (0.5, 0.3), (0.71, 0.35))  # the box's corner
    drag(page, (0.3, 0.6), (0.4, 0.7))
    page.get_by_role("button", name="Undo").click()
    assert_accessible(page)
    page.get_by_role("button", name="Apply").click()
    publish = page.get_by_role("button", name="Publish all 2 cases")
    expect(publish).to_be_disabled()
    run_jobs()
    publish.click()  # once the page has reloaded itself
    expect(page.get_by_text("Published 2 cases.")).to_be_visible()
    assert collection.media.published().count() == 2
    for media in collection.media.all():
        assert media.mask["boxes"] == [pytest.approx([0.29, 0.21, 0.71, 0.35], abs=0.005)]
        assert media.field == pytest.approx(3.14 * 0.48 * 0.44, abs=0.01)
        assert max(brightest(media.playable_path.read_bytes(), at) for at in (MARGIN, TISSUE)) <= 12


def test_one_file_is_masked_by_touch_and_keyboard(collection, open_page, instructor):
    media, other = collection.media.order_by("pk")
    page = open_page(instructor, PHONE)
    page.goto(reverse("cases:mask", args=[media.pk]))
    page.locator(".mask-stage").scroll_into_view_if_needed()
    screen = page.context.new_cdp_session(page)
    for kind, places in ("Start", [(0.5, 0.5)]), ("Move", [(0.8, 0.7)]), ("End", []):
        points = [dict(zip("xy", on_picture(page, *place), strict=True)) for place in places]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(page.get_by_label("Box 1")).to_be_visible()
    page.get_by_role("button", name="Add a box").press("Enter")
    for key in "ArrowRight", "ArrowRight", "Shift+ArrowDown":
        page.keyboard.press(key)
    page.get_by_role("button", name="Add a box").press("Enter")
    page.keyboard.press("Delete")
    assert_accessible(page)
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Waiting for its new mask")).to_be_visible()
    assert_accessible(page)
    media.refresh_from_db()
    other.refresh_from_db()
    touched, typed = media.pending_mask["boxes"]
    assert touched == pytest.approx([0.5, 0.5, 0.8, 0.7], abs=0.01)
    assert typed == [0.01, 0.1, 0.51, 0.205]
    assert not other.pending_mask
