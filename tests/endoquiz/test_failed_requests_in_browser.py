"""What any page does when a request of htmx fails, or the sign-in has lapsed."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from cases.rebuilds import request_rebuild
from common.errors import Conflict
from jobs.models import Job, State
from ratings.importing.storing import import_ratings
from ratings.models import Reader
from tests.support.browser import assert_accessible, excuse_failed_requests
from tests.support.factories import make_collection, run_jobs

pytestmark = pytest.mark.usefixtures("transactional_db")

PHONE = {"viewport": {"width": 375, "height": 700}}
PASSWORD = "correct horse battery"


@pytest.fixture
def page(open_page, admin):
    admin.set_password(PASSWORD)
    admin.save()
    page = open_page(admin, PHONE)
    page.clock.install()
    yield page
    excuse_failed_requests(page)


@pytest.fixture
def job(page):
    job = request_rebuild(make_collection())
    page.goto(f"/jobs/{job.pk}/")
    return job


def sign_in(page, user):
    page.locator("[name=username]").fill(user.username)
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def test_a_poll_outlasts_an_outage(page, job):
    page.context.set_offline(True)
    page.get_by_text("not up to date. No connection. Trying again").wait_for()
    page.wait_for_event("requestfailed")
    page.route("**/jobs/*/", lambda route: route.fulfill(status=502, body="Bad Gateway"))
    page.context.set_offline(False)
    page.get_by_text("The server is not answering").wait_for()
    assert_accessible(page)
    Job.objects.update(state=State.DONE)
    page.unroute("**/jobs/*/")
    page.get_by_text("Done").wait_for()
    expect(page.locator("#notices")).to_be_empty()
    expect(page.locator("#job")).to_have_count(1)
    expect(page.locator(".site-header")).to_have_count(1)


def test_a_refused_poll_gives_the_servers_message_and_waits(page, job):
    job.delete()
    page.get_by_text("not up to date. The page does not exist").wait_for()
    expect(page.get_by_role("button", name="Try again")).to_be_visible()


def test_a_poll_after_the_sign_in_has_lapsed_leads_back_to_its_page(page, admin):
    collection = make_collection()
    request_rebuild(collection)
    page.goto(f"/collections/{collection.pk}/dashboard/?readers=all")
    address = page.url
    Session.objects.all().delete()
    page.get_by_text("You have been signed out").wait_for()
    expect(page.locator("[name=password]")).to_have_count(0)
    page.get_by_role("button", name="Sign in again").click()
    sign_in(page, admin)
    page.wait_for_url(address)


def test_a_failed_change_says_so_until_one_succeeds(page, monkeypatch):
    collection = make_collection(4)
    import_ratings(collection, b"case,reader,diagnosis\ncase-000,Ada,benign\n", "ratings.csv")
    run_jobs()
    page.goto(f"/collections/{collection.pk}/ratings/readers/")
    choice, notices = page.get_by_label("Expertise of Ada"), page.locator("#notices")
    output = page.locator("form", has=choice).locator("output")

    def refuse(*arguments):
        raise Conflict("<b>Not</b> now.")

    choice.select_option("expert")
    output.get_by_text("Saved", exact=True).wait_for()
    with monkeypatch.context() as patch:
        patch.setattr("ratings.views.set_expertise", refuse)
        choice.select_option("non_expert")
        notices.get_by_text("Not saved. <b>Not</b> now.").wait_for()
    expect(output).to_contain_text("Not saved")
    page.context.set_offline(True)
    choice.select_option("")
    notices.get_by_text("May not be saved. No connection.").wait_for()
    page.context.set_offline(False)
    choice.select_option("non_expert")
    output.get_by_text("Saved", exact=True).wait_for()
    expect(notices).to_be_empty()
    Session.objects.all().delete()
    choice.select_option("expert")
    notices.get_by_text("Not saved. You have been signed out.").wait_for()
    assert Reader.objects.get().expertise == "non_expert"


def test_a_form_sent_after_the_sign_in_has_lapsed(page, admin):
    job = request_rebuild(make_collection())
    Job.objects.update(state=State.FAILED, error="It broke.")
    page.goto(f"/jobs/{job.pk}/")
    page.context.clear_cookies()
    page.get_by_role("button", name="Retry").click()
    page.get_by_text("what you sent was not saved").wait_for()
    sign_in(page, admin)
    page.get_by_text("while you were signed out was not saved").wait_for()
    expect(page.get_by_role("button", name="Retry")).to_be_visible()
