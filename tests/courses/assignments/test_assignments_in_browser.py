"""In Chromium, on a phone: setting an assignment, starting it and reading its table."""

from playwright.sync_api import expect

from courses.models import Assignment
from tests.courses.test_instructor_journey import press, visit
from tests.support.browser import PHONE, assert_accessible
from tests.support.courses import answer, make_course
from tests.support.practice import ready_collection


def test_from_setting_it_to_its_table(open_page, instructor, trainee):
    course = make_course(instructor, [trainee], ready_collection(10, name="Colon"))
    page = open_page(instructor, PHONE)
    page.goto(course.get_absolute_url())
    visit(page, "Assignments")
    visit(page, "New assignment")
    page.get_by_label("Name").fill("Week 1")
    page.get_by_label("First, this lesson").select_option(label="No lesson")
    page.get_by_label("Then this many cases").fill("2")
    press(page, "Set assignment")

    own = open_page(trainee, PHONE)
    own.goto("/")
    expect(own.get_by_role("button", name="Start the cases")).to_be_in_viewport()
    assert_accessible(own)
    press(own, "Start the cases")
    own.wait_for_url("**/quizzes/*/")
    own.goto("/courses/")
    answer(Assignment.objects.get().quizzes.get().quiz)

    page.reload()
    expect(page.get_by_text("2 of 2")).to_be_visible()
    assert_accessible(page)
