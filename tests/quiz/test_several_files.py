"""Cases with several files and a history. See also test_early_answers.py."""

from django.urls import reverse
from playwright.sync_api import expect

from cases.models import Media
from quiz.models import Answer
from quiz.taking.starting import start_quiz
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.support.browser import DESKTOP, PHONE, assert_accessible
from tests.support.factories import make_collection, rebuild
from tests.support.practice import Player, add_files, ready_collection
from tests.support.quiz_page import await_case

HISTORY = "Man of 64.\n<b>Flat</b> lesion in the caecum."


def test_a_case_is_asked_once_with_its_history_and_files(trainee, client_of):
    collection = ready_collection(4)
    collection.cases.update(history=HISTORY)
    files = {case: add_files(case) for case in collection.cases.all()}
    player = Player(client_of(trainee), collection)
    quiz, asked = player.start(), []

    def contents(reply):
        return [player.client.get(each["media_url"]).getvalue() for each in reply["media"]]

    while question := player.next(quiz):
        asked.append(player.case_of(question))
        names = ("first", "second", "context", "feedback")
        expected = [files[asked[-1]][name].playable_path.read_bytes() for name in names]
        assert question["history"] == HISTORY
        assert question["media_url"] == question["media"][0]["media_url"]
        assert {each["kind"] for each in question["media"]} == {"image"}
        assert contents(question) == expected[:3]
        assert contents(player.answer(question)) == expected
    assert sorted(case.pk for case in asked) == sorted(case.pk for case in files)


def test_a_case_whose_questions_are_drafts_again_shows_nothing(player):
    question = player.next(player.start())
    case = player.case_of(question)
    add_files(case)
    player.answer(question)
    case.media.filter(shown="question").update(draft=True)
    assert player.client.get(question["media_url"]).status_code == 404
    assert player.send(question, case.label.name).json()["media"] == []
    assert player.client.get(reverse("quiz:item", args=[question["item"]])).status_code == 200


def test_switching_files_by_keyboard_and_on_a_phone(open_page, trainee, transactional_db):
    collection = make_collection()
    for number, label in enumerate(collection.labels.all()):
        case = make_clip_case(collection, label.name, sweep(straight(6 + number)), label)
        add_files(case)
    collection.cases.update(history=HISTORY)
    Media.objects.filter(kind="video").update(key_time=0.2)
    url = start_quiz(trainee, rebuild(collection)).get_absolute_url()

    def opened(device, position):
        page = open_page(trainee, device)
        page.goto(url)
        await_case(page, position)
        expect(page.locator("#history")).to_contain_text("<b>Flat</b> lesion")
        files = page.locator("#case .viewer-files button")
        expect(files).to_have_text(["Clip 1", "Picture 2", "Picture 3 context"])
        assert_accessible(page)
        return page, files

    def expect_picture(page, number):
        shown = page.locator(f"#case [data-state=ready] img[src$='?file={number}']")
        expect(shown).to_be_visible()

    page, files = opened(DESKTOP, 1)
    for key, number in ("Shift+V", 3), ("Shift+V", 2), ("v", 3):
        page.keyboard.press(key)
        expect_picture(page, number)
    page.keyboard.press("1")
    expect(files).to_have_count(4)
    expect_picture(page, 3)
    page.keyboard.press("v")
    expect_picture(page, 4)
    page.keyboard.press("k")
    expect(page.locator("#case .viewer-badge")).to_be_visible()
    page.keyboard.press("n")
    await_case(page, 2)
    expect(files).to_have_count(3)

    page, files = opened(PHONE, 2)
    files.nth(2).tap()
    expect_picture(page, 3)
    page.locator(".option").first.tap()
    page.get_by_role("button", name="Show file 4").tap()
    expect_picture(page, 4)
    expect(page.locator("#case .viewer-stage")).to_be_in_viewport()
    assert_accessible(page)
    assert Answer.objects.count() == 2
