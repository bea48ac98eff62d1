"""The viewer in Chromium, on a page of its own that is served under the real CSP."""

import pytest
from django.http import HttpResponse
from django.template import engines
from django.urls import path
from PIL import Image
from playwright.sync_api import expect

from cases.media.playback import make_playable
from cases.models import Media
from common.web.files import send_file
from endoquiz.urls import urlpatterns as site
from tests.cases.media.media_files import moving_bar, write_video
from tests.support.browser import TABLET, assert_accessible, both_sizes, excuse_failed_requests

PAGE = """{% extends "base.html" %}{% load static viewer %}
{% block head %}<link rel="stylesheet" href="{% static 'css/viewer.css' %}">
<script type="module" src="{% static 'js/viewer/viewer.js' %}"></script>{% endblock %}
{% block content %}<h1>Viewer</h1><input aria-label="Comment">
{% clip_json media "/file/playable.mp4" as clip %}{% include "cases/_viewer.html" %}
{% endblock %}"""

# The number of the frame on show, read from its pixels.
BAR = """number => {
  const video = document.querySelector("video");
  const context = new OffscreenCanvas(96, 64).getContext("2d");
  context.drawImage(video, 0, 0);
  return !video.seeking && context.getImageData(3 * number + 1, 56, 1, 1).data[0] > 180;
}"""


def viewer_page(request):
    media = Media(kind="video", frame_rate=12, microns_per_pixel=2, key_time=0.833)
    return HttpResponse(engines["django"].from_string(PAGE).render({"media": media}, request))


def stored_file(request, name):
    from django.conf import settings

    return send_file(request, settings.MEDIA_ROOT / name)


urlpatterns = [path("viewer/", viewer_page), path("file/<name>", stored_file), *site]
pytestmark = pytest.mark.urls(__name__)


@pytest.fixture
def open_viewer(open_page, trainee, settings):
    folder = settings.MEDIA_ROOT
    make_playable(write_video(folder / "a.mp4", moving_bar(24), rate=12), folder)
    Image.fromarray(moving_bar()[0]).save(folder / "still.png")

    def opened(*device):
        page = open_page(trainee, *device)
        page.goto("/viewer/")
        expect(page.locator(".viewer.is-playing[data-state=ready]")).to_be_visible()
        return page

    return opened


def shows_frame(page, number):
    expect(page.get_by_label("Position in the clip")).to_have_value(str(number))
    page.wait_for_function(BAR, arg=number)


def call(page, expression):
    return page.evaluate(
        "async () => { const { viewerOf } = await import('/static/js/viewer/viewer.js');"
        "const { preload } = await import('/static/js/viewer/media-elements.js');"
        f"const viewer = viewerOf(document.body); return {expression}; }}"
    )


def media_box(page):
    return page.locator(".viewer-media").bounding_box()


def microns_per_screen_pixel(page):
    microns = float(page.locator(".viewer-scale").inner_text().removesuffix("µm").strip())
    return microns / page.locator(".viewer-scale-bar").bounding_box()["width"]


def test_the_keyboard_steps_exact_frames_and_finds_the_key_frame(open_viewer):
    page = open_viewer()
    for key, frame in [("k", 10), ("ArrowRight", 11), ("ArrowRight", 12), ("ArrowLeft", 11)]:
        page.keyboard.press(key)
        shows_frame(page, frame)
        expect(page.locator(".viewer-badge")).to_be_visible(visible=frame == 10)
    assert call(page, "viewer.time") == pytest.approx(11 / 12)
    call(page, "viewer.time = 0")
    page.keyboard.press("ArrowLeft")
    shows_frame(page, 23)
    for key in ("s", " ", "b", "Shift+C"):
        page.keyboard.press(key)
    video = page.locator("video")
    assert video.evaluate("v => [v.paused, v.playbackRate, v.loop]") == [False, 0.5, True]
    assert video.evaluate("v => v.style.filter") == "brightness(1.10957) contrast(0.90125)"
    page.keyboard.press("r")
    assert video.evaluate("v => [v.playbackRate, v.style.filter]") == [1, ""]


def test_typing_is_left_alone(open_viewer):
    page = open_viewer()
    page.get_by_label("Comment").press_sequentially("s k-b")
    expect(page.get_by_label("Comment")).to_have_value("s k-b")
    assert page.locator("video").evaluate("v => [v.paused, v.playbackRate]") == [False, 1]


def test_zoom_holds_the_point_under_the_mouse_and_the_scale_bar_follows(open_viewer):
    page = open_viewer()
    fitted = media_box(page)
    assert microns_per_screen_pixel(page) == pytest.approx(2 * 64 / fitted["height"], rel=0.01)
    x, y = fitted["x"] + fitted["width"] / 2, fitted["y"] + fitted["height"] / 4
    page.mouse.move(x, y)
    page.mouse.wheel(0, -200)
    expect(page.locator(".is-zoomed")).to_be_visible()
    zoomed = media_box(page)
    assert zoomed["y"] + zoomed["height"] / 4 == pytest.approx(y, abs=1)
    assert microns_per_screen_pixel(page) == pytest.approx(2 * 64 / zoomed["height"], rel=0.01)
    page.mouse.down()
    page.mouse.move(x, y - 30)
    assert media_box(page)["y"] == pytest.approx(zoomed["y"] - 30, abs=1)
    page.mouse.move(x, y + 400)
    assert media_box(page)["y"] == pytest.approx(fitted["y"], abs=1)


def test_a_tap_pauses_and_a_pinch_zooms(open_viewer):
    page = open_viewer(TABLET)
    fitted = media_box(page)
    x, y = fitted["x"] + fitted["width"] / 2, fitted["y"] + fitted["height"] / 2
    page.touchscreen.tap(x, y)
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    screen = page.context.new_cdp_session(page)
    for kind, gap in [("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0)]:
        fingers = [{"x": x, "y": y + side * gap, "id": side + 1} for side in (-1, 1) if gap]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert media_box(page)["height"] == pytest.approx(2 * fitted["height"], rel=0.02)
    assert page.locator("video").evaluate("v => v.paused")


def test_a_preloaded_still_replaces_the_clip(open_viewer):
    page = open_viewer()
    still = "{ media_url: '/file/still.png', kind: 'image' }"
    with page.expect_request_finished(lambda request: "still" in request.url):
        call(page, f"preload({still})")
    page.context.set_offline(True)
    assert call(page, f"viewer.load({still})") is True
    expect(page.locator("video")).to_have_count(0)
    expect(page.get_by_label("Position in the clip")).to_be_hidden()
    expect(page.locator(".viewer-scale")).to_be_hidden()


def test_a_clip_loads_by_itself_once_the_connection_is_back(open_viewer):
    page = open_viewer()
    page.context.set_offline(True)
    assert call(page, "viewer.load({ media_url: '/file/playable.mp4?again' })") is False
    page.get_by_text("No connection. Trying again").wait_for()
    page.context.set_offline(False)
    page.locator(".viewer.is-playing[data-state=ready]").wait_for()
    excuse_failed_requests(page)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no longer has it"), (b"not a clip", "may be damaged")]
)
def test_a_clip_that_waiting_cannot_mend_says_why_and_can_be_tried_again(
    open_viewer, settings, content, cause
):
    page, file = open_viewer(), settings.MEDIA_ROOT / "other.mp4"
    if content:
        file.write_bytes(content)
    assert call(page, "viewer.load({ media_url: '/file/other.mp4' })") is False
    page.get_by_text(cause).wait_for()
    file.write_bytes((settings.MEDIA_ROOT / "playable.mp4").read_bytes())
    page.get_by_role("button", name="Try again").click()
    page.locator(".viewer.is-playing[data-state=ready]").wait_for()
    excuse_failed_requests(page)


@both_sizes
def test_it_is_accessible_with_its_panels_open(open_viewer, device):
    page = open_viewer(device)
    page.get_by_label("Brightness and contrast").click()
    if device != TABLET:
        page.get_by_label("Keyboard shortcuts").click()
    expect(page.get_by_label("Contrast", exact=True)).to_be_visible()
    assert_accessible(page)


def test_a_lone_file_without_marks_has_no_keys_for_files_or_marks(open_viewer):
    page = open_viewer()
    page.keyboard.press("m")  # or the marks that come with the feedback would be hidden
    page.locator("[data-action=keys]").click()
    expect(page.get_by_text("Reset, full screen")).to_be_visible()
    expect(page.get_by_text("Next file")).to_be_hidden()
    expect(page.locator(".hides-marks")).to_have_count(0)
