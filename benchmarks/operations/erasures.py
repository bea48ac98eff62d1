"""Erase at random moments of imports, rebuilds, backups and answering, then search the disk.

Six simulated trainees answer throughout, on synthetic pictures. Each round has a collection of its
own, and erases one of its patients, a trainee, or the whole collection.
"""

import hashlib
import io
import json
import random
import re
import sys
import threading
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import cv2
import numpy as np

from tests.support.installation import SETUPS, Client, Installation, installation
from tests.support.services import wait_until

ROUNDS = 20
TRAINEES = 6
CASES = 40
ACTIVITIES = ("import", "rebuild", "backup", "answering", "killed_import")
TARGETS = ("patient", "patient", "person", "patient", "collection", "patient")
TRAINEE_ACCOUNTS = f"""
import json
from accounts.people import add_user, new_token
people = [add_user(f"trainee-{{n:03}}-name", "trainee") for n in range({TRAINEES + ROUNDS})]
print(json.dumps([(person.pk, person.username, new_token(person)) for person in people]))
"""


def picture(round_: int, number: int) -> bytes:
    noise = np.random.default_rng([round_, number]).normal(size=(200, 200))
    tissue = cv2.GaussianBlur(noise, (0, 0), 2 + number % 2)
    return cv2.imencode(".png", (128 + 40 * tissue / tissue.std()).astype(np.uint8))[1].tobytes()


def pseudonym(round_: int, number: int) -> str:
    return f"Pseudonym{round_:02}x{number % (CASES // 2) // 2:02}"


def zipped_cases(round_: int, count: int) -> bytes:
    """Zip cases named and filed by pseudonym. Patients recur after half of CASES."""
    rows, buffer = ["case,file,patient,diagnosis"], io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number in range(count):
            patient = pseudonym(round_, number)
            file = f"{patient}/{number}.png"
            archive.writestr(file, picture(round_, number))
            rows.append(f"{patient}-{number},{file},{patient},{'ab'[number % 2]}")
        archive.writestr("cases.csv", "\n".join(rows))
    return buffer.getvalue()


class Trial:
    def __init__(self, site: Installation) -> None:
        self.site, self.random = site, random.Random(0)
        self.data = Path(site.environment["ENDOQUIZ_DATA"])
        self.people = json.loads(site.python(TRAINEE_ACCOUNTS))
        site.run("add_user", "admin", "--role", "admin")
        token, self.session = site.call("benchmarks.operations.stored.credentials", "admin")
        self.admin = Client(site.port, token)
        self.statuses: Counter[int] = Counter()
        self.answers, self.faults = 0, list[str]()
        self.pool = ThreadPoolExecutor(TRAINEES + 1)
        site.start()

    def run(self, round_: int) -> None:
        activity, target = ACTIVITIES[round_ % len(ACTIVITIES)], TARGETS[round_ % len(TARGETS)]
        self.round, self.name = round_, f"round {round_}"
        classes = {"name": self.name, "negative": "a", "positive": "b"}
        self.collection = self.admin.call("POST", "collections/", classes)["id"]
        self.upload(CASES // 2)
        wait_until(self.admin.idle)
        self.cases = self.admin.call("GET", f"collections/{self.collection}/cases/")["results"]
        address, traces = self.target(target)
        assert not traces.keys() - self.found(traces), "The search must find what is there"

        stop = threading.Event()
        training = [self.pool.submit(self.train, row[2], stop) for row in self.people[:TRAINEES]]
        time.sleep(1)
        finish = getattr(self, f"begin_{activity}")()
        faults = [] if self.submit(address) == 302 else ["the erasure was refused"]
        time.sleep(1)
        stop.set()
        faults += finish()
        for future in training:
            future.result()
        if target == "person":
            del self.people[0]

        wait_until(self.admin.idle)
        jobs = self.admin.jobs()
        faults += [f"{job['title']}: {job['error']}" for job in jobs if job["state"] == "failed"]
        faults += [f"steps of {job['title']} failed" for job in jobs if job["failed_steps"]]
        faults += [f"{trace} is still on the disk" for trace in self.found(traces)]
        self.faults += faults
        print(f"  {target} erased during {activity}: {'; '.join(faults) or 'clean'}", flush=True)

    def target(self, kind: str) -> tuple[str, dict[str, bytes]]:
        """Return the address that erases it, and the bytes that must then be gone."""
        if kind == "person":
            pk, name, _ = self.people[0]
            return f"/people/{pk}/erase/", {"name": name.encode()}
        case = self.random.choice(self.cases)
        file = picture(self.round, int(case["name"].rpartition("-")[2]))
        checksum = hashlib.sha256(file).hexdigest().encode()
        traces = {"file": file[999:1063], "name": case["patient"].encode(), "checksum": checksum}
        if kind == "collection":
            return f"/collections/{self.collection}/erase/", traces
        page = self.browser().send("GET", f"/cases/{case['id']}/")[1].decode()
        return re.findall(r"/patients/\d+/erase/", page)[0], traces

    def found(self, traces: dict[str, bytes]) -> set[str]:
        """Search the data folder and, on PostgreSQL, every row."""
        contents = [self.site.run("dumpdata", "--all").encode()] if self.site.redis else []
        for path in self.data.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                contents += [bytes(path), path.read_bytes()]
        return {name for name, trace in traces.items() if any(trace in each for each in contents)}

    def begin_answering(self) -> Callable[[], list[str]]:
        time.sleep(self.random.uniform(0, 1))
        return list

    def begin_rebuild(self) -> Callable[[], list[str]]:
        self.admin.call("PATCH", f"cases/{self.cases[0]['id']}/", {"retired": True})
        wait_until(lambda: any(job["state"] != "queued" for job in self.admin.jobs()[:1]))
        time.sleep(self.random.uniform(0, 0.5))
        return list

    def begin_import(self, longest: float = 2) -> Callable[[], list[str]]:
        upload = self.pool.submit(self.upload, CASES)
        # An upload that the server begins only after the erasure is a new one, and goes in.
        while not (upload.done() or any(self.data.glob("tmp/*/*.part"))):
            time.sleep(0.002)
        time.sleep(longest * self.random.random() ** 2)
        return lambda: upload.result() or []

    def begin_killed_import(self) -> Callable[[], list[str]]:
        finish = self.begin_import(longest=0.2)
        self.site.kill_all()
        self.site.start()
        return finish

    def begin_backup(self) -> Callable[[], list[str]]:
        backup = self.site.spawn("backup", self.site.folder / f"{self.round}.zip")
        while backup.poll() is None and not any(self.site.folder.glob(".*.part")):
            time.sleep(0.002)
        time.sleep(self.random.uniform(0, 0.5))
        return lambda: ["the backup failed"] * bool(backup.wait(120))

    def upload(self, count: int) -> None:
        files = {"files": ("a.zip", zipped_cases(self.round, count))}
        with suppress(OSError, HTTPException):  # the server was killed
            self.submit(f"collections/{self.collection}/uploads/", files)

    def browser(self) -> Client:
        """Return a new connection, since requests overlap and the server restarts."""
        return Client(self.site.port, session=self.session)

    def submit(self, address: str, files: object = None) -> int:
        status, _ = self.browser().submit(address, files=files)
        self.statuses[status] += 1
        return status

    def train(self, token: str, stop: threading.Event) -> None:
        client = Client(self.site.port, token)

        def send(method: str, path: str, body: object = None) -> dict:
            status, content = client.send(method, path, body)
            self.statuses[status] += 1
            return json.loads(content) if status < 300 and content.startswith(b"{") else {}

        while not stop.wait(0.05):
            with suppress(OSError, HTTPException):  # the server was killed
                quiz = send("POST", "quizzes/", {"collection": self.name, "length": 3})
                while quiz and (item := send("GET", f"quizzes/{quiz['id']}/next/")):
                    send("GET", item["media_url"])
                    reply = send("POST", f"items/{item['item']}/answer/", {"choice": "a"})
                    self.answers += bool(reply)
                    for example in reply.get("similar", [])[:1]:
                        send("GET", example["media_url"])


def main() -> None:
    failed = False
    for setup in sys.argv[1:] or SETUPS:
        with installation(setup) as site:
            trial = Trial(site)
            for round_ in range(ROUNDS):
                trial.run(round_)
            statuses = dict(sorted(trial.statuses.items()))
            print(f"{setup}: {len(trial.faults)} faults, {trial.answers} answers, {statuses=}")
            if trial.faults or max(statuses) >= 500:
                failed = True
                print(site.log.read_text(), file=sys.stderr)
    sys.exit(failed)


if __name__ == "__main__":
    main()
