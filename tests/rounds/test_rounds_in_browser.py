import pytest
from playwright.sync_api import expect

from ratings.models import Reading
from ratings.rounds.services import withdraw_links
from tests.rounds.reading import Link, ratings, start_round
from tests.support.browser import PHONE, assert_accessible, excuse_failed_requests
from tests.support.factories import make_collection
from tests.support.quiz_page import assert_in_view, assert_question_fits, await_case, await_release


def answers(reading):
    given = reading.items.answered().order_by("position")
    return list(given.values_list("label__name", "confidence"))


def test_from_an_empty_page_to_ratings_by_keyboard(open_page, instructor):
    collection, page = make_collection(3, owner=instructor), open_page(instructor)
    page.goto(f"/collections/{collection.pk}/rounds/")
    page.get_by_role("link", name="Start a round").click()
    page.get_by_label("Experts", exact=True).fill("Ann Lee, ann@example.org")
    page.get_by_role("button", name="Make the links").click()
    link = page.get_by_label("Link for Ann Lee").input_value()

    reader, referrers = open_page(), set()
    reader.on("request", lambda request: referrers.add(request.headers.get("referer", "")))
    reader.goto(link)
    expect(reader.get_by_text("3 cases")).to_be_visible()
    for key, position in (("Enter", 1), ("1", 2), ("Backspace", 1), ("3", 2), ("0", 3)):
        reader.keyboard.press(key)
        await_case(reader, position)
    reader.reload()
    expect(reader.get_by_text("2 of 3 answered")).to_be_visible()
    reader.keyboard.press("Enter")
    await_case(reader, 3)
    reader.keyboard.press("4")
    reader.get_by_role("button", name="Change your last answer").click()
    expect(reader.get_by_text("You answered neoplastic, with high confidence")).to_be_visible()
    reader.keyboard.press("Escape")
    expect(reader.get_by_role("heading", name="Thank you")).to_be_focused()
    reading = Reading.objects.get()
    assert answers(reading) == [("neoplastic", "low"), (None, ""), ("neoplastic", "high")]
    assert not [referrer for referrer in referrers if reading.token in referrer]

    page.reload()
    expect(page.get_by_text("2 used as ratings")).to_be_visible()
    page.get_by_role("button", name="Undo the ratings").click()
    expect(page.get_by_text("Not used as ratings")).to_be_visible()
    assert not ratings()


@pytest.mark.usefixtures("transactional_db")
def test_a_phone_with_a_double_tap_a_lost_connection_and_a_second_tab(open_page):
    [reading] = start_round(make_collection(6, classes=3), "Ann")
    page = open_page(device=PHONE)
    page.clock.install()
    page.goto(f"/read/{reading.token}/")
    page.get_by_role("button", name="Begin").tap()
    await_case(page, 1)
    assert_question_fits(page)
    assert_in_view(page, "#cannot-tell")
    assert_accessible(page)

    box = page.locator("#cannot-tell").bounding_box()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
        expect(page.locator("#position")).to_have_text("Case 2 of 6")
        page.locator("#case [data-state=ready]").wait_for()
    page.clock.resume()
    await_release(page)

    page.context.set_offline(True)
    page.get_by_label("cancer, low confidence").tap()
    expect(page.get_by_text("Your last answer is not saved yet")).to_be_visible()
    page.context.set_offline(False)
    await_case(page, 3)

    Link(reading.token).read(1, lambda case: "benign")
    page.get_by_label("cancer, high confidence").tap()
    await_case(page, 4)
    expect(page.get_by_text("already answered")).to_be_visible()

    withdraw_links(reading.collection, [reading])
    page.get_by_label("cancer, high confidence").tap()
    expect(page.get_by_role("heading", name="This link no longer works")).to_be_visible()
    assert answers(reading) == [(None, ""), ("cancer", "low"), ("benign", "high")]
    excuse_failed_requests(page)


@pytest.mark.usefixtures("transactional_db")
def test_a_case_that_cannot_be_shown_does_not_stop_the_reader(open_page):
    [reading] = start_round(make_collection(3), "Ann")
    broken, _, retired = (item.case for item in reading.items.order_by("position"))
    broken.lead.playable_path.write_bytes(b"not a picture")
    page = open_page()
    page.goto(f"/read/{reading.token}/")
    page.get_by_role("button", name="Begin").click()
    expect(page.get_by_text("The file may be damaged")).to_be_visible()
    expect(page.locator(".option:enabled")).to_have_count(0)
    await_release(page)
    page.keyboard.press("0")
    await_case(page, 2)
    page.keyboard.press("1")
    await_case(page, 3)
    retired.retired = True
    retired.save()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert len(ratings()) == 1
    excuse_failed_requests(page)
