from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from courses.enrolment.invitations import invite
from courses.models import Course
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_collection, make_user

PASSWORD = "crypts and vessels"
NEWCOMER = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def course(instructor):
    return make_course(instructor)


def test_a_newcomer_makes_a_trainees_account_and_gets_the_restricted_collection(client, course):
    collection = make_collection(restricted=True)
    collection.groups.add(course.group)
    response = client.post(invite(course, 1).get_absolute_url(), NEWCOMER | {"role": "admin"})
    [user] = course.trainees
    assert (response.status_code, user.role) == (302, "trainee")
    assert user.check_password(PASSWORD)
    assert list(Collection.objects.open_to(user)) == [collection]
    assert course.name in client.get(reverse("courses:courses")).text


@pytest.mark.parametrize(
    "change", [{"username": "E\u0301VA "}, {"password1": "password", "password2": "password"}]
)
def test_a_taken_name_or_a_weak_password_is_refused(client, course, change):
    make_user("trainee", "éva")
    response = client.post(invite(course, 1).get_absolute_url(), NEWCOMER | change)
    assert response.context["form"].errors
    assert not course.trainees


def test_a_mail_scanner_that_opens_an_invitation_changes_nothing(client, course):
    link = invite(course, 1).get_absolute_url()
    assert (Client().head(link).status_code, Client().get(link).status_code) == (200, 200)
    assert not course.trainees
    client.post(link, NEWCOMER)
    assert course.trainees.get().username == "newcomer"


def test_someone_signed_in_joins_only_on_confirming(client_of, course, trainee):
    client, link = client_of(trainee), invite(course, 1).get_absolute_url()
    assert "Join as" in client.get(link).text
    assert not course.trainees
    client.post(link)
    client.post(link)
    assert list(course.trainees) == [trainee]


def test_expired_and_revoked_links_admit_nobody(client, client_of, course):
    expired, revoked = invite(course, 1), invite(course, 1)
    expired.expires_at = timezone.now() - timedelta(seconds=1)
    expired.save()
    client_of(course.owner).post(reverse("courses:revoke_invitation", args=[course.pk, revoked.pk]))
    for invitation in (expired, revoked):
        response = client.post(invitation.get_absolute_url(), NEWCOMER)
        assert response.status_code == 400
        assert course.name not in response.text
    assert not User.objects.filter(username="newcomer")


def test_restricting_shuts_out_all_but_the_course(client_of, course, trainee):
    collection, outsider = make_collection(), make_user("trainee")
    trainee.groups.add(course.group)
    client, ids = client_of(course.owner), [course.pk, collection.pk]

    def admitted():
        return [user for user in (trainee, outsider) if Collection.objects.open_to(user)]

    client.post(reverse("courses:assign", args=ids))
    assert admitted() == [trainee, outsider]
    client.post(reverse("courses:restrict", args=ids), {"restricted": ""})
    assert admitted() == [trainee]
    client.post(reverse("courses:remove_trainee", args=[course.pk, trainee.pk]))
    assert admitted() == []
    client.post(reverse("courses:restrict", args=ids))
    assert admitted() == [trainee, outsider]


def test_another_instructors_collection_cannot_be_assigned_or_restricted(client_of, course):
    theirs = make_collection(owner=make_user("instructor"), restricted=True)
    for name in ("courses:assign", "courses:restrict"):
        url = reverse(name, args=[course.pk, theirs.pk])
        assert client_of(course.owner).post(url).status_code == 404


def test_only_an_admin_hands_a_course_over(client_of, course, admin):
    other, url = make_user("instructor"), reverse("courses:course_settings", args=[course.pk])
    client_of(course.owner).post(url, {"name": "Renamed", "owner": other.pk})
    assert Course.objects.values_list("name", "owner").get() == ("Renamed", course.owner.pk)
    client_of(admin).post(url, {"name": "Renamed", "owner": other.pk})
    assert Course.objects.get().owner == other


def test_a_course_is_deleted_unless_its_exam_has_been_sat(client_of, instructor, trainee):
    unsat, sat = (make_exam(make_course(instructor, [trainee])) for _ in range(2))
    sit(sat, trainee, stop_after=1)
    client = client_of(instructor)
    assert client.post(reverse("courses:delete_course", args=[sat.course_id])).status_code == 409
    client.post(reverse("courses:delete_course", args=[unsat.course_id]))
    assert list(Course.objects.all()) == [sat.course]
    assert list(trainee.groups.all()) == [sat.course.group]
    assert not unsat.collection.patients.filter(reserved=True)
