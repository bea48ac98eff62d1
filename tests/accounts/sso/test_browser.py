from accounts.models import User
from courses.enrolment.invitations import invite
from tests.accounts.signing import PASSWORD
from tests.accounts.sso.visiting import configure
from tests.support.browser import PHONE, assert_accessible
from tests.support.courses import make_course
from tests.support.factories import make_collection


def test_from_an_invitation_to_a_course_and_on_to_the_next_person(
    provider, open_page, live_server, settings, instructor, member
):
    configure(settings, provider, live_server.url)
    course = make_course(instructor, [], make_collection(2))
    page = open_page(device=PHONE)

    def sign_on(subject):
        assert_accessible(page)
        page.get_by_role("link", name="Sign in with your organisation").click()
        page.get_by_placeholder("sub").fill(subject)
        page.get_by_role("button", name="Authorize").click()
        page.get_by_text("Are you new").wait_for()
        assert_accessible(page)

    page.goto(invite(course, 7).get_absolute_url())
    sign_on("s-1")
    page.get_by_role("button", name="I am new").click()
    page.get_by_role("button", name="Join as eva").click()
    page.get_by_text("You have joined").wait_for()
    assert course.trainees.get() == User.objects.get(username="eva")
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Sign out").click()

    page.get_by_text("sign out there too").wait_for()
    sign_on("s-2")
    page.get_by_role("link", name="I already have an account").click()
    page.get_by_label("Username").fill(member.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Link them").click()
    page.get_by_text("You can now sign in").wait_for()
    assert member.identities.get().subject == "s-2"
