"""Throwaway PostgreSQL and Redis servers on loopback.

`python -m tests.support.services COMMAND…` runs a command with their URLs in its environment.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(ready: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s")
        time.sleep(0.1)


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def postgres_programs() -> Path | None:
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).parent if found else None


@contextmanager
def postgres(options: str = "") -> Iterator[str]:
    """Yields the URL of an empty database."""
    programs, port = postgres_programs(), free_port()
    if not programs:
        raise FileNotFoundError("PostgreSQL's initdb was not found")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb", "-U", "endoquiz", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"
        )
        options += f" -h 127.0.0.1 -p {port} -k {folder}"
        run("pg_ctl", "-o", options, "-l", f"{folder}/log", "start")
        try:
            yield f"postgres://endoquiz@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


class Redis:
    """Keeps nothing on disk, so a restart loses every message."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self) -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: listening(self.port))

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


@contextmanager
def production(postgres_options: str = "") -> Iterator[tuple[dict[str, str], Redis]]:
    redis = Redis()
    with postgres(postgres_options) as url:
        redis.start()
        try:
            yield {"DATABASE_URL": url, "CELERY_BROKER_URL": redis.url}, redis
        finally:
            redis.stop()


if __name__ == "__main__":
    # Tests never commit, so autovacuum would find the tables empty and mislead the planner.
    # No test cuts the power, so none need wait for the disk.
    options = "-c autovacuum=off -c statement_timeout=120s -c fsync=off -c full_page_writes=off"
    with production(options) as (urls, _):
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | urls))
