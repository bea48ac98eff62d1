"""Driving the quiz page in a browser."""

from quiz.taking.starting import start_quiz
from tests.support.browser import PHONE

SMALL_PHONE = PHONE | {"viewport": {"width": 390, "height": 720}}

# Those of the rendered elements that are partly off the screen, or whose middle is covered.
OUT_OF_VIEW = """(nodes, { width, height }) => nodes.filter((node) => {
  const box = node.getBoundingClientRect();
  const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  const isInside = box.x > -1 && box.y > -1 && box.right < width + 1 && box.bottom < height + 1;
  return !(isInside && node.contains(onTop));
}).map((node) => node.outerHTML.slice(0, 80))"""


def assert_in_view(page, selectors):
    for selector in selectors.split(", "):
        found = page.locator(f"{selector}:visible")
        assert found.count(), selector
        assert not found.evaluate_all(OUT_OF_VIEW, page.viewport_size), page.viewport_size


def assert_question_fits(page):
    assert_in_view(page, "#case .viewer, #prompt, #options button")
    size = "({ scrollWidth: width, scrollHeight: height }) => ({ width, height })"
    assert page.locator("html").evaluate(size) == page.viewport_size


def await_case(page, position):
    page.get_by_text(f"Case {position} of").wait_for()
    page.locator("#case [data-state=ready]").wait_for()
    page.locator(".option:enabled").first.wait_for(state="attached")
    await_release(page)


def await_release(page):
    """Wait until the last key or tap may be repeated."""
    page.wait_for_function("() => !document.querySelector('[aria-disabled]')")


def open_quiz(open_page, trainee, collection, **options):
    page = open_page(trainee)
    page.clock.install()
    page.goto(start_quiz(trainee, collection, **options).get_absolute_url())
    await_case(page, 1)
    return page
