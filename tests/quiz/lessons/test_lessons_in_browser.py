import re

from playwright.sync_api import expect

from cases.marks.services import set_marks
from cases.models import Case
from quiz.lessons.services import add_page
from tests.quiz.lessons.walking import url, written
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.support.browser import PHONE, assert_accessible
from tests.support.factories import make_collection, rebuild
from tests.support.practice import add_files


def test_a_newcomer_on_a_phone_goes_from_the_lesson_to_a_quiz(open_page, trainee, collection):
    page = open_page(trainee, PHONE)
    page.goto("/")
    page.get_by_role("link", name="Start the first lesson").tap()
    for number in range(2, 6):
        expect(page.get_by_role("link", name="Next")).to_be_in_viewport()
        page.get_by_role("link", name="Next").tap()
        expect(page.get_by_text(f"{number} of 5")).to_be_visible()
    expect(page.locator(".viewer[data-state=ready]")).to_have_count(2)
    assert_accessible(page)
    page.get_by_role("link", name="Finish").tap()
    page.get_by_role("button", name="Start a quiz").tap()
    expect(page).to_have_url(re.compile("/quizzes/"))
    expect(page.locator(".viewer[data-state=ready]")).to_be_visible()


def test_writing_a_page(open_page, instructor, collection):
    lesson, page = written(collection), open_page(instructor)
    page.goto(url("new_lesson_page", lesson))
    page.get_by_label("Text", exact=True).fill("Look **here**")
    expect(page.locator("#preview strong")).to_have_text("here")
    tiles = page.locator("[data-case]")
    for number in range(4):
        tiles.nth(number).click()
    expect(tiles.nth(4)).to_be_disabled()
    ids = [int(tiles.nth(number).get_attribute("data-case")) for number in range(4)]
    page.get_by_label("Remove case 4").click()
    expect(page.locator("#preview .tile")).to_have_count(3)
    page.get_by_label("Move case 2 earlier").click()
    page.get_by_role("button", name="Harder").click()
    expect(page.get_by_text("19–36 of 40")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Save the page").click()
    expect(page.locator(".lesson-outline .thumbnail")).to_have_count(3)
    assert_accessible(page)
    assert lesson.pages.get().case_ids == [ids[1], ids[0], ids[2]]


def test_a_projection_gives_nothing_away_until_a_key(open_page, instructor, collection, cases):
    case = cases[0]
    Case.objects.filter(pk=case.pk).update(history="Aged 60", explanation="Round crypts")
    set_marks(
        case.lead, [{"shape": "arrow", "label": "Goblet", "points": [[0.2, 0.2], [0.5, 0.5]]}]
    )
    add_files(case)
    lesson, page = written(collection, [case], cases[1:3]), open_page(instructor)
    add_page(lesson, text="In sum")
    page.goto(url("project_lesson", lesson))
    secrets = ("Title 1", "Words 1", "benign", "Round crypts", "Goblet")

    def expect_revealed(revealed):
        expect(page.locator(".viewer[data-state=ready]")).to_be_visible()
        expect(page.locator(".viewer-files button")).to_have_count(4 if revealed else 3)
        for secret in secrets:
            expect(page.get_by_text(secret).locator("visible=true")).to_have_count(int(revealed))

    expect_revealed(False)
    expect(page.get_by_text("Aged 60")).to_be_visible()
    assert not re.search(f"{lesson}|{case}", page.title() + page.inner_text("body"))
    page.keyboard.press("PageDown")
    expect_revealed(True)
    assert_accessible(page)
    page.keyboard.press("ArrowLeft")
    expect_revealed(False)
    page.get_by_role("button", name="Show the diagnosis").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".viewer[data-state=ready]")).to_have_count(2)
    expect(page.get_by_text("Title 2")).to_be_hidden()
    assert page.evaluate("document.fullscreenElement === document.documentElement")
    page.reload()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Title 2")).to_be_visible()
    page.keyboard.press("PageDown")
    expect(page.get_by_text("In sum")).to_be_visible()


def test_space_pauses_and_plays_all_projected_clips(open_page, instructor):
    collection = make_collection(owner=instructor)
    clips = [make_clip_case(collection, f"clip{n}", sweep(straight(n, speed=8))) for n in (12, 13)]
    rebuild(collection)
    page = open_page(instructor)
    page.goto(url("project_lesson", written(collection, clips)))
    playing = page.locator(".viewer.is-playing[data-state=ready]")
    expect(playing).to_have_count(2)
    for key, count in ((".", 0), ("Space", 2), ("Space", 0)):
        page.keyboard.press(key)
        expect(playing).to_have_count(count)
