import pytest

from accounts.audit.models import AuditEvent
from accounts.models import User
from accounts.people import add_user
from accounts.sso import cookies, identities
from accounts.sso.models import Identity
from accounts.sso.provider import Profile
from endoquiz.erasure.services import erase_person
from tests.accounts.sso.visiting import CONFIRM, Visitor, text


def test_someone_new_becomes_a_trainee_and_comes_back_to_the_same_account(provider, visitor):
    page = visitor.sign_on(next="/progress/?a=1&b=2")
    assert not User.objects.exists()
    assert visitor.choose(page, "create").redirect_chain == [("/progress/?a=1&b=2", 302)]
    eva = visitor.user
    assert (eva.username, eva.first_name, eva.role) == ("eva", "Éva Kovács", "trainee")
    assert not eva.has_usable_password()

    provider.add_person("s-1", preferred_username="married", email="new@example.org")
    later = Visitor(provider)
    assert later.sign_on(next="/courses/").redirect_chain == [("/courses/", 302)]
    assert later.user == eva
    events = AuditEvent.objects.filter(actor=eva).order_by("pk").values_list("kind", flat=True)
    assert list(events) == ["account_added", "sign_in", "sign_in"]


def test_a_name_or_an_address_opens_no_account(provider, visitor):
    admin = add_user("EVA", "admin")
    User.objects.update(email="eva@example.org")
    visitor.join()
    provider.add_person("S-1", preferred_username="eva", email="eva@example.org")
    namesake = Visitor(provider)
    namesake.join("S-1")
    assert [visitor.user.username, namesake.user.username] == ["eva2", "eva3"]
    assert not admin.identities.exists()


def test_the_same_subject_at_another_provider_is_someone_else(provider, visitor):
    identities.add_trainee(Profile("https://former.example", "s-1"))
    assert visitor.sign_on().redirect_chain == [(CONFIRM, 302)]


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"preferred_username": "e.kovacs@example.org"}, "e.kovacs"),
        ({"preferred_username": "HOSPITAL\\ekovacs"}, "ekovacs"),
        ({"preferred_username": "0c1f6d2e-8a54-4b6f-9d1e", "email": "ek@example.org"}, "ek"),
        ({"name": "Dr. Seán O’Neill"}, "dr.seán.o'neill"),
        ({"preferred_username": "'=<b>", "name": "李 明"}, "b"),
        ({"preferred_username": "???", "name": "李 明"}, "李.明"),
        ({"preferred_username": "x" * 150}, "x" * 40),
        ({}, "trainee"),
    ],
)
def test_a_newcomers_name(db, claims, name):
    user = identities.add_trainee(Profile("https://a.example", "1", **claims)).user
    assert user.username == name
    user.full_clean()


def test_odd_claims_do_no_harm(provider, visitor):
    provider.behave(claims={"preferred_username": 7, "email": [], "name": "<b>\0" + "n" * 999})
    assert b"<b>" not in visitor.sign_on().content
    visitor.join()
    visitor.user.full_clean()


def test_a_name_that_is_taken_at_the_last_moment(db, monkeypatch):
    add_user("eva", "trainee")
    names = iter(["eva", "eva2"])
    monkeypatch.setattr(identities, "free_name", lambda profile: next(names))
    assert identities.add_trainee(Profile("https://a.example", "1")).user.username == "eva2"


def test_a_second_press_makes_no_second_account(provider, visitor):
    page = visitor.sign_on()
    twin = Visitor(provider)
    twin.cookies.update({name: cookie.copy() for name, cookie in visitor.cookies.items()})
    visitor.choose(page, "create")
    twin.choose(page, "create")
    assert twin.user == visitor.user == User.objects.get()


@pytest.mark.parametrize(
    "target",
    ["https://other.example/", "//other.example", "/\\other.example", "/sign-in/", "/" + "x" * 999],
    ids=lambda target: target[:22],
)
def test_next_stays_on_this_site(visitor, target):
    assert visitor.join(next=target).redirect_chain == [("/", 302)]


def test_a_suspended_person_is_told_so(provider, visitor):
    Visitor(provider).join()
    User.objects.update(is_active=False)
    assert "is suspended" in text(visitor.sign_on())
    assert "_auth_user_id" not in visitor.session
    assert AuditEvent.objects.get(kind="sign_in_failed").person.username == "eva"


def test_an_erased_person_leaves_no_link_and_is_new_again(provider, visitor, admin):
    visitor.join()
    erase_person(visitor.user, admin)
    assert not Identity.objects.exists()
    assert "Are you new" in text(visitor.sign_on())


def test_two_tabs_each_reach_their_own_page(provider, visitor):
    Visitor(provider).join()
    first, second = visitor.leave(next="/progress/"), visitor.leave(next="/courses/")
    assert visitor.come_back(first).redirect_chain == [("/progress/", 302)]
    assert visitor.come_back(second).redirect_chain == [("/courses/", 302)]
    assert visitor.leave(next="/courses/") == "/courses/"


def test_abandoned_attempts_do_not_pile_up(visitor):
    for _ in range(12):
        visitor.leave()
        for name in [name for name, cookie in visitor.cookies.items() if not cookie.value]:
            del visitor.cookies[name]  # as a browser does
    assert sum("attempt" in name for name in visitor.cookies) == cookies.MOST_ATTEMPTS


def test_back_signs_nobody_in_again(provider, visitor):
    reply = provider.answer(visitor.leave(), sub="s-1")
    visitor.get(reply)
    page = visitor.get(reply, follow=True)
    assert "Are you new" in text(page)
    visitor.choose(page, "create")
    assert "You are signed in as eva" in text(visitor.get(reply, follow=True))
    visitor.post("/sign-out/")
    assert "try again" in text(visitor.get(reply, follow=True))
    assert "try again" in text(visitor.choose(page, "create"))
    assert not visitor.user


@pytest.mark.parametrize("limit", ["ATTEMPT_SECONDS", "ARRIVAL_SECONDS"])
def test_a_sign_on_expires(visitor, monkeypatch, limit):
    monkeypatch.setattr(cookies, limit, -1)
    assert "took too long" in text(visitor.sign_on())


def test_an_older_tab_makes_no_account_for_another_person(visitor):
    older = visitor.sign_on("s-1")
    visitor.sign_on("s-2")
    assert "nothing was done" in text(visitor.choose(older, "create"))
    assert not User.objects.exists()


def test_the_next_person_at_a_computer_is_asked_who_they_are(visitor):
    assert "prompt=" not in visitor.leave()
    visitor.join()
    assert "sign out there too" in text(visitor.post("/sign-out/", follow=True))
    assert "prompt=login" in visitor.leave()


def test_a_form_sent_while_signed_out_is_reported_afterwards(provider, visitor):
    Visitor(provider).join()
    sign_in = visitor.post("/account/tokens/x/revoke/", follow=True)
    page = visitor.sign_on(next=sign_in.context["next"])
    assert page.status_code == 200
    assert "while you were signed out was not saved" in text(page)
    assert visitor.get("/account/tokens/x/revoke/").status_code == 405
