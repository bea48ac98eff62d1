import re

import pytest
from playwright.sync_api import expect

from cases.models import Subtype
from courses.records.disputes import resolve_dispute
from quiz.models import Answer, Dispute, Item, Quiz
from quiz.taking.starting import start_exam_quiz, start_quiz
from ratings.importing.storing import import_ratings
from tests.support.browser import DESKTOP, PHONE, TABLET, assert_accessible
from tests.support.practice import ready_collection
from tests.support.quiz_page import (
    SMALL_PHONE,
    assert_in_view,
    assert_question_fits,
    await_case,
    open_quiz,
)


@pytest.fixture
def collection(transactional_db):
    return ready_collection(24, synthetic=True)


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.parametrize(
    "device",
    [SMALL_PHONE, TABLET | {"color_scheme": "dark"}, DESKTOP],
    ids=["phone", "dark tablet", "desktop"],
)
def test_from_the_start_page_to_the_history(open_page, trainee, collection, device):
    collection.cases.update(explanation="Regular crypts. " * 30, history="Man of 64.")
    page = open_page(trainee, device)

    def press(target):
        (target.tap if device.get("has_touch") else target.click)()

    page.goto("/")
    page.wait_for_function("() => document.querySelector('.covers img').naturalWidth")
    assert_accessible(page)
    press(page.get_by_role("button", name="Start a quiz"))
    await_case(page, 1)
    assert_question_fits(page)
    assert_accessible(page)
    truth = Item.objects.get().label
    chosen = collection.labels.exclude(pk=truth.pk).get()
    press(page.get_by_role("button", name=f"{chosen} high"))
    expect(page.locator("[data-compare-caption]")).to_contain_text(f"What you chose{chosen}")
    expect(page.locator(".verdict h2")).to_contain_text(f"Not correct It is {truth}")
    assert_in_view(page, ".verdict h2, [data-next], #case .viewer-stage")
    assert_accessible(page)
    press(page.get_by_role("button", name=f"1 Same diagnosis {truth}"))
    expect(page.locator(".bench-note")).to_contain_text(f"true diagnosis {truth} Regular crypts.")
    assert_in_view(page, ".verdict h2, [data-next], [data-compare] .viewer-stage")
    press(page.get_by_text("Flag this case as disputed"))
    press(page.get_by_role("button", name="Send to the instructor"))
    page.get_by_text("Sent. Thank you.").wait_for()
    assert_in_view(page, ".verdict h2, [data-next]")
    press(page.locator("[data-next]"))
    await_case(page, 2)
    assert_question_fits(page)
    resolve_dispute(Dispute.objects.get(), "See the crypts.")
    press(page.get_by_role("button", name="End quiz"))
    expect(page.locator(".confused")).to_contain_text(f"You took {truth} for {chosen} once")
    assert_accessible(page)
    press(page.get_by_role("link", name="Done"))
    for link, text in (
        ("Your past quizzes", "0 of 1 correct"),
        ("Figures", "Review list"),
        ("Flags", "See the crypts."),
        ("See the case and its feedback", f"It is {truth}"),
    ):
        press(page.get_by_role("link", name=link))
        expect(page.locator("main")).to_contain_text(text)
        assert_accessible(page)


def test_by_keyboard_on_a_desktop(open_page, trainee, collection):
    collection.cases.update(explanation="<b>Regular</b> crypts.")
    votes = "".join(f"{case},r1,expert,{case.label}\n" for case in collection.cases.all())
    import_ratings(collection, f"case,reader,expertise,diagnosis\n{votes}".encode(), "votes.csv")
    page = open_page(trainee, DESKTOP)
    page.goto("/")
    page.get_by_text("Choose the level and length").press("Enter")
    page.get_by_label("Length").select_option("5")
    assert_accessible(page)
    page.get_by_role("button", name="Start with these").press("Enter")
    for position, key in enumerate("12341", 1):
        await_case(page, position)
        if position == 1:
            assert_accessible(page)
        page.keyboard.press(key)
        page.locator("[data-compare] [data-state=ready]").wait_for()
        if position == 1:
            expect(page.locator(".bench-why")).to_contain_text("<b>Regular</b> crypts.")
            expect(page.locator(".bench-details")).to_contain_text("1 of 1 said")
            page.keyboard.press("3")
            expect(page.locator("[data-compare-caption]")).to_contain_text("3 Similar")
            expect(page.locator(".bench-note")).to_contain_text("<b>Regular</b> crypts.")
            assert_accessible(page)
            page.get_by_text("Flag this case as disputed").press("Enter")
            page.get_by_label("What seems wrong?").press_sequentially("n 1")
            page.get_by_role("button", name="Send to the instructor").press("Enter")
            page.get_by_text("Sent. Thank you.").wait_for()
            page.keyboard.press("n")
        else:
            page.keyboard.press("Enter")
    page.get_by_role("heading", name="Adaptive quiz finished").wait_for()
    expect(page.get_by_text("Synthetic data.")).to_be_visible()
    assert_accessible(page)
    assert Dispute.objects.get().comment == "n 1"
    assert list(Answer.objects.order_by("pk").values_list("choice__name", "confidence"))[:4] == [
        ("benign", "high"),
        ("benign", "low"),
        ("neoplastic", "low"),
        ("neoplastic", "high"),
    ]
    page.locator(".tile").first.press("Enter")
    page.locator("[data-compare] [data-state=ready]").wait_for()
    expect(page.get_by_text("You have flagged this case")).to_be_visible()
    assert_accessible(page)


def test_by_touch_on_a_tablet(open_page, trainee, collection):
    Subtype.objects.create(label=collection.labels.get(positive=True), name="adenoma")
    page = open_page(trainee, TABLET)

    def tap(name):
        page.get_by_role("button", name=name).tap()

    page.goto("/")
    page.get_by_text("Choose the level and length").tap()
    page.get_by_label("2. Typical").tap()
    page.get_by_label("Also ask for the subtype").tap()
    tap("Start a quiz")
    await_case(page, 1)
    assert_accessible(page)
    for name in ("neoplastic high", "Back", "neoplastic low", "adenoma", "3 Similar"):
        tap(name)
    expect(page.locator(".verdict")).to_contain_text("You said neoplastic (adenoma), with low")
    assert_accessible(page)
    tap("Next case")
    await_case(page, 2)
    page.goto("/")
    expect(page.get_by_text("1 of 10 answered")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Resume").tap()
    await_case(page, 2)
    tap("End quiz")
    page.get_by_role("heading", name="Level 2 quiz ended").wait_for()
    assert_accessible(page)


def test_the_next_case_loads_during_feedback_and_is_timed_from_its_showing(
    open_page, trainee, collection
):
    page = open_quiz(open_page, trainee, collection)
    first = str(Item.objects.get().pk)
    with page.expect_response(re.compile(rf"items/(?!{first})[^/]+/media/")):
        page.keyboard.press("1")
    page.locator("[data-next]").wait_for()
    page.reload()
    page.locator("[data-next]").wait_for()
    page.clock.fast_forward("10:00")
    page.keyboard.press("Enter")
    await_case(page, 2)
    page.clock.fast_forward("01:00")
    page.keyboard.press("1")
    page.locator("[data-next]").wait_for()
    assert 60 <= Answer.objects.get(item__position=2).seconds < 600


def test_an_answer_given_offline_is_kept_and_sent(open_page, trainee, collection):
    page = open_quiz(open_page, trainee, collection)
    page.context.set_offline(True)
    page.keyboard.press("4")
    page.get_by_text("Your answer is kept").wait_for()
    assert not Answer.objects.exists()
    page.context.set_offline(False)
    page.locator("[data-next]").wait_for()
    expect(page.locator("#status")).to_be_empty()
    page.keyboard.press("Enter")
    await_case(page, 2)

    # This time the tab is closed before the connection returns.
    page.context.set_offline(True)
    page.keyboard.press("2")
    page.get_by_text("Your answer is kept").wait_for()
    address = page.url
    page.goto("about:blank")
    page.context.set_offline(False)
    page.goto(address)
    expect(page.locator(".verdict")).to_contain_text("You said benign, with low confidence")
    assert list(Answer.objects.order_by("pk").values_list("confidence", flat=True)) == [
        "high",
        "low",
    ]
    page.errors[:] = [error for error in page.errors if "ERR_INTERNET_DISCONNECTED" not in error]


def test_a_double_click_in_an_exam_answers_one_case(open_page, trainee, collection):
    exam = start_exam_quiz(trainee, collection, collection.cases.all()[:3])
    page = open_page(trainee)
    page.goto(exam.get_absolute_url())
    await_case(page, 1)
    page.locator(".option").first.click()
    await_case(page, 2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator(".option").first).to_be_enabled()
    expect(page.locator(".verdict")).to_have_count(0)
    assert Quiz.objects.get().answered == 1


def test_nine_classes_by_keyboard_and_on_a_phone(open_page, trainee, collection):
    for position in range(2, 9):
        name = f"Sessile serrated lesion with dysplasia {position + 1}"
        collection.labels.create(name=name, position=position, positive=position > 5)
    url = start_quiz(trainee, collection).get_absolute_url()
    page = open_page(trainee, DESKTOP)
    page.goto(url)
    for position, keys in enumerate(["h19l", "2h"], 1):
        await_case(page, position)
        assert_accessible(page)
        for key in keys:
            page.keyboard.press(key)
        page.locator(".verdict").wait_for()
        page.keyboard.press("n")
    await_case(page, 3)
    phone = open_page(trainee, PHONE)
    phone.goto(url)
    await_case(phone, 3)
    assert_accessible(phone)
    phone.get_by_role("button", name="dysplasia 5").tap()
    button = phone.get_by_role("button", name="dysplasia 5, high confidence")
    assert min(button.bounding_box()[side] for side in ("width", "height")) >= 44
    button.tap()
    phone.locator(".verdict").wait_for()
    said = Answer.objects.order_by("pk").values_list("choice__position", "confidence")
    assert list(said) == [(8, "low"), (1, "high"), (4, "high")]


def test_a_class_keeps_its_colour_when_it_moves_during_a_quiz(open_page, trainee, collection):
    page = open_page(trainee, DESKTOP)
    page.goto(start_quiz(trainee, collection).get_absolute_url())
    await_case(page, 1)
    collection.labels.filter(positive=False).update(position=5)
    page.keyboard.press("1")
    page.locator(".verdict").wait_for()
    page.keyboard.press("n")
    await_case(page, 2)
    first = page.locator("#options button").first
    assert first.locator("strong").inner_text() == collection.labels.get(positive=True).name
    assert first.get_attribute("data-tone") == "positive"
