"""Firefox and WebKitGTK as Debian ships them, which Playwright cannot drive.

Debian has no geckodriver for Selenium, so the few WebDriver commands that are needed go straight
to Firefox's Marionette and to WebKitWebDriver.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

PATIENCE = 60  # seconds
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # the standard's key for an element
FIREFOX_PREFERENCES = {
    "marionette.port": 0,  # any free one
    "network.dns.disabled": True,  # so that it reaches nothing but the test's server
    "network.proxy.type": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}
# The first control in sight whose name matches, once it can be used.
FIND = """const name = new RegExp(arguments[0], "i");
return [...document.querySelectorAll("a, button, input")].find((each) =>
  each.checkVisibility({ visibilityProperty: true }) &&
  !each.matches(":disabled, [aria-disabled=true], [inert] *") &&
  name.test((each.ariaLabel ?? (each.labels?.[0] ?? each).innerText).trim()));"""


class WebDriverError(Exception):
    pass


def eventually(attempt, what):
    """Return the first true result of `attempt`. It may fail meanwhile, as when a page unloads."""
    deadline, error = time.monotonic() + PATIENCE, None
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except (WebDriverError, OSError) as raised:
            error = raised
        time.sleep(0.1)
    raise AssertionError(f"Gave up waiting for {what}") from error


class Browser:
    """What a user does, through a subclass's `send(Marionette's name, HTTP path, **body)`."""

    def goto(self, url):
        self.send("Navigate", "url", url=url)

    def run(self, script, *arguments):
        return self.send("ExecuteScript", "execute/sync", script=script, args=arguments)

    def wait_for(self, expression):
        return eventually(lambda: self.run(f"return {expression}"), expression)

    def wait_for_text(self, pattern):
        self.wait_for(f"/{pattern}/.test(document.body.innerText)")

    def find(self, name):
        return eventually(lambda: self.run(FIND, name), f"a control named {name}")[ELEMENT]

    def click(self, name):
        """Click the middle of a control with the mouse."""
        element = self.find(name)
        self.send("ElementClick", f"element/{element}/click", id=element)

    def type(self, name, text):
        element = self.find(name)
        self.send("ElementSendKeys", f"element/{element}/value", id=element, text=text)


class Firefox(Browser):
    def __init__(self, stream):
        self.stream = stream
        self._read()  # its greeting
        self.send("NewSession", "")

    def send(self, name, _path, **body):
        message = json.dumps([0, 1, f"WebDriver:{name}", body]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._read()
        if error:
            raise WebDriverError(error["message"])
        return result.get("value")

    def _read(self):
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))


class WebKit(Browser):
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/session"
        session = eventually(lambda: self.send("", "", capabilities={}), "WebKitGTK")
        self.url += f"/{session['sessionId']}/"
        self.send("", "window/rect", width=1366, height=860)

    def send(self, _name, path, **body):
        request = Request(self.url + path, json.dumps(body).encode())
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE) as reply:
                return json.load(reply)["value"]
        except HTTPError as error:
            raise WebDriverError(error.read().decode()) from None


@contextmanager
def firefox(folder):
    lines = (
        f'user_pref("{name}", {json.dumps(value)});' for name, value in FIREFOX_PREFERENCES.items()
    )
    (folder / "user.js").write_text("\n".join(lines))
    command = [_program("firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote"]
    with _running([*command, "--profile", folder], folder):
        port = int(eventually((folder / "MarionetteActivePort").read_text, "Firefox"))
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as link:
            yield Firefox(link.makefile("rwb"))


@contextmanager
def webkit(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    screen = [_program("xvfb-run"), "--auto-servernum", "--server-args=-screen 0 1400x1000x24"]
    with _running([*screen, _program("WebKitWebDriver"), f"--port={port}"], folder):
        yield WebKit(port)


def _program(*names):
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on the PATH")


@contextmanager
def _running(command, folder):
    """Run a command with `folder` as its home, and end it with all of its children."""
    environment = {"PATH": os.environ["PATH"], "HOME": folder, "TMPDIR": folder}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
