"""A throwaway installation, driven from outside as an administrator would."""

import http.client
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.cookies import SimpleCookie
from pathlib import Path
from typing import Any

import requests

from tests.support.services import Redis, free_port, listening, production, wait_until

ROOT = Path(__file__).parents[2]
SETUPS = ("sqlite", "postgresql")
SUCCESS, REDIRECT = range(200, 300), [302]


class Installation:
    def __init__(
        self, folder: Path, urls: dict[str, str], redis: Redis | None, checkout: Path = ROOT
    ) -> None:
        own = ("DATABASE_URL", "CELERY_BROKER_URL", "DJANGO_SETTINGS_MODULE")
        inherited = {name: value for name, value in os.environ.items() if name not in own}
        self.environment = inherited | urls | {"ENDOQUIZ_DATA": str(folder / "data")}
        self.folder, self.redis, self.port = folder, redis, free_port()
        self.checkout, self.log = checkout, folder / "log"
        self._processes: list[subprocess.Popen[bytes]] = []

    def run(self, *arguments: object) -> str:
        """Run a command to its end and return what it printed."""
        done = subprocess.run(
            self._command(arguments),
            env=self.environment,
            cwd=self.checkout,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
        return done.stdout

    def python(self, code: str) -> str:
        return self.run("shell", "--no-imports", "--verbosity=0", "--command", code)

    def call(self, function: str, *arguments: object) -> Any:
        """Call a function in the installation, by its dotted name. JSON brings the result."""
        module = function.rpartition(".")[0]
        result = f"json.dumps({function}(*{arguments!r}), default=str)"
        return json.loads(self.python(f"import json, {module}; print({result})"))

    def spawn(self, *arguments: object, module: str = "endoquiz") -> "subprocess.Popen[bytes]":
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                self._command(arguments, module),
                env=self.environment,
                cwd=self.checkout,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def start(self, command: str = "start", processes: int = 1) -> "subprocess.Popen[bytes]":
        server = self.spawn(command, "--port", self.port, "--processes", processes)
        wait_until(lambda: listening(self.port) or server.poll() is not None)
        return server

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        """SIGKILL it with all its children, as a power cut would."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._processes.remove(process)

    def kill_all(self) -> None:
        for process in list(self._processes):
            self.kill(process)
        wait_until(lambda: not listening(self.port))  # web processes may outlast their parent

    def client(self, name: str, role: str) -> "Client":
        return Client(self.port, self.run("add_user", name, "--role", role, "--token").strip())

    @staticmethod
    def _command(arguments: tuple[object, ...], module: str = "endoquiz") -> list[str]:
        return [sys.executable, "-m", module, *map(str, arguments)]


class Client:
    """One kept-alive connection, with a token or else a browser's cookies. It never tries again."""

    def __init__(self, port: int, token: str = "", session: str = "") -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Authorization": f"Token {token}"} if token else {}
        self.cookies = {"sessionid": session, "csrftoken": "x" * 32} if session else {}

    def send(self, method: str, path: str, body: object = None) -> tuple[int, bytes]:
        """Send JSON."""
        return self._send(method, path, json.dumps(body) if body else None, "application/json")

    def submit(self, path: str, fields: Any = None, files: Any = None) -> tuple[int, bytes]:
        """Send a form, whose fields and files are given as to `requests`."""
        form = requests.Request("POST", "http://127.0.0.1", data=fields, files=files).prepare()
        return self._send("POST", path, form.body, form.headers.get("Content-Type", "text/plain"))

    def _send(self, method: str, path: str, body: Any, kind: Any) -> tuple[int, bytes]:
        path = path if path.startswith("/") else f"/api/v1/{path}"
        headers = self.headers | {"Content-Type": kind}
        if self.cookies:
            headers["Cookie"] = "; ".join(map("=".join, self.cookies.items()))
            headers["X-CSRFToken"] = self.cookies.get("csrftoken", "")
        try:
            self.connection.request(method, path, body, headers)
            response = self.connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException):
            self.connection.close()
            raise
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies |= {name: each.value for name, each in SimpleCookie(cookie).items()}
        return response.status, content

    def call(self, method: str, path: str, body: object = None) -> Any:
        content = expect(SUCCESS, self.send(method, path, body), f"{method} {path}")
        return json.loads(content) if content else None

    def jobs(self) -> list[dict[str, Any]]:
        self.connection.close()  # the server may have restarted, or dropped an idle connection
        return list(self.call("GET", "jobs/")["results"])

    def idle(self) -> bool:
        """Whether every job has ended, but for a recalibration that is not yet due."""
        jobs = self.jobs()
        return all(job["state"] in ("done", "failed") or "trainees" in job["title"] for job in jobs)


def expect(statuses: Container[int], reply: tuple[int, bytes], request: str) -> bytes:
    """Return the reply's content, or raise if it has another status."""
    status, content = reply
    if status not in statuses:
        raise RuntimeError(f"{request}: {status} {content[:200]!r}")
    return content


@contextmanager
def installation(setup: str, checkout: Path = ROOT) -> Iterator[Installation]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        urls, redis = stack.enter_context(production()) if setup == "postgresql" else ({}, None)
        installed = Installation(folder, urls, redis, checkout)
        stack.callback(installed.kill_all)
        yield installed
