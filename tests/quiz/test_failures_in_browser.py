"""The quiz page when the connection, the disk or the sign-in fails, or something is erased."""

import errno
import json
import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from accounts.sign_in import sign_in_path
from endoquiz.erasure.services import erase_collection, erase_patient, erase_person
from quiz.models import Answer, Dispute, Item, Quiz
from quiz.taking.ending import end_quiz
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_exam_quiz, start_quiz
from tests.support.browser import assert_accessible, excuse_failed_requests
from tests.support.factories import make_user
from tests.support.practice import ready_collection
from tests.support.quiz_page import await_case, open_quiz

ANSWERS, MEDIA = "**/answer/", re.compile("/media/")


@pytest.fixture
def collection(transactional_db):
    return ready_collection(24, synthetic=True)


@pytest.fixture
def page(open_page, trainee, collection):
    page = open_quiz(open_page, trainee, collection)
    yield page
    excuse_failed_requests(page)


def block(page, pattern):
    page.context.route(pattern, lambda route: route.abort())


def answer_unsent(page):
    block(page, ANSWERS)
    page.keyboard.press("4")
    page.get_by_text("Your answer is kept").wait_for()


def flag(page, comment):
    page.get_by_label("What seems wrong?").fill(comment)
    page.get_by_role("button", name="Send to the instructor").click()


def open_flag_form(page):
    page.keyboard.press("1")
    page.get_by_text("Flag this case as disputed").click()


def sign_in(page, user):
    user.refresh_from_db()
    page.request.get(sign_in_path(user))


def stored(page):
    return page.evaluate("Object.keys(localStorage)")


def erase_pending():
    erase_patient(Item.objects.pending().get().case.patient)


@pytest.mark.parametrize("where", ["same page", "reloaded", "start page", "older tab"])
def test_ending_waits_for_the_unsent_answer(page, where):
    ender = page
    if where == "older tab":
        ender = page.context.new_page()
        ender.goto("/")
        page.bring_to_front()
    answer_unsent(page)
    if where == "reloaded":
        page.reload()
    elif where == "start page":
        page.goto("/")
    elif where == "older tab":
        page.goto("about:blank")
        ender.wait_for_function("() => localStorage.length")  # which reaches other tabs late
    ender.get_by_role("button", name=re.compile("End (quiz|it)")).click()
    ender.get_by_text("The quiz will end once").wait_for()
    assert Quiz.objects.get().is_open
    page.context.unroute(ANSWERS)
    ender.get_by_role("heading", name="Adaptive quiz ended").wait_for()
    assert Answer.objects.get().confidence == "high"
    assert not stored(ender)


def test_an_answer_to_a_quiz_ended_elsewhere_is_reported(page, trainee):
    end_quiz(trainee, Quiz.objects.get().pk)
    page.keyboard.press("1")
    page.get_by_role("heading", name="Adaptive quiz ended").wait_for()
    page.get_by_text("Your answer was not saved. This quiz has ended.").wait_for()


def test_the_last_flag_given_offline_is_sent_by_any_later_page(page):
    open_flag_form(page)
    block(page, "**/dispute/")
    flag(page, "First thought")
    page.get_by_text("Your flag is kept").wait_for()
    flag(page, "Second\0 thought 🤔")
    page.goto("/progress/")
    page.get_by_text("Your flag is kept").wait_for()
    page.context.unroute("**/dispute/")
    page.wait_for_function("() => !localStorage.length")
    assert Dispute.objects.get().comment == "Second thought 🤔"
    assert "has now been sent" in page.locator("#notices").text_content()


def test_a_refused_flag_is_not_taken_for_a_sign_out(page, trainee, collection):
    open_flag_form(page)
    other = start_quiz(trainee, collection)
    next_item(trainee, other.pk)
    flag(page, "Doubtful")
    page.get_by_text("closed while another quiz is asking you a case. Your flag is kept").wait_for()
    end_quiz(trainee, other.pk)
    page.locator("#notices").get_by_role("button", name="Try again").click()
    page.get_by_text("Sent. Thank you.").wait_for()


def test_an_unsent_answer_waits_for_its_own_person(page, trainee):
    answer_unsent(page)
    sign_in(page, make_user("trainee"))
    page.context.unroute(ANSWERS)
    page.get_by_text("You have been signed out. Your answer is kept").wait_for()
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    page.goto("/", wait_until="networkidle")
    assert not sent
    assert len(stored(page)) == 1
    sign_in(page, trainee)
    page.goto("/")
    page.get_by_text("Your earlier answer has now been sent").wait_for()
    assert Answer.objects.count() == 1


def test_an_answer_that_release_1_kept_is_sent(page):
    item = Item.objects.get()
    answer = {"item": str(item.pk), "body": {"choice": "benign", "confidence": "low"}}
    kept = [f"endoquiz:unsent:{item.quiz_id}", json.dumps(answer)]
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", kept)
    page.reload()
    page.get_by_text("You said benign, with low confidence").wait_for()
    assert not stored(page)


def test_a_full_disk_is_named_and_tried_again_only_on_request(page, monkeypatch):
    attempts = []

    def full(*arguments, **named):
        attempts.append(arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("quiz.feedback.api.record_answer", full)
        page.keyboard.press("1")
        page.get_by_text("The server's disk is full").wait_for()
        page.clock.fast_forward("05:00")
        page.evaluate("dispatchEvent(new Event('online'))")
        assert_accessible(page)
        assert len(attempts) == 1
        page.get_by_role("button", name="Discard").click()
        await_case(page, 1)
        assert not stored(page)
        page.keyboard.press("4")
        page.get_by_text("The server's disk is full").wait_for()
    page.get_by_role("button", name="Try again").click()
    page.get_by_text("You said neoplastic").wait_for()
    expect(page.locator("#notices")).to_be_empty()


@pytest.mark.parametrize("status", [503, 409])
def test_a_passing_failure_is_tried_again_by_itself(page, status):
    page.route(ANSWERS, lambda route: route.fulfill(status=status, json={"detail": "No."}), times=1)
    page.keyboard.press("1")
    page.locator("[data-next]").wait_for()
    assert Answer.objects.count() == 1


def test_a_case_that_is_not_shown_cannot_be_answered(open_page, trainee, collection):
    exam = start_exam_quiz(trainee, collection, collection.cases.all()[:3])
    page = open_page(trainee)
    block(page, MEDIA)
    page.goto(exam.get_absolute_url())
    page.get_by_text("You can answer once the case is shown").wait_for()
    page.keyboard.press("1")
    expect(page.locator(".option").first).to_be_disabled()
    page.context.unroute(MEDIA)
    await_case(page, 1)
    expect(page.locator("#unseen")).to_be_hidden()
    assert not Answer.objects.exists()
    excuse_failed_requests(page)


def test_the_feedbacks_pictures_load_once_they_can(page):
    block(page, "**/examples/**")
    page.keyboard.press("1")
    page.locator("[data-compare] [data-state=failed]").wait_for()
    page.context.set_offline(True)
    page.context.unroute("**/examples/**")
    page.context.set_offline(False)
    page.locator("[data-compare] [data-state=ready]").wait_for()
    page.wait_for_function(
        "() => [...document.querySelectorAll('.tile img')].every((poster) => poster.naturalWidth)"
    )


def test_an_erased_case_gives_way_to_the_next(page):
    erase_pending()
    page.keyboard.press("1")
    page.get_by_text("Your answer was not saved. Its case has been withdrawn.").wait_for()
    await_case(page, 1)
    page.keyboard.press("1")
    page.locator("[data-next]").wait_for()
    expect(page.locator("#status")).to_be_empty()


def test_a_case_erased_before_it_is_shown_gives_way_too(page):
    block(page, MEDIA)
    page.reload()
    page.locator("#case [data-state=failed]").wait_for()
    erase_pending()
    page.context.unroute(MEDIA)
    page.get_by_text("That case is no longer being asked.").wait_for()
    await_case(page, 1)


def test_an_erased_collection_ends_the_page(page, collection):
    erase_collection(collection)
    page.keyboard.press("1")
    page.get_by_role("heading", name="This quiz is no longer available").wait_for()
    expect(page.get_by_role("button", name="End quiz")).to_be_hidden()
    assert_accessible(page)
    assert not stored(page)


@pytest.mark.parametrize("erased", [False, True])
def test_a_trainee_who_is_signed_out_is_told(page, trainee, admin, erased):
    if erased:
        erase_person(trainee, admin)
    else:
        Session.objects.all().delete()
    page.keyboard.press("1")
    page.get_by_text("You have been signed out. Your answer is kept").wait_for()
    page.get_by_role("button", name="Sign in again").click()
    page.wait_for_url(re.compile(r"/sign-in/\?next=/quizzes/\d+/$"))
