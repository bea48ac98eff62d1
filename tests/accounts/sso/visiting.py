"""What a person does to sign on."""

import re
from html import unescape

from django.contrib.auth import get_user
from django.test import Client

from accounts.sso.config import OidcConfig
from tests.accounts.signing import PASSWORD

CONFIRM = "/sign-in/sso/confirm/"


def configure(settings, provider, site, **more):
    client = provider.register(f"{site}/sign-in/sso/callback/", **more)
    settings.OIDC = OidcConfig(provider.issuer, *client)


def text(page):
    return unescape(page.content.decode())


class Visitor(Client):
    """One browser. Each step returns the page that it ends on."""

    def __init__(self, provider):
        super().__init__()
        self.provider = provider

    @property
    def user(self):
        user = get_user(self)
        return user if user.is_authenticated else None

    def leave(self, **query):
        """Press the button, and return the provider's address."""
        return self.get("/sign-in/sso/", query).url

    def come_back(self, url, subject="s-1"):
        return self.get(self.provider.answer(url, sub=subject), follow=True)

    def sign_on(self, subject="s-1", **query):
        return self.come_back(self.leave(**query), subject)

    def choose(self, page, button):
        key = re.search(r'name="key" value="(\w+)"', text(page))[1]
        return self.post(CONFIRM, {"key": key, button: ""}, follow=True)

    def join(self, subject="s-1", **query):
        return self.choose(self.sign_on(subject, **query), "create")

    def link(self, subject="s-1"):
        return self.choose(self.sign_on(subject, link=""), "link")

    def use_password(self, user, **more):
        data = {"username": user.username, "password": PASSWORD, **more}
        return self.post("/sign-in/", data, follow=True)
