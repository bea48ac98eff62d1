"""Killing the web processes, the worker and any waiting command together, by SIGKILL.

On PostgreSQL, every fourth kill also restarts Redis, which loses all messages.
"""

import random
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from http.client import HTTPException
from statistics import median

from benchmarks.operations.kills.work import Work
from tests.support.installation import Installation
from tests.support.services import wait_until

LONGEST_CALM_SECONDS = 1.5  # between a job's progress and the kill
Jobs = dict[int, tuple[str, str, int]]  # title, state and steps done


class Saboteur:
    def __init__(self, site: Installation) -> None:
        self.site, self.random = site, random.Random(0)
        self.admin = site.client("admin", "admin")
        self.kills, self.interrupted, self.requests = (Counter[str]() for _ in range(3))
        self.faults: list[str] = []
        site.start(processes=2)

    def run_command(self, kind: str, kills: int, *arguments: object) -> None:
        """Start a command, and kill up to `kills` times before its jobs have ended."""
        before, command = self._jobs(), self.site.spawn(*arguments)
        wait_until(lambda: command.poll() is not None or self._jobs().keys() - before.keys())
        if command.poll():
            sys.exit(self.site.log.read_text())
        for _ in range(kills):
            # A killed job is idle until its lease ends, and a kill then would prove nothing.
            wait_until(lambda: self.admin.idle() or self._advanced(before))  # noqa: B023
            time.sleep(self.random.uniform(0, LONGEST_CALM_SECONDS))
            running = [title for title, state, _ in self._jobs().values() if state != "done"]
            if not running:
                return
            self.site.kill_all()
            self.interrupted[running[-1].split()[0]] += 1
            self._restart(kind)
            before = self._jobs()

    def run_requests(self, kind: str, kills: int, work: Work) -> None:
        """Kill in the middle of a stream of requests, and examine what is stored each time."""
        durations: list[float] = []

        def send() -> bool:
            began, more = time.monotonic(), work.send_next()
            durations.append(time.monotonic() - began)
            return more

        for _ in range(kills):
            work.warm_up()
            send()
            # Measured in requests, so that the kill falls alike on a fast machine and a slow one.
            delay = self.random.uniform(0, work.calm_requests) * median(durations)
            killer = threading.Timer(delay, self.site.kill_all)
            killer.start()
            with suppress(OSError, HTTPException):
                while send():
                    pass
                self.faults.append(f"The {kind} ran out of work before a kill.")
            killer.join()
            was_stored, faults = work.examine()
            self.requests["cut off, and stored" if was_stored else "cut off, and absent"] += 1
            self.faults += faults
            self._restart(kind)
        self.requests["acknowledged"] += len(durations)
        work.finish()

    def settle(self) -> None:
        """Wait for all jobs, and note those that failed."""
        wait_until(self.admin.idle, seconds=600)
        failed = [job for job in self.admin.jobs() if job["error"] or job["failed_steps"]]
        self.faults += [f"{job['title']} failed. {job['error']}" for job in failed]

    def _restart(self, kind: str) -> None:
        self.kills[kind] += 1
        if self.site.redis and self.kills.total() % 4 == 0:
            self.site.redis.stop()
            self.site.redis.start()
        self.site.start(processes=2)

    def _jobs(self) -> Jobs:
        return {job["id"]: (job["title"], job["state"], job["done"]) for job in self.admin.jobs()}

    def _advanced(self, before: Jobs) -> bool:
        return any(job[2] > before.get(key, ("", "", 0))[2] for key, job in self._jobs().items())
