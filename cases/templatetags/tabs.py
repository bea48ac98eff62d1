"""A collection's pages, in the groups that its tabs show."""

from typing import Any, NamedTuple

from django import template
from django.urls import reverse

from cases.models import Collection

register = template.Library()


class Page(NamedTuple):
    title: str
    route: str  # the name of a URL that takes the collection's id
    also: tuple[str, ...] = ()  # routes that belong here without lying below its address


class Link(NamedTuple):
    title: str
    url: str
    current: bool


ATLAS, CRITERIA = Page("Atlas", "quiz:atlas"), Page("Criteria", "cases:criteria")
LESSONS = Page(
    "Lessons",
    "quiz:lessons",
    also=("quiz:lesson", "quiz:lesson_page", "quiz:lesson_end", "quiz:edit_lesson"),
)

# A tab leads to the first page of its group.
MANAGER_TABS = {
    "Overview": [Page("Overview", "overview")],
    "Cases": [
        Page("All cases", "cases:cases", also=("cases:case", "cases:marks")),
        Page("Add cases", "cases:uploads", also=("cases:upload", "cases:drop")),
        Page("Check and publish", "cases:check", also=("cases:mask",)),
    ],
    "Teaching": [LESSONS, CRITERIA, ATLAS, Page("Answers", "courses:records")],
    "Calibration": [
        Page("Ratings", "ratings:ratings"),
        Page("Reading rounds", "rounds", also=("round", "round_cases", "edit_round", "reading")),
        Page("Difficulty", "difficulty:cases", also=("difficulty:case",)),
        Page("Dashboard", "difficulty:dashboard"),
        Page("Retrieval", "retrieval:comparison"),
    ],
    "Settings": [
        Page("General", "cases:settings"),
        Page("Classes", "cases:classes"),
        Page("Share", "share_collection"),
    ],
}
TRAINEE_TABS = {"Lessons": [LESSONS], "Atlas": [ATLAS], "Criteria": [CRITERIA]}


@register.inclusion_tag("cases/_tabs.html", takes_context=True)
def collection_tabs(
    context: template.RequestContext, collection: Collection, managing: bool
) -> dict[str, Any]:
    """Return a link for each group, and one for each page of the current group."""
    groups, request = MANAGER_TABS if managing else TRAINEE_TABS, context.request
    urls = {
        page: reverse(page.route, args=[collection.pk])
        for pages in groups.values()
        for page in pages
    }
    route = request.resolver_match.view_name if request.resolver_match else ""
    around = [page for page in urls if route in page.also or request.path.startswith(urls[page])]
    current = max(around, key=lambda page: len(urls[page]), default=None)
    siblings = next((pages for pages in groups.values() if current in pages), [])
    return {
        "tabs": [Link(title, urls[pages[0]], current in pages) for title, pages in groups.items()],
        "pages": [Link(page.title, urls[page], page == current) for page in siblings],
    }
