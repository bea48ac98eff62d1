import os
import subprocess
import sys

import pytest

from accounts.mail.config import read_mail_config
from accounts.mail.syntax import wire_form
from common.errors import Refusal


def read(url, **more):
    return read_mail_config({"EMAIL_URL": url, "ENDOQUIZ_URL": "https://quiz.example.org", **more})


def test_mail_is_off_without_the_url():
    assert read_mail_config({}) is None
    assert read(" ", ENDOQUIZ_MAIL_FROM="nonsense") is None


@pytest.mark.parametrize(
    ("url", "port", "encryption"),
    [
        ("smtp://relay.example.org", 25, "none"),
        ("smtp+tls://relay.example.org/", 587, "STARTTLS"),
        ("smtps://relay.example.org:2525", 2525, "STARTTLS"),
        ("smtp+ssl://relay.example.org", 465, "TLS"),
    ],
)
def test_schemes(url, port, encryption):
    config = read(url)
    assert (config.host, config.port, config.encryption) == ("relay.example.org", port, encryption)


@pytest.mark.parametrize(("typed", "meant"), [("$a+b%2F%23", "$a+b/#"), ("0123", "0123")])
def test_a_password_is_taken_as_it_is_and_never_shown(typed, meant):
    config = read(f"smtp+tls://quiz%40example.org:{typed}@relay.example.org")
    assert (config.user, config.password) == ("quiz@example.org", meant)
    assert meant not in repr(config)


@pytest.mark.parametrize(
    "url",
    [
        "relay.example.org:25",
        "smtp://",
        "smtp://[relay",
        "smtp://relay..example.org",
        "smtp://relay.example.org:port",
        "smtp://relay.example.org:0",
        "smtp://relay.example.org:99999",
        "smtp://relay.example.org?EMAIL_USE_TLS=False",
        "smtp://me:hunter2@relay.example.org",
        "smtps://me:hunter2@relay.example.org:465",
        "smtp+tls://me:hunter2/x@relay.example.org",
        "smtp+tls://me:hunter2#x@relay.example.org",
        "smtp+tls://me:hunter2é@relay.example.org",
        "smtp+tls://hunter2@relay.example.org",
        "consolemail://",
        "dummymail://relay.example.org",
    ],
)
def test_a_malformed_url_is_refused_without_quoting_it(url):
    with pytest.raises(Refusal, match="EMAIL_URL") as refusal:
        read(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("site", ["", "quiz.example.org", "https://["])
def test_links_need_the_public_address(site):
    with pytest.raises(Refusal, match="needs ENDOQUIZ_URL"):
        read("smtp://localhost", ENDOQUIZ_URL=site)


def test_the_sender():
    assert read("smtp://localhost").sender == "endoquiz@quiz.example.org"
    assert read("smtp://a%40example.org:b@localhost").sender == "a@example.org"
    named = read("smtp://localhost", ENDOQUIZ_MAIL_FROM="École <ecole@example.org>")
    assert (named.sender_name, named.sender) == ("École", "ecole@example.org")
    for bad in ("school", "a@example.org, b@example.org", "A\nBcc: x <a@example.org>"):
        with pytest.raises(Refusal, match="ENDOQUIZ_MAIL_FROM"):
            read("smtp://localhost", ENDOQUIZ_MAIL_FROM=bad)


def test_which_addresses_can_be_written_to():
    assert wire_form("o'neil+x@hôpital.example") == "o'neil+x@xn--hpital-ixa.example"
    bad = ["", "a", "éva@example.org", "ſ@example.org", "a@example.org\nBcc: b@example.org"]
    bad += ['"a b"@example.org', "=?utf-8?q?=0A?=@example.org", "a" * 250 + "@example.org"]
    assert not [address for address in bad if wire_form(address)]


def test_a_command_explains_a_malformed_url_in_one_line(tmp_path):
    environment = os.environ | {"ENDOQUIZ_DATA": str(tmp_path), "EMAIL_URL": "smtp://a:hunter2/@b"}
    command = [sys.executable, "-m", "endoquiz", "check_files"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode and line.startswith("EMAIL_URL must") and "hunter2" not in line
