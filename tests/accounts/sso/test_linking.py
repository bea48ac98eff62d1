from dataclasses import replace

import pytest
from axes.models import AccessAttempt

from accounts.audit.models import AuditEvent
from accounts.models import User
from accounts.people import add_user
from accounts.sign_in import sign_in_path
from accounts.sso import identities
from accounts.sso.models import Identity
from accounts.sso.provider import Profile
from common.errors import Conflict
from tests.accounts.signing import PASSWORD, choose_password, with_password
from tests.accounts.sso.visiting import CONFIRM, Visitor, text


def unlink(visitor, password=PASSWORD):
    return text(visitor.post("/account/sso/unlink/", {"password": password}, follow=True))


def remove(client, identity):
    return text(client.post(f"/people/{identity.user_id}/sso/{identity.pk}/unlink/", follow=True))


def signed_on(provider):
    visitor = Visitor(provider)
    visitor.sign_on()
    return visitor


def test_linking_keeps_the_account_its_role_and_its_password(provider, visitor, instructor):
    visitor.use_password(with_password(instructor))
    assert "prompt=login" in visitor.leave(link="")
    page = visitor.sign_on(link="")
    assert not Identity.objects.exists()
    assert "eva@example.org" in text(visitor.choose(page, "link"))
    user = signed_on(provider).user
    assert (user, user.role, user.check_password(PASSWORD)) == (instructor, "instructor", True)
    assert AuditEvent.objects.get(detail="single sign-on linked").actor == instructor


def test_cancelling_links_nothing(visitor, member):
    visitor.use_password(member)
    page = visitor.sign_on(link="")
    visitor.choose(page, "cancel")
    visitor.choose(page, "link")
    assert not Identity.objects.exists()


def test_someone_with_a_password_who_presses_the_button_first(provider, visitor, member):
    visitor.sign_on(next="/courses/")
    assert "that you already have" in text(visitor.get("/sign-in/", {"next": CONFIRM}))
    page = visitor.use_password(member, next=CONFIRM)
    assert visitor.choose(page, "link").redirect_chain == [("/courses/", 302)]
    assert signed_on(provider).user == User.objects.get() == member


def test_a_rosters_account_is_linked_without_ever_having_a_password(provider, visitor):
    user = add_user("kovacs", "trainee", from_roster=True)
    link = sign_in_path(user)
    assert "link this account" in text(visitor.get(link, follow=True))
    visitor.link()
    assert Visitor(provider).get(link).status_code == 400
    assert signed_on(provider).user == visitor.user == user


def test_an_identity_opens_one_account_and_an_account_has_one(provider, visitor, member):
    Visitor(provider).join()
    visitor.use_password(member)
    assert "already linked to the account “eva”" in text(visitor.sign_on(link=""))
    assert visitor.user == member
    visitor.link("s-2")
    assert "Your account is already linked" in text(visitor.sign_on("s-3", link=""))
    assert member.identities.get().subject == "s-2"


def test_two_requests_that_link_at_once(provider, member, instructor):
    profile = Profile(provider.issuer, "s-1")
    identities.link(member, profile)
    identities.link(member, profile)
    with pytest.raises(Conflict):
        identities.link(instructor, profile)
    assert Identity.objects.get().user == member


def test_a_link_that_one_person_began_is_not_finished_by_the_next(visitor, member, instructor):
    visitor.use_password(member)
    at_provider = visitor.leave(link="")
    page = visitor.sign_on(link="")
    visitor.post("/sign-out/")
    assert visitor.leave(link="") == "/account/"
    visitor.choose(page, "create")
    visitor.use_password(with_password(instructor))
    visitor.choose(page, "link")
    assert "out of date" in text(visitor.come_back(at_provider))
    assert not Identity.objects.exists()


def test_unlinking_takes_a_password_and_ends_the_other_sign_ons(provider, visitor):
    visitor.join()
    assert "Choose a password first" in unlink(visitor)
    choose_password(visitor, PASSWORD)
    elsewhere, by_password = signed_on(provider), Visitor(provider)
    by_password.use_password(visitor.user)
    assert "nothing was unlinked" in unlink(visitor, "forgotten")
    assert AccessAttempt.objects.get().failures_since_start == 1
    assert elsewhere.user
    assert "Unlinked" in unlink(visitor)
    assert visitor.user and by_password.user and not elsewhere.user
    assert "not linked" in unlink(visitor)
    assert not signed_on(provider).user


def test_an_admin_sees_and_removes_a_link(visitor, admin, client_of):
    visitor.join()
    identity, client = Identity.objects.get(), client_of(admin)
    page = text(client.get(f"/people/{identity.user_id}/"))
    assert "eva@example.org" in page and "s-1" in page.split()
    assert "send them a sign-in link" in remove(client, identity)
    assert not visitor.user
    assert "already been removed" in remove(client, identity)
    event = AuditEvent.objects.get(detail="single sign-on unlinked")
    assert (event.actor, event.person) == (admin, identity.user)


def test_an_admin_cannot_lock_themselves_out(visitor):
    visitor.join()
    User.objects.update(role="admin")
    remove(visitor, Identity.objects.get())
    assert Identity.objects.exists()


def test_a_link_to_a_former_provider_is_not_in_the_way(provider, visitor, member, settings):
    identities.link(member, Profile("https://former.example", "s-1"))
    visitor.use_password(member)
    visitor.link()
    assert member.identities.count() == 2
    settings.OIDC = replace(settings.OIDC, issuer="https://next.example")
    assert "Link my account" in text(visitor.get("/account/"))


def test_a_reset_takes_the_account_back_from_whoever_linked_it(provider, visitor, member):
    visitor.use_password(member)
    visitor.link()
    owner = Visitor(provider)
    member.refresh_from_db()
    assert "unlinks" in text(owner.get(sign_in_path(member), follow=True))
    choose_password(owner, "a new beginning", "/account/welcome/")
    assert "unlinked" in text(owner.get("/"))
    assert not signed_on(provider).user


def test_a_reset_keeps_a_link_made_since_the_sign_in_link_was_opened(provider, visitor, member):
    visitor.get(sign_in_path(member))
    assert "unlinks" not in text(visitor.link())
    choose_password(visitor, "a new beginning")
    assert signed_on(provider).user == member
