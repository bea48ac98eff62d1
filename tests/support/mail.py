"""A real SMTP server on loopback, which can be told to misbehave."""

import asyncio
import re
from contextlib import ExitStack
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.db.models import F
from django.utils import timezone

from accounts.mail.addresses import confirm_address, set_address
from accounts.mail.config import read_mail_config
from accounts.mail.models import Mail
from jobs.models import Job
from tests.support.factories import run_jobs
from tests.support.services import free_port

SITE = "https://quiz.example.org"
HANG, DROP = "hang", "drop"


class Inbox:
    """`on_sender`, `on_recipient` and `on_text` may return a reply, `HANG` or `DROP`."""

    def __init__(self):
        self.messages, self.connections = [], 0
        self.behave()

    def behave(self):
        self.on_sender = self.on_recipient = self.on_text = lambda what: None

    @property
    def recipients(self):
        return [message.recipient for message in self.messages]

    def path(self, number=-1):
        """Return where the one link in a message leads."""
        [link] = re.findall(r"https?://\S+", self.messages[number].get_content())
        assert link.startswith(f"{SITE}/")
        return link.removeprefix(SITE)

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        self.connections += 1
        session.host_name, session.count = hostname, 0
        return responses

    async def handle_MAIL(self, server, session, envelope, address, options):
        if refusal := await _acted(server, self.on_sender(session.count)):
            return refusal
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if refusal := await _acted(server, self.on_recipient(address)):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        if refusal := await _acted(server, self.on_text(message)):
            return refusal
        [message.recipient], message.sender = envelope.rcpt_tos, envelope.mail_from
        message.raw = envelope.content
        session.count += 1
        self.messages.append(message)
        return "250 OK"


async def _acted(server, reply):
    if reply == HANG:
        await asyncio.sleep(60)  # cancelled when the client gives up
    if reply == DROP:
        server.transport.close()
    return reply


def use_server(settings, url, **more):
    settings.PUBLIC_URL = SITE
    settings.MAIL = read_mail_config({"EMAIL_URL": url, "ENDOQUIZ_URL": SITE, **more})


@pytest.fixture
def start_smtp(settings):
    """Start a server with aiosmtpd's options, point the settings at it, and return its inbox."""
    with ExitStack() as stack:

        def start(prefix="smtp://", **options):
            inbox = Inbox()
            inbox.url = f"{prefix}127.0.0.1:{(port := free_port())}"
            server = Controller(inbox, "127.0.0.1", port, server_hostname="localhost", **options)
            server.start()
            stack.callback(server.stop)
            use_server(settings, inbox.url)
            return inbox

        yield start


@pytest.fixture
def inbox(db, start_smtp):
    return start_smtp()


def with_address(user, address, confirmed=True):
    set_address(user, address)
    if confirmed:
        confirm_address(user)
    return user


def deliver():
    """Run the jobs that are due within moments."""
    queued, moment = Job.objects.filter(state="queued"), timedelta(seconds=2)
    while queued.filter(due_at__lt=timezone.now() + moment).update(due_at=timezone.now()):
        run_jobs()


def let_pass(**duration):
    """Move every mail and job that far into the past."""
    span = timedelta(**duration)
    Mail.objects.update(**{name: F(name) - span for name in ("asked_at", "due_at", "ended_at")})
    Job.objects.update(due_at=F("due_at") - span)


def states():
    return dict(Mail.objects.values_list("address", "state"))
