"""What every form does in the browser, tried on the pages of a collection."""

import errno

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from cases.models import Case, Collection
from cases.rebuilds import request_rebuild
from jobs.models import Job
from tests.support.browser import assert_accessible, excuse_failed_requests
from tests.support.factories import make_collection, make_user

UNSAVED = "not saved yet"
PASSWORD = "correct horse battery"


@pytest.fixture
def case(transactional_db):
    collection = make_collection(1, name="Polyps")
    return collection.cases.get()


@pytest.fixture
def page(open_page, admin, case):
    """`page.asked` lists the dialogs shown, which are answered as `page.agrees` says."""
    page = open_page(admin)
    page.asked, page.agrees = [], True

    def answer(dialog):
        page.asked.append(dialog.type)
        (dialog.accept if page.agrees else dialog.dismiss)()

    page.on("dialog", answer)
    return page


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, user):
    page.locator("[name=username]").fill(user.username)
    page.locator("[name=password]").fill(PASSWORD)
    press(page, "Sign in")


def with_password(user):
    user.set_password(PASSWORD)
    user.save()
    return user


def kept(page):
    return page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_neighbouring_form_keeps_what_was_typed_and_what_it_was_typed_over(page, case):
    page.goto(case.get_absolute_url())
    page.get_by_label("Explanation").fill("Mine\nin two lines")
    page.get_by_label("Diagnosis", exact=True).select_option("neoplastic")
    page.get_by_label("Reason").fill("Reread")
    Case.objects.update(explanation="Theirs", microns_per_pixel=2)
    press(page, "Retire this case")
    press(page, "Restore this case")
    expect(page.get_by_text(UNSAVED)).to_be_visible()
    expect(page.get_by_label("Pixel size")).to_have_value("2.0")
    assert_accessible(page)
    page.set_viewport_size({"width": 375, "height": 740})
    press(page, "Save")
    expect(page.get_by_text("Nothing was saved")).to_be_in_viewport()
    expect(page.get_by_text("“Theirs”")).to_be_visible()
    press(page, "Retire this case")
    press(page, "Save")
    case.refresh_from_db()
    assert case.explanation.splitlines() == ["Mine", "in two lines"]
    assert case.label.name == "neoplastic"
    expect(page.get_by_text(UNSAVED)).to_have_count(0)
    assert not page.asked


def test_a_kept_edit_can_be_discarded(page, case):
    page.goto(f"/collections/{case.collection_id}/settings/")
    page.get_by_label("Description").fill("Mine")
    page.get_by_text("Advanced").click()
    press(page, "Save and rebuild")
    Job.objects.update(state="done")
    with page.expect_navigation():
        page.get_by_role("link", name="Reload this page").click()
    expect(page.get_by_label("Description")).to_have_value("Mine")
    page.get_by_role("button", name="Discard").click()
    page.reload()
    expect(page.get_by_label("Description")).to_have_value("")
    assert not page.asked


def test_a_kept_key_frame_follows_a_trim(page, case):
    case.media.update(kind="video", duration=2, frame_rate=10, key_time=1.2)
    page.goto(case.get_absolute_url())
    page.get_by_label("Key frame, in").fill("0.9")
    case.media.update(trim_start=0.5, key_time=0.7)
    press(page, "Retire this case")
    expect(page.get_by_label("Key frame, in")).to_have_value("0.4")
    press(page, "Save")
    assert case.lead.key_time == 0.4


def test_leaving_unsaved_edits_asks_first(page, case):
    page.goto(case.get_absolute_url())
    page.get_by_label("Explanation").click()
    page.keyboard.type("Mine")
    with page.expect_download():
        page.get_by_role("link", name="Download the original").click()
    page.agrees = False
    for role, name in (("link", "Settings"), ("button", "Sign out")):
        with page.expect_event("dialog"):
            page.get_by_role(role, name=name).click(no_wait_after=True)
    page.agrees = True
    press(page, "Sign out")
    assert page.asked == ["beforeunload"] * 3
    assert "Mine" not in kept(page)


def test_going_back_does_not_bring_back_what_was_saved(page, case):
    page.goto(case.get_absolute_url())
    page.get_by_label("Explanation").fill("Mine")
    press(page, "Save")
    assert "Mine" not in kept(page)
    Case.objects.update(explanation="Theirs")
    page.go_back()
    expect(page.get_by_label("Explanation")).to_have_value("Theirs")


@pytest.mark.parametrize("failure", ["full disk", "no connection"])
def test_going_back_from_a_failed_save_keeps_the_edit(page, case, monkeypatch, failure):
    def full(*arguments, **named):
        raise OSError(errno.ENOSPC, "No space left on device")

    page.goto("/collections/")
    page.goto(case.get_absolute_url())
    page.get_by_label("Explanation").fill("Mine")
    if failure == "no connection":
        page.route(page.url, lambda route: route.abort(), times=1)
    with monkeypatch.context() as patch, page.expect_event("load"):
        patch.setattr("cases.editing.views.edit_case", full)
        page.get_by_role("button", name="Save", exact=True).click()
    Case.objects.update(explanation="Theirs")
    page.go_back()
    if page.url.endswith("/collections/"):  # the browser's error page took the form's place
        page.goto(case.get_absolute_url())
    expect(page.get_by_text(UNSAVED)).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("“Theirs”")).to_be_visible()
    expect(page.get_by_label("Explanation")).to_have_value("Mine")
    excuse_failed_requests(page)


@pytest.mark.parametrize("button", ["Save", "Retire this case", "Sign in again"])
def test_an_edit_outlasts_a_lapsed_sign_in(page, case, admin, button):
    request_rebuild(case.collection)  # so that the page polls
    page.goto(case.get_absolute_url())
    page.get_by_label("Explanation").fill("Mine")
    with_password(admin)  # which ends the sign-in
    press(page, button)
    sign_in(page, admin)
    expect(page.get_by_label("Explanation")).to_have_value("Mine")
    assert PASSWORD not in kept(page)
    assert not page.asked
    excuse_failed_requests(page)


def test_the_next_person_finds_nothing_that_was_typed(page, case):
    page.goto(case.get_absolute_url())
    page.get_by_label("Explanation").fill("Mine")
    Session.objects.all().delete()
    press(page, "Save")
    sign_in(page, with_password(make_user("admin")))
    assert "Mine" not in kept(page)
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Explanation")).to_have_value("")


def test_a_form_is_sent_once_unless_the_user_insists(page):
    posts = []

    def stay_on_the_page(route):
        posts.append(route.request.post_data)
        route.fulfill(status=204)

    def create():
        page.get_by_role("button", name="Create").click()
        page.evaluate("fetch('/healthz')")

    page.clock.set_fixed_time(0)
    page.goto("/collections/")
    page.get_by_label("Name").fill("Barrett")
    page.route("**/collections/", stay_on_the_page)
    create()
    create()
    assert (len(posts), page.asked) == (1, [])
    page.unroute("**/collections/")
    page.clock.set_fixed_time(60)
    press(page, "Create")
    assert page.asked == ["confirm"]
    page.go_back()
    page.get_by_label("Name").fill("Stomach")
    press(page, "Create")
    assert page.asked == ["confirm"]
    assert Collection.objects.count() == 3
