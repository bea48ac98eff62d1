import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from accounts.mail.addresses import address_of
from accounts.mail.models import MailAddress
from accounts.models import User
from accounts.sign_in import sign_in_path
from courses.services import enrol
from tests.accounts.signing import PASSWORD, choose_password, sign_in
from tests.support.courses import make_course
from tests.support.mail import deliver, let_pass, states, with_address

pytestmark = pytest.mark.django_db

ANN, BO = "ann@example.org", "bo@example.org"
ROSTER = f"ann,Ann Lee,{ANN}\nbo,Bo Wu,{BO}\ncy,Cy Ng,\n"


class Teacher:
    def __init__(self, client, course):
        self.client, self.course, self.url = client, course, f"/courses/{course.pk}/enrol/"

    def upload(self, rows=ROSTER):
        file = SimpleUploadedFile("roster.csv", f"username,name,email\n{rows}".encode())
        return self.client.post(self.url, {"file": file}).text

    def send(self, to="unsent"):
        return self.client.post(f"{self.url}mail/", {"to": to}, follow=True).text

    def sees(self, page="mail/"):
        return self.client.get(self.url + page).text


@pytest.fixture
def teacher(instructor, client_of):
    return Teacher(client_of(instructor), make_course(instructor))


def person(name):
    return User.objects.get(username=name)


def use(path):
    (client := Client()).get(path)
    choose_password(client, PASSWORD, "/account/welcome/")


def test_each_gets_their_own_link_once_and_only_when_asked(teacher, inbox, instructor):
    with_address(instructor, "teacher@example.org")
    teacher.upload()
    deliver()
    assert not inbox.messages and "Send to 2 people" in teacher.sees()
    assert "0 sent, 2 waiting, 0 failed, 1 without an address" in teacher.send()
    teacher.send()
    deliver()
    assert "Nothing more was queued" in teacher.send(person("ann").pk)
    deliver()
    assert inbox.recipients == [ANN, BO] and "2 sent, 0 waiting" in teacher.sees()
    assert inbox.messages[0]["Reply-To"] == "teacher@example.org"
    assert "Spring intake" in inbox.messages[0].get_content()
    use(inbox.path(0))
    assert sign_in("ann", PASSWORD) == 302 and address_of(person("ann")).confirmed_at


def test_a_failure_is_shown_and_only_that_is_sent_again(teacher, inbox):
    inbox.on_recipient = lambda to: "550 No such user" if to == BO else None
    teacher.upload()
    teacher.send()
    deliver()
    assert "Mail to 1 person has failed" in teacher.sees("")
    assert teacher.sees().index("No such user") < teacher.sees().index(ANN)
    inbox.behave()
    let_pass(hours=1)
    teacher.send()
    deliver()
    assert inbox.recipients == [ANN, BO] and "has failed" not in teacher.sees("")
    let_pass(days=8)
    assert "That link has expired" in teacher.sees() and "Send to 2 people" in teacher.sees()


def test_a_delayed_mail_can_be_tried_at_once(teacher, inbox):
    inbox.on_recipient = lambda to: "451 Later"
    teacher.upload()
    teacher.send()
    deliver()
    assert "Mail to 2 people is delayed" in teacher.sees("")
    inbox.behave()
    teacher.send(person("bo").pk)
    deliver()
    assert states() == {ANN: "waiting", BO: "sent"}


def test_importing_again_corrects_an_address_and_voids_what_went_astray(teacher, inbox):
    assert "Row 3: bo at example" in teacher.upload(f"ann,Ann Lee,{BO}\nbo,Bo Wu,bo at example\n")
    by_hand = sign_in_path(person("ann"))
    teacher.send()
    deliver()
    assert "no longer works, for ann." in teacher.upload()
    assert "Send to 2 people" in teacher.sees()
    assert [Client().get(path).status_code for path in (inbox.path(), by_hand)] == [400, 302]


def test_a_roster_gives_its_instructor_no_way_into_an_account_in_use(teacher, inbox):
    teacher.upload("ann,Ann Lee,teacher@example.org\n")
    use(sign_in_path(person("ann")))
    Client().post("/sign-in/forgot/", {"name": "ann"})
    assert "no longer has both" in teacher.send(person("ann").pk)
    deliver()
    assert not inbox.messages
    teacher.upload("ann,Ann Lee,another@example.org\n")
    assert address_of(person("ann")).address == "teacher@example.org"


def test_a_roster_replaces_no_address_that_an_admin_gave(teacher, inbox):
    teacher.upload()
    with_address(person("ann"), "real@example.org")
    teacher.upload()
    assert address_of(person("ann")).address == "real@example.org"


def test_a_leftover_account_does_not_keep_a_namesakes_address(teacher, inbox):
    teacher.upload()
    person("ann").groups.clear()
    teacher.upload("ann,Ann Other,\n")
    assert not address_of(person("ann"))


def test_nothing_goes_to_those_who_left_or_joined_anothers_course_meanwhile(teacher, inbox):
    teacher.upload()
    teacher.send()
    person("ann").groups.clear()
    enrol(make_course(), person("bo"))
    deliver()
    assert states() == {ANN: "cancelled", BO: "cancelled"} and not inbox.messages


def test_without_mail_no_address_is_kept(teacher):
    assert "mail cannot" not in teacher.upload(f"{ROSTER}di,Di Ng,not an address\n")
    assert teacher.course.trainees.count() == 4 and not MailAddress.objects.exists()


def test_the_pages_queries_do_not_grow_with_the_roster(teacher, inbox, admin, client_of):
    def queries(count):
        teacher.upload("".join(f"p{n},P {n},p{n}@example.org\n" for n in range(count)))
        teacher.send()
        client = client_of(admin)
        with CaptureQueriesContext(connection) as captured:
            for url in (f"{teacher.url}mail/", "/mail/"):
                client.get(url)
        return len(captured)

    assert queries(2) == queries(12)
