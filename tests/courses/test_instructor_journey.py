"""In Chromium: a course, an invitation, an exam sat twice, and its reports."""

import re

from playwright.sync_api import expect

from courses.models import Exam
from quiz.taking.starting import start_quiz
from tests.support.browser import assert_accessible, both_sizes
from tests.support.courses import answer, sit
from tests.support.practice import ready_collection

COURSE = "<b>Spring</b> intake"


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()
    page.wait_for_load_state()


def visit(page, name):
    press(page, name, "link")
    assert_accessible(page)


@both_sizes
def test_from_a_new_course_to_its_report(open_page, instructor, device):
    collection = ready_collection(10, name="Colon", owner=instructor)
    page = open_page(instructor, device)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/courses/")
    page.get_by_label("Course name").fill(COURSE)
    press(page, "Create course")
    press(page, "Assign")
    press(page, "Restrict")
    expect(page.get_by_text("Its courses only")).to_be_visible()
    assert_accessible(page)

    press(page, "Enrol", "link")
    roster = {"name": "roster.csv", "mimeType": "text/csv", "buffer": b"name\nSecond Fellow\n"}
    page.get_by_label("Roster file").set_input_files(roster)
    press(page, "Import")
    expect(page.get_by_label("Link for second.fellow")).to_have_value(re.compile("/sign-in/"))
    press(page, "Make a link")
    assert_accessible(page)
    link = page.get_by_label("Link, valid until").input_value()

    press(page, "Exams", "link")
    page.get_by_label("Cases, roughly").fill("4")
    press(page, "Choose patients")
    expect(page.get_by_text("4 cases of 2 patients")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Exam name").fill("Colon exam")
    press(page, "Reserve and set the exam")
    page.get_by_label("High-confidence NPV").fill("90")
    press(page, "Save standards")
    press(page, "Open the sitting")
    assert_accessible(page)

    fellow = open_page(None, device)
    fellow.goto(link)
    assert_accessible(fellow)
    fellow.get_by_label("Sign-in name").fill("first.fellow")
    for field in fellow.get_by_label("Password").all():
        field.fill("crypts and vessels")
    press(fellow, "Make my account and join")
    press(fellow, "Start the exam")
    for position in range(1, 5):
        expect(fellow.get_by_text(f"Case {position} of 4")).to_be_visible()
        expect(fellow.locator("[data-viewer]")).to_have_attribute("data-state", "ready")
        fellow.get_by_role("button", name="benign high confidence").press("Enter")
    expect(fellow.get_by_text("your answers are saved")).to_be_visible()

    press(page, "Close the sitting")
    press(page, "Open the sitting")
    expect(page.get_by_text("1 trainee will have no result for “Before”")).to_be_visible()
    assert_accessible(page)
    press(page, "Open “After”")
    exam = Exam.objects.get()
    trainee = exam.course.trainees.get(username="first.fellow")
    answer(start_quiz(trainee, collection, length=3), wrong=range(10))
    sit(exam, trainee)
    press(page, "Close the exam and show answers")
    press(page, "Close the exam for good")
    visit(page, "Report")
    expect(page.get_by_role("heading", name=f"Exam report: {COURSE}")).to_be_visible()
    expect(page.get_by_text("+50 points")).to_be_visible()
    visit(page, "first.fellow")
    page.emulate_media(media="print")
    expect(page.get_by_text("does not certify clinical competence")).to_be_visible()
    expect(page.get_by_role("navigation", name="Main")).to_be_hidden()
    page.emulate_media(media="screen")
    for url in (exam.course.get_absolute_url(), f"/collections/{collection.pk}/answers/"):
        page.goto(url)
        assert_accessible(page)

    visit(fellow, "Progress")
    assert (
        fellow.locator(".thumbnail").evaluate_all("all => all.map(i => i.naturalWidth)")
        == [160] * 3
    )
    visit(fellow, "Courses")
    visit(fellow, "Colon exam: Before")
    visit(fellow, "Case 1")
    expect(fellow.get_by_text("benign, with high confidence")).to_be_visible()
