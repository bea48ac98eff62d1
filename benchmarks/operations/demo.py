"""Seconds from starting the demo, in a new data folder, to the first page and the first quiz."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

COMMAND = [sys.executable, "-m", "endoquiz"]
COLLECTION = "Demo colon"
GIVE_UP_SECONDS = 480


def quiz_starts(url: str, token: str) -> bool:
    body = json.dumps({"collection": COLLECTION, "level": 3}).encode()
    headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
    try:
        urlopen(Request(f"{url}/api/v1/quizzes/", body, headers)).close()
    except HTTPError:
        return False
    return True


def output_of(*arguments: str) -> str:
    return subprocess.check_output([*COMMAND, *arguments], text=True).strip()


def measure(server: "subprocess.Popen[str]") -> None:
    started = time.monotonic()
    assert server.stdout
    url = re.findall(r"http://\S+", server.stdout.readline())[0]
    urlopen(url).close()
    print(f"First page: {time.monotonic() - started:.1f} s")
    token = output_of("add_user", "demo-trainee", "--role", "trainee", "--token")
    while not quiz_starts(url, token):
        if time.monotonic() - started > GIVE_UP_SECONDS:
            sys.exit("No quiz could be started.")
        time.sleep(1)
    print(f"First quiz: {time.monotonic() - started:.0f} s")
    print(output_of("evaluate", COLLECTION))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            ENDOQUIZ_DATA=folder, DATABASE_URL="", CELERY_BROKER_URL="", ENDOQUIZ_URL=""
        )
        demo = [*COMMAND, "demo", "--port", "0"]
        with subprocess.Popen(demo, stdout=subprocess.PIPE, text=True) as server:
            try:
                measure(server)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
