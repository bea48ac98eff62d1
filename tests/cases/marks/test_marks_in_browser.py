import numpy as np
import pytest
from django.urls import reverse
from playwright.sync_api import expect

from cases.marks.paths import marks_of
from cases.marks.services import set_marks
from tests.cases.marks.marking import RATE, SIDE, circle, followed, swept
from tests.retrieval.clips import straight
from tests.support.browser import PHONE, assert_accessible, excuse_failed_requests
from tests.support.factories import make_collection, rebuild, run_jobs

# The first mark's centre in the clip's pixels, going by where the browser has put the video.
CENTRE = """() => {
  const video = document.querySelector("video");
  const line = document.querySelector(".viewer .mark-line");
  const [v, m] = [video, line].map((node) => node.getBoundingClientRect());
  const scale = Math.min(v.width / video.videoWidth, v.height / video.videoHeight);
  return m.width ? [
    (m.x + m.width / 2 - v.x - v.width / 2) / scale + video.videoWidth / 2,
    (m.y + m.height / 2 - v.y - v.height / 2) / scale + video.videoHeight / 2,
  ] : null;
}"""
# That centre with each of some presented frames, read just before the screen is painted.
WHILE_PLAYING = f"""(count) => new Promise((resolve) => {{
  const video = document.querySelector("video"), seen = [];
  const look = (_, {{ mediaTime }}) => {{
    video.requestVideoFrameCallback(look);
    requestAnimationFrame(() => {{
      if (seen.push([mediaTime, ({CENTRE})()]) === count) resolve([...seen]);
    }});
  }};
  video.requestVideoFrameCallback(look);
}})"""


def opened(open_page, user, name, pk, *device):
    page = open_page(user, *device)
    page.goto(reverse(name, args=[pk]))
    page.locator(".viewer[data-state=ready]").wait_for()
    return page


def spot(page, x, y):
    """A point of a square picture on the screen."""
    box = page.locator(".viewer-media").bounding_box()
    side = min(box["width"], box["height"])
    return (
        box["x"] + box["width"] / 2 + (x - 0.5) * side,
        box["y"] + box["height"] / 2 + (y - 0.5) * side,
    )


def drag(page, first, *others):
    page.mouse.move(*spot(page, *first))
    page.mouse.down()
    for point in others:
        page.mouse.move(*spot(page, *point), steps=3)
    page.mouse.up()


def draw(page, tool, label, *points):
    page.get_by_role("button", name=tool, exact=True).click()
    drag(page, *points)
    page.keyboard.insert_text(label)
    page.keyboard.press("Enter")


def saved(page, media):
    expect(page.locator("#mark-status")).to_have_text("Saved.", timeout=15_000)
    media.refresh_from_db()
    return marks_of(media)


@pytest.fixture
def still(instructor, transactional_db):
    return make_collection(1, owner=instructor).media.get()


def test_a_mark_is_on_its_tissue_in_play_zoom_and_full_screen(open_page, trainee, transactional_db):
    places = straight(16, speed=8)
    media = swept(places)
    rebuild(media.collection)
    followed(media, [circle(frame=8, label="<b>Crypt</b>")])
    page = opened(open_page, trainee, "quiz:atlas_case", media.case_id)

    def error(frame, centre):
        return np.hypot(*(centre - (SIDE / 2 + places[8] - places[frame])))

    seen = page.evaluate(WHILE_PLAYING, 20)
    worst = max(error(round(time * RATE), centre) for time, centre in seen)
    print(f"Worst error on the screen: {worst:.2f} px")  # see docs/figures/marks.md
    assert worst < 3
    page.keyboard.press("j")
    expect(page.get_by_label("Position in the clip")).to_have_value("8")
    for key in ("ArrowRight", "+", "Shift+ArrowLeft", "f"):
        page.keyboard.press(key)
    page.wait_for_function("() => document.fullscreenElement")
    page.wait_for_timeout(300)
    assert error(9, page.evaluate(CENTRE)) < 3
    page.keyboard.press("f")
    page.wait_for_function("() => !document.fullscreenElement")
    labels = page.locator(".mark-label:visible")
    expect(labels).to_have_text(["<b>Crypt</b>"] * 2)  # on the clip and on the mosaic
    expect(page.locator(".viewer-spans span")).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("m")
    expect(labels).to_have_count(0)
    page.get_by_role("button", name="Show marks").click()
    expect(labels).to_have_count(2)


def test_drawing_moving_relabelling_and_deleting_by_mouse(open_page, instructor, transactional_db):
    media = swept(straight(12, speed=8), owner=instructor)
    page = opened(open_page, instructor, "cases:marks", media.pk)
    page.get_by_label("Position in the clip").fill("4")
    page.wait_for_function("() => !document.querySelector('video').seeking")
    draw(page, "Arrow", "Vessel", (0.2, 0.2), (0.4, 0.4))
    draw(page, "Circle", "Crypt", (0.7, 0.5), (0.8, 0.5))
    draw(page, "Outline", "Leak", (0.3, 0.7), (0.5, 0.7), (0.4, 0.85))
    arrow, ring, outline = saved(page, media)
    assert [mark["label"] for mark in (arrow, ring, outline)] == ["Vessel", "Crypt", "Leak"]
    assert arrow["time"] == pytest.approx(4 / RATE, abs=1e-5)
    assert np.allclose(arrow["points"], [[0.2, 0.2], [0.4, 0.4]], atol=0.005)
    run_jobs()
    expect(page.get_by_text("Follows its tissue from 0.0 to 1.0 s.")).to_have_count(3)
    assert_accessible(page)

    drag(page, (0.3, 0.3), (0.35, 0.3))  # the arrow's shaft
    drag(page, (0.45, 0.4), (0.5, 0.5))  # and then its tip
    page.get_by_label("Label of circle 2").fill("Goblet cell")
    page.get_by_label("Delete outline 3").click()
    arrow, ring = saved(page, media)
    assert np.allclose(arrow["points"], [[0.25, 0.2], [0.5, 0.5]], atol=0.005)
    assert ring["label"] == "Goblet cell"
    page.get_by_role("button", name="Undo").click()
    assert saved(page, media) == [arrow, ring, outline]


def test_drawing_and_moving_by_touch(open_page, instructor, still):
    page = opened(open_page, instructor, "cases:marks", still.pk, PHONE)
    screen = page.context.new_cdp_session(page)

    def swipe(start, end):
        page.locator(".viewer-stage").scroll_into_view_if_needed()
        for step, (x, y) in enumerate(np.linspace(spot(page, *start), spot(page, *end), 6)):
            kind = "touchMove" if step else "touchStart"
            screen.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.get_by_role("button", name="Circle").tap()
    swipe((0.5, 0.5), (0.5, 0.7))
    assert np.allclose(saved(page, still)[0]["points"], [[0.5, 0.5], [0.5, 0.7]], atol=0.01)
    swipe((0.3, 0.5), (0.3, 0.3))
    assert np.allclose(saved(page, still)[0]["points"], [[0.5, 0.3], [0.5, 0.5]], atol=0.01)
    assert_accessible(page)


def test_a_stale_tab_a_lost_connection_and_a_reload_lose_no_mark(open_page, instructor, still):
    set_marks(still, [circle(0.2, label="Deleted elsewhere")])
    page = opened(open_page, instructor, "cases:marks", still.pk)
    set_marks(still, [circle(0.8, label="Theirs")])
    page.context.set_offline(True)
    draw(page, "Arrow", "Mine", (0.2, 0.2), (0.4, 0.4))
    expect(page.get_by_text("The marks are not saved yet.")).to_be_visible()
    page.context.set_offline(False)
    assert [mark["label"] for mark in saved(page, still)] == ["Theirs", "Mine"]

    page.route("**/state/", lambda route: route.fulfill(status=401))
    draw(page, "Arrow", "Late", (0.2, 0.8), (0.4, 0.6))
    page.unroute("**/state/")
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in again").click()
    expect(page.get_by_label("Label of arrow 3")).to_have_value("Late")
    assert [mark["label"] for mark in saved(page, still)] == ["Theirs", "Mine", "Late"]
    excuse_failed_requests(page)
