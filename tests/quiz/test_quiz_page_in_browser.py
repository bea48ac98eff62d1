"""The quiz page on small screens, in full screen, and under a press that comes twice."""

import pytest
from playwright.sync_api import expect

from cases.models import Subtype
from quiz.models import Answer
from quiz.taking.starting import start_exam_quiz, start_quiz
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.support.browser import DESKTOP, TABLET
from tests.support.factories import make_collection, rebuild
from tests.support.practice import add_files, ready_collection
from tests.support.quiz_page import (
    SMALL_PHONE,
    assert_in_view,
    assert_question_fits,
    await_case,
    open_quiz,
)

SCREENS = [(390, 720), (360, 640), (844, 390), (740, 360)]
FURTHER_CLASSES = [
    "Hyperplastic polyp",
    "Sessile serrated lesion",
    "Tubular adenoma",
    "Tubulovillous adenoma",
    "Adenocarcinoma",
    "Inflammation",
    "Serrated lesion with dysplasia",
]


@pytest.fixture
def collection(transactional_db):
    return ready_collection(24)


def test_a_clip_with_a_history_and_files_fits_a_phone(open_page, trainee, transactional_db):
    collection = make_collection(synthetic=True, criteria="Crypts.")
    for number, label in enumerate(collection.labels.all()):
        add_files(make_clip_case(collection, label.name, sweep(straight(6 + number)), label))
    collection.cases.update(history="Man of 64 with a flat lesion in the caecum. " * 12)
    rebuild(collection)
    page = open_page(trainee, SMALL_PHONE)
    for classes in (2, 4, 9):
        for position in range(collection.labels.count(), classes):
            name = FURTHER_CLASSES[position - 2]
            collection.labels.create(name=name, position=position, positive=True)
        exam = start_exam_quiz(trainee, collection, collection.cases.all())
        for quiz in start_quiz(trainee, collection, length=1), exam:
            page.goto(quiz.get_absolute_url())
            await_case(page, 1)
            for width, height in SCREENS:
                page.set_viewport_size({"width": width, "height": height})
                assert_question_fits(page)
                assert_in_view(page, "#history, .viewer-files")
            trainee.quizzes.filter(pk=quiz.pk).delete()


def test_the_feedback_comes_with_the_answer_and_is_fetched_only_after_a_reload(
    open_page, trainee, collection
):
    page, fetched = open_quiz(open_page, trainee, collection), []
    page.on("request", lambda sent: sent.url.endswith("/feedback/") and fetched.append(sent.url))
    page.keyboard.press("1")
    page.get_by_text("You said benign").wait_for()
    assert not fetched
    page.reload()
    page.get_by_text("You said benign").wait_for()
    assert len(fetched) == 1


def stop_clock(page):
    """From here on, time passes only by `run_for`, however slow the machine is."""
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)


def middle(target):
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def opened(open_page, quiz, device):
    page = open_page(quiz.trainee, device)
    page.clock.install()
    page.goto(quiz.get_absolute_url())
    await_case(page, 1)
    stop_clock(page)
    return page


def expect_unanswered(page, position):
    expect(page.locator("#position")).to_contain_text(f"Case {position} of")
    expect(page.locator(".option").first).to_have_js_property("disabled", False)
    expect(page.locator("#options")).to_have_js_property("disabled", False)
    assert not page.locator(".is-chosen").count()
    assert Answer.objects.count() == position - 1


@pytest.mark.parametrize(
    "device", [SMALL_PHONE, TABLET, DESKTOP], ids=["phone", "tablet", "desktop"]
)
def test_a_second_tap_neither_skips_the_feedback_nor_answers(
    open_page, trainee, collection, device
):
    page = opened(open_page, start_quiz(trainee, collection), device)
    tap = page.touchscreen.tap if device.get("has_touch") else page.mouse.click
    answer = middle(page.locator(".option").nth(2))
    tap(*answer)
    expect(page.locator("[data-next]")).to_be_visible()
    page.clock.run_for(400)
    tap(*answer)
    expect(page.locator("[data-next]")).to_be_enabled()
    onward = middle(page.locator("[data-next]"))
    tap(*onward)
    expect_unanswered(page, 2)
    for delay in 400, 2000:
        page.clock.run_for(delay)
        tap(*onward)
        expect_unanswered(page, 2)
    # A quick reader waits for nothing: no time passes between these taps.
    for position in 3, 4:
        tap(*middle(page.locator(".option").first))
        tap(*middle(page.locator("[data-next]")))
        expect_unanswered(page, position)


@pytest.mark.parametrize("by", ["tap", "key"])
def test_a_repeated_answer_in_an_exam_counts_only_after_a_moment(
    open_page, trainee, collection, by
):
    exam = start_exam_quiz(trainee, collection, collection.cases.all()[:4])
    page = opened(open_page, exam, SMALL_PHONE)
    spot = middle(page.locator(".option").first)

    def press():
        page.touchscreen.tap(*spot) if by == "tap" else page.keyboard.press("1")

    press()
    expect_unanswered(page, 2)
    page.clock.run_for(400)
    press()
    expect_unanswered(page, 2)
    page.clock.run_for(500)
    press()
    expect_unanswered(page, 3)


def test_a_second_enter_does_not_skip_the_feedback(open_page, trainee, collection):
    page = opened(open_page, start_quiz(trainee, collection), DESKTOP)
    page.locator(".option").first.press("Enter")
    expect(page.locator("[data-next]")).to_be_visible()
    page.clock.run_for(400)
    page.keyboard.press("Enter")
    expect(page.locator("[data-next]")).to_have_js_property("disabled", False)
    page.keyboard.press("n")
    expect_unanswered(page, 2)


def test_the_subtype_is_asked_in_full_screen(open_page, trainee, collection):
    Subtype.objects.create(label=collection.labels.get(positive=True), name="adenoma")
    page = open_page(trainee)
    page.goto(start_quiz(trainee, collection, ask_subtype=True).get_absolute_url())
    await_case(page, 1)
    page.keyboard.press("f")
    page.wait_for_function("() => document.fullscreenElement")
    for key in "4", "Backspace", "4":
        page.keyboard.press(key)
    expect(page.locator("#prompt")).to_have_text("Which subtype of neoplastic?")
    assert_question_fits(page)
    page.get_by_role("button", name="adenoma").click()
    expect(page.locator(".verdict")).to_contain_text("You said neoplastic (adenoma")
    assert_in_view(page, ".verdict h2, [data-next]")
    assert page.evaluate("document.fullscreenElement !== null")
