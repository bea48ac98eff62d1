import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.urls import reverse

from accounts.models import User
from accounts.people import add_user, new_token
from accounts.sign_in import sign_in_path
from common.errors import Refusal
from courses.enrolment.roster_files import MAX_ROSTER_ROWS, read_roster
from courses.enrolment.rosters import import_roster, unused_accounts
from courses.services import delete_course, enrol, remove_trainee, update_course
from tests.common.table_files import as_workbook
from tests.support.courses import make_course
from tests.support.factories import make_user


@pytest.mark.parametrize(
    ("data", "username"),
    [
        ("username,full name\nfellow1,Fellow Één\n".encode(), "fellow1"),
        ("Roster\n\nLogin;First Name;Surname\n fellow1 ;Fellow;Één\n".encode("utf-16"), "fellow1"),
        ("Name,E-mail\nFellow Één,f.o’hara@example.org".encode(), "f.o'hara@example.org"),
        ("username,email,name\nn/a,f@example.org,Fellow Één\n".encode(), "f@example.org"),
        ("Name\nFellow Één\n".encode(), "fellow.een"),
        ("Name,First name\nÉén,Fellow\n".encode(), "fellow.een"),
        (as_workbook([["firstname", "lastname"], ["Fellow", "Één"]]), "fellow.een"),
    ],
    ids=range(7),
)
def test_rosters_as_people_keep_them(data, username):
    [entry] = read_roster(data, "roster")
    assert (entry.username, entry.full_name) == (username, "Fellow Één")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ward,year\n3,1", "no column “username”"),
        ("username\n", "nobody below"),
        ("username,name\nx,One\nX,Two", "rows 2 and 3"),
        ("name\nWei Zhang\nAnn Doe\nWei Zhang", "rows 2 and 4"),
        ("username,name\nwei.zhang,Wei Zhang\n,Wei Zhang", "rows 2 and 3"),
        ("username,email\nwz,\nwz,a@example.org\nwz,\nwz,b@example.org", "rows 3 and 5"),
        ("username,year\na,1\n,2", "row 3: there is no username"),
        ("username,year\na,1\nb c,2", "row 3: “b c” cannot be added"),
        (f"username,name\na,{'x' * 200}", "row 2"),
        ("username\n" + "a\n" * (MAX_ROSTER_ROWS + 1), "more than 1,000"),
    ],
    ids=range(10),
)
def test_a_faulty_roster_names_its_fault_and_adds_nobody(instructor, text, message):
    with pytest.raises(Refusal, match=message):
        import_roster(make_course(instructor), instructor, text.encode(), "roster.csv")
    assert User.objects.count() == 1


def upload(client, course, *rows, header="username"):
    file = SimpleUploadedFile("roster.csv", "\n".join([header, *rows]).encode())
    return client.post(reverse("courses:enrolment", args=[course.pk]), {"file": file})


def test_a_new_account_gets_a_link_until_it_is_used(client, client_of, instructor):
    course, teacher = make_course(instructor), client_of(instructor)
    upload(teacher, course, "fellow1", "fellow2")
    links = dict(upload(teacher, course, "Fellow1", "fellow2").context["links"])
    assert [user.username for user in links] == ["fellow1", "fellow2"]
    assert list(course.trainees) == list(links)
    client.get(links[course.trainees[0]])
    assert client.get(reverse("courses:courses")).context["user"].username == "fellow1"
    assert "fellow1" in teacher.get(reverse("courses:sign_in_links", args=[course.pk])).text
    client.post(reverse("accounts:welcome"), {"later": ""})
    download = teacher.get(reverse("courses:sign_in_links", args=[course.pk])).text
    assert "fellow2" in download
    assert "fellow1" not in download


@pytest.mark.parametrize("role", ["trainee", "instructor", "admin"])
def test_naming_someone_elses_account_gives_nothing(client_of, instructor, role):
    add_user("existing", role)  # never used, so that it looks just like a roster's
    course = make_course(instructor)
    response = upload(client_of(instructor), course, "EXISTING", "ｅｘｉｓｔｉｎｇ")
    assert "were not enrolled" in response.text
    assert "/sign-in/" not in response.text
    assert not course.trainees


def test_known_people_are_enrolled_without_a_link(instructor, admin):
    own, stranger = add_user("own", "trainee"), add_user("stranger", "trainee")
    make_course(instructor, [own])
    course = make_course(instructor)
    assert import_roster(course, instructor, b"username\nown", "roster").known == [own]
    assert import_roster(course, admin, b"username\nstranger", "roster").known == [stranger]
    assert list(course.trainees) == [own, stranger]
    assert not unused_accounts(course)


@pytest.mark.parametrize(
    "change",
    [
        lambda user: User.objects.filter(pk=user.pk).update(role="admin"),
        lambda user: User.objects.filter(pk=user.pk).update(is_active=False),
        lambda user: enrol(make_course(make_user("instructor")), user),
        new_token,
    ],
    ids=["promoted", "suspended", "on another's course", "given a token"],
)
def test_links_stop_once_the_account_is_more_than_the_roster_made(instructor, change):
    course = make_course(instructor)
    [user] = import_roster(course, instructor, b"username\nfellow", "roster").created
    assert list(unused_accounts(course)) == [user]
    change(user)
    assert not unused_accounts(course)


def test_a_row_that_repeats_an_address_is_named_and_counted_once(client_of, instructor):
    course = make_course(instructor)
    rows = ["o'hara@example.org,Ann O'Hara", "O'HARA@example.org,Ann O'Hara"]
    page = upload(client_of(instructor), course, *rows, header="email,name")
    assert [user.username for user in course.trainees] == ["o'hara@example.org"]
    assert "Row 3: O&#x27;HARA@example.org" in page.text


@pytest.mark.parametrize("importer", ["instructor", "admin"])
def test_an_account_is_not_enrolled_under_another_full_name(client_of, instructor, admin, importer):
    john, eva = add_user("jsmith", "trainee", "John Smith"), add_user("éva", "trainee", "Éva Tóth")
    make_course(instructor, [john, eva])
    course, client = (
        make_course(instructor),
        client_of(admin if importer == "admin" else instructor),
    )
    page = upload(client, course, "jsmith,Jane Smith", "ÉVA,Dr TOTH Eva", header="username,name")
    assert list(course.trainees) == [eva]
    assert "Row 2: jsmith is John Smith, not Jane Smith" in page.text


def test_a_strangers_full_name_is_not_given_away(client_of, instructor):
    add_user("jsmith", "trainee", "John Smith")
    course = make_course(instructor)
    page = upload(client_of(instructor), course, "jsmith,Jane Smith", header="username,name")
    assert "John" not in page.text


@pytest.mark.parametrize(
    "leave",
    [lambda course, user: delete_course(course), remove_trainee],
    ids=["deleted", "removed"],
)
def test_any_roster_takes_over_an_unused_account_that_is_on_no_course(instructor, leave):
    old, new = make_course(instructor), make_course(make_user("instructor"))
    [user] = import_roster(old, instructor, b"username,name\njs,John Smith", "roster").created
    old_link, roster = sign_in_path(user), b"username,name\njs,Jane Smith"
    assert import_roster(new, new.owner, roster, "roster").taken
    leave(old, user)
    assert import_roster(new, new.owner, roster, "roster").renewed == [user]
    [user] = unused_accounts(new)
    assert (user.first_name, list(new.trainees)) == ("Jane Smith", [user])
    assert Client().get(old_link).status_code == 400
    assert Client().get(sign_in_path(user)).status_code == 302


def test_a_used_account_is_not_taken_over(client_of, instructor):
    old, new = make_course(instructor), make_course(instructor)
    [user] = import_roster(old, instructor, b"username\nfellow", "roster").created
    client_of(user)
    delete_course(old)
    assert import_roster(new, instructor, b"username\nfellow", "roster").taken


def test_links_that_were_sent_outlast_the_first_of_two_courses(instructor):
    old, new = make_course(instructor), make_course(instructor)
    [user] = import_roster(old, instructor, b"username\nfellow", "roster").created
    link = sign_in_path(user)
    import_roster(new, instructor, b"username\nfellow", "roster")
    delete_course(old)
    assert list(unused_accounts(new)) == [user]
    assert Client().get(link).status_code == 302


def test_a_new_instructor_gets_the_links_of_unused_accounts(instructor):
    course, successor = make_course(instructor), make_user("instructor")
    [user] = import_roster(course, instructor, b"username\nfellow", "roster").created
    update_course(course, name=course.name, owner=successor)
    course.refresh_from_db()
    assert list(unused_accounts(course)) == [user]


@pytest.mark.django_db(transaction=True)
def test_the_upgrade_keeps_the_links_of_release_1s_rosters(instructor):
    made, known = add_user("made", "trainee"), add_user("known", "trainee")
    course = make_course(instructor, [made, known])
    call_command("migrate", "courses", "0001", verbosity=0)
    try:
        with connection.cursor() as cursor:
            cursor.execute(
                "INSERT INTO quiz_course_created_accounts (course_id, user_id) VALUES (%s, %s)",
                [course.pk, made.pk],
            )
    finally:
        call_command("migrate", verbosity=0)
    assert list(unused_accounts(course)) == [made]
