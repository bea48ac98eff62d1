import os
import subprocess
import sys

import pytest

from accounts.sso.config import VARIABLES, read_config
from common.errors import Refusal


def given(*values):
    return read_config(dict(zip(VARIABLES, values, strict=True)))


def test_it_is_off_without_its_variables(client, db):
    assert read_config({}) is None
    assert given("", " ", "") is None
    assert b"organisation" not in client.get("/sign-in/").content
    assert b"not set up here" in client.get("/sign-in/sso/").content


def test_half_a_configuration_stops_a_command_with_one_line(tmp_path):
    environment = {"ENDOQUIZ_DATA": str(tmp_path), "ENDOQUIZ_OIDC_ISSUER": "https://a.example"}
    command = [sys.executable, "-m", "endoquiz", "migrate"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "needs ENDOQUIZ_OIDC_CLIENT_ID and ENDOQUIZ_OIDC_CLIENT_SECRET" in line


@pytest.mark.parametrize("end", ["", "/", "/.well-known/openid-configuration"])
def test_the_issuer_may_be_pasted_in_its_usual_forms(end):
    config = given(f"https://a.example/staff{end}", "id", "$ecret")
    assert (config.issuer, config.client_secret) == ("https://a.example/staff", "$ecret")
    assert "ecret" not in repr(config)


@pytest.mark.parametrize(
    "issuer", ["a.example", "http://a.example", "https://", "https://[", "https://a.example?p=1"]
)
def test_an_issuer_must_be_an_https_address(issuer):
    with pytest.raises(Refusal, match="ENDOQUIZ_OIDC_ISSUER must be"):
        given(issuer, "id", "secret")
