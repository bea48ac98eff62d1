"""Streams of requests that remember what was acknowledged, to compare it with what is stored."""

import csv
import random
from abc import ABC, abstractmethod
from collections import deque
from pathlib import Path
from typing import Any

from tests.support.installation import REDIRECT, Client, Installation, expect

CASES_IN_A_ROUND = 4  # so that every fourth answer finishes a reading and stores its ratings


class Work(ABC):
    calm_requests = 8  # about the most before a kill

    def __init__(self, site: Installation) -> None:
        self.site, self.random = site, random.Random(0)
        self.admin = Client(
            site.port, *site.call("benchmarks.operations.stored.credentials", "admin")
        )
        self.collection = self.stored("bank_id")

    @abstractmethod
    def send_next(self) -> bool:
        """Send one request that writes. False if the work is done."""

    @abstractmethod
    def examine(self) -> tuple[bool, list[str]]:
        """After a kill, return whether the unanswered request was stored, and any faults."""

    def finish(self) -> None:  # noqa: B027 (most work needs no end)
        """Do what the kills left undone."""

    def warm_up(self) -> None:
        """Connect, once the restarted server answers."""
        self.admin.jobs()

    def stored(self, function: str, *arguments: object) -> Any:
        return self.site.call(f"benchmarks.operations.kills.stored.{function}", *arguments)

    def submit(self, path: str, fields: dict[str, Any]) -> None:
        expect(REDIRECT, self.admin.submit(path, fields), path)


class Publishing(Work):
    """An instructor publishes a few drafts, or takes a few cases back, again and again."""

    def __init__(self, site: Installation) -> None:
        super().__init__(site)
        self.stamps: dict[str, str] = self.stored("stamps")
        drafts, self.changes, _ = self.stored("publishing")
        self.drafts, self.asked = set(drafts), set[str]()

    def send_next(self) -> bool:
        publish = len(self.drafts) > len(self.stamps) // 4
        among = self.drafts if publish else self.stamps.keys() - self.drafts
        chosen = self.random.sample(sorted(among), 6)
        self.asked = self.drafts.symmetric_difference(chosen)
        fields = {
            "action": "publish" if publish else "unpublish",
            "chosen": [f"{case}:{self.stamps[case]}" for case in chosen],
        }
        self.submit(f"/collections/{self.collection}/check/", fields)
        self.drafts, self.changes = self.asked, self.changes + 1
        return True

    def examine(self) -> tuple[bool, list[str]]:
        drafts, audit_lines, faults = self.stored("publishing")
        was_stored = set(drafts) == self.asked
        if not was_stored and set(drafts) != self.drafts:
            faults.append("Publishing was lost, or stored in part.")
        if audit_lines != self.changes + was_stored:
            faults.append("The audit log does not match what was published.")
        self.drafts, self.changes = set(drafts), audit_lines
        return was_stored, faults


class Reading(Work):
    """Readers give a rating file's diagnoses through their links, in small rounds."""

    def __init__(self, site: Installation, ratings: Path) -> None:
        super().__init__(site)
        _, *rows = csv.reader(ratings.read_text().splitlines())
        panel = {reader: expertise.replace("-", "_") for _, reader, expertise, _ in rows}
        readers = [{"name": name, "expertise": level} for name, level in panel.items()]
        cases = sorted({row[0] for row in rows})
        self.warm_up()
        for first in range(0, len(cases), CASES_IN_A_ROUND):
            body = {"readers": readers, "cases": cases[first : first + CASES_IN_A_ROUND]}
            self.admin.call("POST", f"collections/{self.collection}/rounds/", body)
        said = {(reader, case): diagnosis for case, reader, _, diagnosis in rows}
        self.waiting = deque(
            (item, secret, said[reader, case])
            for item, secret, reader, case in self.stored("items")
        )
        self.acknowledged: dict[str, str] = {}

    def send_next(self) -> bool:
        if not self.waiting:
            return False
        item, secret, choice = self.waiting[0]  # sent again after a kill, as the page does
        self.admin.call("POST", f"read/{secret}/items/{item}/answer/", {"choice": choice})
        self.acknowledged[item] = choice
        self.waiting.popleft()
        return True

    def examine(self) -> tuple[bool, list[str]]:
        answers, faults = self.stored("readings")
        if lost := self.acknowledged.items() - answers.items():
            faults.append(f"{len(lost)} of the readers' answers were lost.")
        return len(answers) > len(self.acknowledged), faults

    def finish(self) -> None:
        self.warm_up()
        while self.send_next():
            pass


class Allocating(Work):
    """In trial after trial, the instructor allocates a class, and then a latecomer consents."""

    calm_requests = 2  # since each trial takes long to prepare

    def __init__(self, site: Installation, trials: int) -> None:
        super().__init__(site)
        self.waiting: deque[dict[str, Any]] = deque(self.stored("recruit", trials))
        self.acknowledged: set[str] = set()
        self.seen: dict[str, list[int]] = {}

    def send_next(self) -> bool:
        if not self.waiting:
            return False
        step = self.waiting[0]
        body = {"version": step["version"]}
        if "token" in step:
            latecomer = Client(self.site.port, step["token"])
            latecomer.call("POST", f"trials/{step['trial']}/consent/", body)
        else:
            self.submit(f"/courses/trials/{step['trial']}/allocate/", body)
        self.acknowledged.update(self.waiting.popleft()["people"])
        return True

    def examine(self) -> tuple[bool, list[str]]:
        places, faults = self.stored("allocations")
        unanswered = places.keys() - self.acknowledged
        if self.acknowledged - places.keys():
            faults.append("An allocation was lost.")
        if unanswered and unanswered != set(self.waiting[0]["people"]):
            faults.append("A class was allocated in part.")
        if any(places.get(person) != place for person, place in self.seen.items()):
            faults.append("An allocation changed.")
        self.seen = places
        return bool(unanswered), faults
