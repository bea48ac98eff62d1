"""The trainee's journey in Firefox and WebKitGTK, with a real clip."""

import shutil

import numpy as np
import pytest

from cases.media.decoding import grey_frames
from cases.media.playback import make_playable
from quiz.models import Answer
from tests.support import webdriver
from tests.support.practice import ready_collection
from tests.support.real_data import real_data
from tests.support.snapshots import built_once

pytestmark = pytest.mark.browser
VIDEO = "document.querySelector('#case video')"
# Every 16th pixel of the frame on show.
PIXELS = f"""const context = new OffscreenCanvas(576, 592).getContext("2d");
context.drawImage({VIDEO}, 0, 0);
return [...context.getImageData(0, 0, 576, 592).data.filter((_, at) => at % 64 === 1)];"""
NOTE_ERRORS = """window.errors = [];
addEventListener("error", ({ message }) => errors.push(message));
addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));"""


@built_once
def collection_of_one_clip(clip):
    """Every case plays `clip`."""
    collection = ready_collection(8)
    first, *others = collection.media.all()
    facts = make_playable(clip, first.folder)
    for media in others:
        shutil.copy(first.folder / facts.playable, media.folder)
    names = ("kind", "playable", "width", "height", "frame_rate", "duration")
    collection.media.update(**{name: getattr(facts, name) for name in names})
    return collection


@pytest.mark.parametrize("start_browser", [webdriver.firefox, webdriver.webkit])
def test_sign_in_watch_seek_answer_and_go_on(start_browser, live_server, trainee, tmp_path):
    clip = real_data("pcle/colon.mpeg")
    trainee.set_password("a long password")
    trainee.save()
    with start_browser(tmp_path) as browser:
        collection_of_one_clip(clip)
        browser.goto(live_server.url.replace("localhost", "127.0.0.1"))
        browser.type("^User", trainee.username)
        browser.type("^Password", "a long password")
        browser.click("^Sign in")
        browser.click("^Start a quiz")
        browser.wait_for_text("Case 1 of")
        browser.run(NOTE_ERRORS)
        browser.wait_for(f"{VIDEO}?.currentTime > 0.3")

        browser.click("^Pause")
        browser.click("^Position in the clip")
        browser.wait_for(f"Math.abs({VIDEO}.currentTime / {VIDEO}.duration - 0.5) < 0.03")
        frames = np.array([frame.ravel()[::16] for frame in grey_frames(clip)], float)
        wanted = int(browser.run(f"return {VIDEO}.currentTime") * 24)

        def shows_that_frame():
            errors = np.abs(frames - browser.run(PIXELS)).mean(axis=1)
            return abs(errors.argmin() - wanted) <= 1  # The export holds each picture twice.

        webdriver.eventually(shows_that_frame, f"frame {wanted}")

        browser.click(r"^benign\W+high")
        browser.wait_for_text("You said benign")
        browser.click("^Next(?! frame)")
        browser.wait_for_text("Case 2 of")
        browser.wait_for(f"!{VIDEO}.paused && {VIDEO}.currentTime > 0.3")
        assert browser.run("return errors") == []
    assert Answer.objects.values_list("choice__name", "confidence").get() == ("benign", "high")
