"""Chromium, driven by Playwright. Any console error fails the test."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

DESKTOP = {"viewport": {"width": 1366, "height": 860}}
TABLET = {"viewport": {"width": 820, "height": 1180}, "has_touch": True}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
both_sizes = pytest.mark.parametrize("device", [DESKTOP, TABLET], ids=["desktop", "tablet"])

DISABLED_FEATURES = (
    # Each new context would start processes for an address bar that nobody sees.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
    "RenderDocument",  # a new frame for every page
    # This list replaces Playwright's, so it repeats what matters of that.
    "AimEnabled",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
)
FLAGS = [
    "--disable-gpu",
    f"--disable-features={','.join(DISABLED_FEATURES)}",
    "--js-flags=--no-maglev --no-turbofan",  # no page lives long enough to repay optimising
]
# Rules that can only find lesser faults are not run, and only the findings leave the page.
SERIOUS_FINDINGS = """async () => {
  const lesser = ({ impact }) => ["minor", "moderate"].includes(impact);
  const rules = axe._audit.rules.filter(lesser).map(({ id }) => [id, { enabled: false }]);
  const { violations } = await axe.run({ rules: Object.fromEntries(rules), reporter: "no-passes" });
  return violations.filter((found) => !lesser(found)).map(({ id, nodes }) => [id, nodes[0].html]);
}"""


@pytest.fixture(scope="module")
def chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright runs an event loop, which Django takes for asynchronous code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def open_page(chromium, live_server, client_of):
    """`open_page(user, device)` gives a signed-in page. Clear `page.errors` to excuse some."""
    pages = []

    def opened(user=None, device=DESKTOP):
        page = chromium.new_context(base_url=live_server.url, **device).new_page()
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        if user:
            user.refresh_from_db()
            session = client_of(user).cookies["sessionid"].value
            page.context.add_cookies(
                [{"name": "sessionid", "value": session, "url": live_server.url}]
            )
        pages.append(page)
        return page

    yield opened
    errors = [error for page in pages for error in page.errors]
    for page in pages:
        page.context.close()
    assert not errors


def faults(page):
    """Return axe-core's serious findings, and one more if the page is wider than the screen."""
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(url="/static/axe/axe.min.js")  # see tests/settings.py
    # Not innerWidth, which a phone widens to whatever the page needs.
    excess = page.evaluate("document.documentElement.scrollWidth") - page.viewport_size["width"]
    return page.evaluate(SERIOUS_FINDINGS) + ([["too-wide", excess]] if excess > 0 else [])


def assert_accessible(page):
    assert not faults(page), page.url


def excuse_failed_requests(*pages):
    """Forget the console's lines about failed requests, but no error of a script."""
    reports = ("Failed to load resource", "Response Status Error Code", "htmx:")
    for page in pages:
        page.errors[:] = [error for error in page.errors if not error.startswith(reports)]
