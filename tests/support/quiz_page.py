"""Driving the quiz page in a browser."""

from quiz.taking.starting import start_quiz


def await_case(page, position):
    page.get_by_text(f"Case {position} of").wait_for()
    page.locator("#case [data-state=ready]").wait_for()
    page.locator(".option:enabled").first.wait_for()


def open_quiz(open_page, trainee, collection, **options):
    page = open_page(trainee)
    page.clock.install()
    page.goto(start_quiz(trainee, collection, **options).get_absolute_url())
    await_case(page, 1)
    return page
