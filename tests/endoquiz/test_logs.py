"""What reaches standard error."""

import io
import logging
import os
import re

import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.test import Client

from accounts.audit.models import AuditEvent
from accounts.people import new_token
from accounts.sign_in import sign_in_path
from jobs.isolation import isolated
from tests.accounts.signing import sign_in
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db


@pytest.fixture
def stderr(caplog):
    """What the configured handler writes."""
    caplog.set_level(logging.INFO, "endoquiz.requests")
    [handler] = [each for each in logging.root.handlers if each.name == "stderr"]
    former = handler.setStream(stream := io.StringIO())
    yield stream
    handler.setStream(former)


def messages(stderr):
    return [line.partition(": ")[2] for line in stderr.getvalue().splitlines()]


def test_a_request_is_one_line_with_its_route(stderr, trainee):
    Client().get(sign_in_path(trainee))
    Client().get("/people/?q=Meier")
    Client().get("/Meier%0Aforged")
    Client().generic("MEIER", "/healthz")
    sign_in("Meier", "wrong")
    assert [re.sub(r" \d+ ms$", "", line) for line in messages(stderr) if line.endswith("ms")] == [
        f"GET /sign-in/{trainee.pk}/<token>/ 302",
        "GET /people/ 302",
        "GET (no route) 404",
        "OTHER /healthz 200",
        "POST /sign-in/ 200",
    ]
    assert len(messages(stderr)) == 5


def test_no_route_puts_a_secret_in_the_log(stderr):
    world = make_world()
    secrets = [
        world.reading.token,
        world.invitation.token,
        world.trainee.auth_token_set.get().token_key,
    ]
    paths = [path for path in map(world.url, routes()) if any(each in path for each in secrets)]
    assert len(paths) >= 8
    for path in paths:
        client = Client(enforce_csrf_checks=True)
        client.get(path)
        client.get(path[:-1])
        client.get(path, HTTP_HOST="elsewhere.example")
        client.post(path)
        client.post(path, secure=True, HTTP_REFERER=f"https://elsewhere.example{path}")
    log = stderr.getvalue()
    assert "POST /join/<token>/: Referer checking failed\n" in log
    assert "not ENDOQUIZ_URL's" in log
    assert not [each for each in (*secrets, "elsewhere", "[hidden]") if each in log]


def test_a_fault_keeps_its_traceback_and_loses_its_secrets(stderr, trainee, monkeypatch):
    token, link = new_token(trainee), sign_in_path(trainee)

    def fail(request, *_):
        raise NameError(f"FileNotFoundErrorHandler {request.get_full_path()} {token}\nforged")

    monkeypatch.setattr("accounts.views.open_link", fail)
    Client(raise_request_exception=False).get(f"{link}?name=Meier")
    log, route = stderr.getvalue(), f"/sign-in/{trainee.pk}"
    assert f"ERROR django.request: GET {route}/<token>/ 500\n" in log
    assert ", in fail\n" in log
    assert f"FileNotFoundErrorHandler {route}/[hidden]/?[hidden] [hidden]\\nforged\n" in log
    assert not [each for each in (token, link.split("/")[-2], "Meier") if each in log]
    assert len([line for line in log.splitlines() if not line.startswith("  ")]) == 2


def test_no_exception_quotes_a_name(stderr):
    name, logger = "Meier", logging.getLogger("other")
    try:
        try:
            isolated(os.path.getsize, f"/no/{name}.mp4")
        except OSError as error:
            logger.warning("Failed: %s", error)
            int(name)
    except ValueError:
        logger.exception("Failed again")
    logger.error("Database error: %s", OperationalError("database is locked"))
    log = stderr.getvalue()
    assert name not in log
    assert "Failed: FileNotFoundError: No such file or directory\n" in log
    assert ", in getsize\n" in log and "\n  ValueError\n" in log
    assert log.endswith("database is locked\n")


def test_other_libraries_messages_are_cleaned(stderr):
    logging.getLogger("waitress").error("Exception while serving /read/short/Meier")
    logging.getLogger("other").warning("Bad header: %s", "a\r\nforged\x1b[2J\u2028")
    logging.getLogger("other").warning("'e.meier@example.org' at /openid-configuration")
    assert messages(stderr) == [
        "Exception while serving",
        r"Bad header: a\r\nforged\x1b[2J\u2028",
        "[hidden]' at /openid-configuration",
    ]


def test_the_demos_links_are_recorded_and_stay_on_the_screen(stderr, monkeypatch, settings):
    def serve(*arguments):
        # As `get_wsgi_application` does.
        logging.getLogger("endoquiz.requests").setLevel(logged["level"])
        arguments[-1]("http://localhost")
        Client().get("/healthz")

    monkeypatch.setitem(logged := settings.LOGGING["loggers"]["endoquiz.requests"], "level", "INFO")
    monkeypatch.setattr("os.environ", environment := {})
    monkeypatch.setattr("endoquiz.management.commands.start.serve", serve)
    monkeypatch.setattr("endoquiz.management.commands.demo.start_demo", lambda: "Demo")
    call_command("demo", stdout=(printed := io.StringIO()))
    assert not stderr.getvalue()
    assert environment["ENDOQUIZ_LOG_REQUESTS"] == "0"  # for the other web processes
    given = AuditEvent.objects.filter(kind="link_given")
    assert given.count() == printed.getvalue().count("/sign-in/") > 0
