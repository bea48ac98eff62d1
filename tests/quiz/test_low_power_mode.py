"""A browser that neither loads nor plays a clip until it is asked to by a tap."""

from playwright.sync_api import expect

from quiz.models import Answer
from quiz.taking.starting import start_quiz
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.support.browser import PHONE
from tests.support.factories import make_collection, rebuild

LOW_POWER = """
Object.defineProperty(HTMLMediaElement.prototype, "preload", {
  set() { this.setAttribute("preload", "none"); },
});
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  const isAsked = window.event?.isTrusted && ["click", "pointerup"].includes(window.event.type);
  return isAsked ? play.call(this) : Promise.reject(new DOMException("", "NotAllowedError"));
};
"""


def test_play_is_offered_at_once_and_the_answers_wait_for_it(open_page, trainee, transactional_db):
    collection = make_collection()
    for number, label in enumerate(collection.labels.all()):
        make_clip_case(collection, label.name, sweep(straight(6 + number)), label)
    page = open_page(trainee, PHONE)
    page.add_init_script(LOW_POWER)
    page.goto(start_quiz(trainee, rebuild(collection)).get_absolute_url())
    play, option = page.get_by_role("button", name="Play the clip"), page.locator(".option").first
    expect(play).to_be_visible()
    expect(option).to_be_disabled()
    page.keyboard.press("1")
    page.wait_for_timeout(500)
    expect(page.get_by_text("Loading…")).to_be_hidden()
    assert page.locator("#case video").evaluate("video => video.readyState") == 0
    assert not Answer.objects.exists()

    play.tap()
    expect(page.locator("#case .viewer.is-playing[data-state=ready]")).to_be_visible()
    expect(play).to_be_hidden()
    expect(option).to_be_enabled()
