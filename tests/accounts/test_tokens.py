import pytest
from playwright.sync_api import expect

from accounts.models import User
from accounts.people import new_token
from accounts.sign_in import sign_in_path
from tests.accounts.signing import PASSWORD, choose_password, sign_in, token_works, with_password
from tests.support.browser import assert_accessible


def test_a_token_works_until_its_owner_revokes_it(trainee, instructor, client_of):
    token = new_token(trainee)
    revoke = f"/account/tokens/{trainee.auth_token_set.get().token_key}/revoke/"
    client_of(instructor).post(revoke)
    assert token_works(token)
    client_of(trainee).post(revoke)
    assert not token_works(token)


def test_an_admin_revokes_one_of_someones_tokens(trainee, admin, client_of):
    first, second, client = new_token(trainee), new_token(trainee), client_of(admin)
    revoke = f"/people/{trainee.pk}/tokens/{first[:15]}/revoke/"
    assert revoke in client.get(f"/people/{trainee.pk}/").text
    client.post(revoke)
    assert token_works(second) and not token_works(first)


@pytest.mark.parametrize("before", ["had a password", "had signed in", "was never used"])
def test_a_password_set_by_link_revokes_the_tokens_of_an_account_in_use(
    trainee, client, client_of, before
):
    if before == "had a password":
        with_password(trainee)
    elif before == "had signed in":
        client_of(trainee)
    token, is_reset = new_token(trainee), before != "was never used"
    page = client.get(sign_in_path(trainee), follow=True)
    assert ("revokes your API token" in page.text) == is_reset
    choose_password(client, "goblet cells again")
    assert token_works(token) != is_reset


def test_a_change_with_the_old_password_keeps_tokens_and_says_so(member, client_of):
    token, client = new_token(member), client_of(member)
    choose_password(client, "goblet cells again", old_password=PASSWORD)
    assert token_works(token)
    assert "tokens still work" in client.get("/account/").text


def test_only_the_button_makes_a_token_and_a_password_is_saved_after_it(trainee, open_page):
    page = open_page()
    page.goto(sign_in_path(trainee))
    assert_accessible(page)
    page.get_by_role("button", name="Not now").click()
    page.get_by_role("link", name=trainee.username).click()
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_label("Copy this token")).to_be_focused()  # on a phone it is far down
    page.reload()
    expect(page.get_by_text("already made")).to_be_visible()
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_label("Copy this token")).to_be_visible()
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Save password").click()
    expect(page.get_by_text("Your password is saved")).to_be_visible()
    assert User.objects.get().auth_token_set.count() == 2
    assert sign_in(trainee.username, PASSWORD) == 302
