"""Seconds from starting the demo, in a new data folder, to the first page and the first quiz.

Given another checkout, it runs that one's demo at the same time, so that both meet the same load.
CPU time is read from /proc, and is 0 without it.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.request import Request, urlopen

COMMAND = [sys.executable, "-m", "endoquiz"]
COLLECTION = "Demo colon"
GIVE_UP_SECONDS = 900


class Timing(NamedTuple):
    first_page: float
    first_quiz: float
    cpu: float  # Of the server, its worker and their children, until the first quiz.
    evaluation: str


def quiz_starts(url: str, token: str) -> bool:
    body = json.dumps({"collection": COLLECTION, "level": 3}).encode()
    headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
    try:
        urlopen(Request(f"{url}/api/v1/quizzes/", body, headers)).close()
    except HTTPError:
        return False
    return True


def cpu_seconds(root: int) -> float:
    """Return the CPU time of a process and all its descendants."""
    processes = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            ticks = sum(map(int, fields[11:15]))  # its own, and those of children that have ended
            processes[int(path.parent.name)] = int(fields[1]), ticks / os.sysconf("SC_CLK_TCK")

    def total(pid: int) -> float:
        children = (child for child, (parent, _) in processes.items() if parent == pid)
        return processes.get(pid, (0, 0.0))[1] + sum(map(total, children))

    return total(root)


def measure(server: "subprocess.Popen[str]", options: dict[str, Any]) -> Timing:
    def output_of(*arguments: str) -> str:
        return str(subprocess.check_output([*COMMAND, *arguments], **options)).strip()

    started = time.monotonic()
    assert server.stdout
    url = re.findall(r"http://\S+", server.stdout.readline())[0]
    urlopen(url).close()
    first_page = time.monotonic() - started
    token = output_of("add_user", "demo-trainee", "--role", "trainee", "--token")
    while not quiz_starts(url, token):
        if time.monotonic() - started > GIVE_UP_SECONDS:
            sys.exit("No quiz could be started.")
        time.sleep(1)
    first_quiz, cpu = time.monotonic() - started, cpu_seconds(server.pid)
    return Timing(first_page, first_quiz, cpu, output_of("evaluate", COLLECTION))


def run_demo(checkout: Path) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        unset = dict.fromkeys(("DATABASE_URL", "CELERY_BROKER_URL", "ENDOQUIZ_URL"), "")
        environment = os.environ | unset | {"ENDOQUIZ_DATA": folder}
        options: dict[str, Any] = {"cwd": checkout, "env": environment, "text": True}
        demo = [*COMMAND, "demo", "--port", "0"]
        with subprocess.Popen(demo, stdout=subprocess.PIPE, **options) as server:
            try:
                return measure(server, options)
            finally:
                server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="a checkout to compare with")
    checkouts = [Path.cwd(), *filter(None, [parser.parse_args().other])]
    with ThreadPoolExecutor() as pool:
        timings = list(pool.map(run_demo, checkouts))
    for checkout, (page, quiz, cpu, _) in zip(checkouts, timings, strict=True):
        print(f"{checkout}: first page {page:.1f} s, first quiz {quiz:.0f} s, CPU {cpu:.1f} s")
    print(timings[0].evaluation)


if __name__ == "__main__":
    main()
