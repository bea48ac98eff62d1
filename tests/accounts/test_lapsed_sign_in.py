import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from jobs.registry import CLEANUPS, load_handlers
from tests.support.factories import make_user
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db

PASSWORD = "correct horse battery"


def sign_in_after(client, refusal):
    """Follow a refusal to the sign-in page and through it, as a browser does."""
    user = make_user("admin")
    user.set_password(PASSWORD)
    user.save()
    asking = client.get(refusal.url)
    data = {"username": user.username, "password": PASSWORD, "next": asking.context["next"]}
    referrer = {"Referer": f"http://testserver{refusal.url}"}
    return asking, client.post(refusal.url, data, follow=True, headers=referrer)


def test_a_form_leads_back_to_its_page_and_is_said_to_be_unsaved(client):
    refusal = client.post("/account/tokens/", headers={"Referer": "http://testserver/jobs/?page=1"})
    asking, back = sign_in_after(client, refusal)
    assert back.redirect_chain == [("/jobs/?page=1", 302)]
    assert "was not saved" in asking.text
    assert back.text.count("was not saved") == 1
    reloaded = client.get("/jobs/", headers={"Referer": f"http://testserver{refusal.url}"})
    assert "was not saved" not in reloaded.text


@pytest.mark.parametrize(
    "referrer", ["", "http://testserver/quizzes/1/end/", "http://a.example/b/"]
)
def test_without_a_page_to_go_back_to_the_nearest_will_do(client, referrer):
    refusal = client.post("/account/tokens/abc/revoke/", headers={"Referer": referrer})
    expected = "/quizzes/1/" if "quizzes" in referrer else "/account/"
    assert sign_in_after(client, refusal)[1].request["PATH_INFO"] == expected


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_signing_in_ends_on_no_405(client_of):
    world, client = make_world(), client_of(make_user("admin"))
    pages = [route for route in routes() if not route.startswith(("api/", "sign-in/"))]
    post_only = [url for url in map(world.url, pages) if client.get(url).status_code == 405]
    assert post_only
    for url in post_only:
        back = client.get(url, follow=True, headers={"Referer": "http://testserver/sign-in/?next="})
        assert back.status_code != 405, url


def test_signing_out_twice_loses_nothing(client):
    asking, back = sign_in_after(client, client.post("/sign-out/"))
    assert back.redirect_chain == [("/", 302)]
    assert "not saved" not in asking.text + back.text


def test_a_lapsed_csrf_cookie_matters_only_to_someone_signed_in(trainee):
    client = Client(enforce_csrf_checks=True)
    assert client.post("/account/tokens/").url.startswith("/sign-in/")
    assert client.post("/sign-in/").status_code == 403
    client.force_login(trainee, "django.contrib.auth.backends.ModelBackend")
    assert client.post("/account/tokens/").status_code == 403


def test_a_worker_deletes_expired_sessions(trainee, admin, client_of):
    client_of(trainee)
    Session.objects.update(expire_date=timezone.now())
    current = client_of(admin)
    load_handlers()
    for clean_up in CLEANUPS:
        clean_up()
    assert Session.objects.get().pk == current.cookies["sessionid"].value
