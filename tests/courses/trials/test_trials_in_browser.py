"""In Chromium, on a phone: from the course page to a trial's end."""

from playwright.sync_api import expect

from courses.models import Trial
from tests.courses.test_instructor_journey import press, visit
from tests.support.browser import PHONE, assert_accessible
from tests.support.courses import sit
from tests.support.trials import volunteer


def test_from_the_design_to_the_end(open_page, exam, instructor, people):
    page, own = open_page(instructor, PHONE), open_page(people[0], PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(exam.course.get_absolute_url())
    visit(page, "Trials")
    visit(page, "New trial")
    page.get_by_label("Name").fill("Order study")
    page.get_by_label("Consent text").fill("We are comparing ways of choosing cases.")
    press(page, "Save as a draft")
    press(page, "Invite 2 trainees")

    own.goto("/")
    visit(own, "Read and reply")
    press(own, "I agree to take part")
    expect(own.get_by_text("Your consent is recorded.")).to_be_visible()
    sit(exam, people[0])
    volunteer(Trial.objects.get(), people[1])

    page.reload()
    press(page, "Allocate 2 trainees")
    assert_accessible(page)
    own.reload()
    expect(own.get_by_role("button", name="Start the cases")).to_be_in_viewport()
    expect(own.get_by_role("button", name="Start a quiz")).to_have_count(0)
    assert_accessible(own)

    press(page, "Open “After”")
    expect(page.get_by_text("This also ends the training")).to_be_visible()
    press(page, "Open “After”")
    press(page, "End the trial")
    expect(page.get_by_text("The trial has ended.")).to_be_visible()
    own.reload()
    expect(own.get_by_role("button", name="Start a quiz")).to_be_visible()
