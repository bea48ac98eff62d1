"""A lecture hall: simulated trainees sign in together, then answer during rebuilds and an import.

It stays on loopback and stops by itself. It fails on an error or a lost answer.
"""

import argparse
import http.client
import json
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tests.support.installation import (
    REDIRECT,
    SETUPS,
    SUCCESS,
    Client,
    Installation,
    expect,
    installation,
)
from tests.support.services import listening, wait_until

DATA = "benchmarks.operations.load_data"
PASSWORD = "crypts and vessels"
QUIZ_LENGTH = 20
GIVE_UP_SECONDS = 600
REBUILD_TITLE = "Finding similar cases and difficulty"


@dataclass
class Tally:
    steps: list[float] = field(default_factory=list)
    acknowledged: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, http.client.HTTPException) as error:
            self.errors.append(repr(error))


def sign_in(browser: Client, name: str) -> None:
    """Open the form, send it, and load the start page."""
    expect(SUCCESS, browser.send("GET", "/sign-in/"), "the form")
    expect(REDIRECT, browser.submit("/sign-in/", {"username": name, "password": PASSWORD}), name)
    expect(SUCCESS, browser.send("GET", "/"), "the start page")


def train(browser: Client, seed: int, pause: float, stop: threading.Event, tally: Tally) -> None:
    """Answer as the quiz page does, at a fixed pace, and start another quiz after each."""
    rng, question, next_case = random.Random(seed), None, ""
    due = time.monotonic() + rng.uniform(0, pause)
    while not stop.wait(max(0, due - time.monotonic())):
        began = time.monotonic()
        due = max(due, began) + pause
        with tally.noting_errors():
            if question:
                item, answer = question["item"], {"choice": rng.choice(question["choices"])}
                question = None
                expect(SUCCESS, browser.send("POST", f"/items/{item}/answer/", answer), "an answer")
                tally.acknowledged.append(item)
                question = browser.call("GET", next_case)
                tally.steps.append(time.monotonic() - began)
            if not question:
                quiz = browser.call(
                    "POST", "quizzes/", {"collection": "load", "length": QUIZ_LENGTH}
                )
                next_case = f"quizzes/{quiz['id']}/next/"
                question = browser.call("GET", next_case)


def rebuilds(admin: Client) -> list[dict[str, Any]]:
    """Return the newest rebuilds. Other jobs may stay queued for as long as those go on."""
    if found := [job for job in admin.jobs() if job["title"] == REBUILD_TITLE]:
        return found
    raise RuntimeError(f"No job is called “{REBUILD_TITLE}”.")


def keep_rebuilding(admin: Client, stop: threading.Event, tally: Tally) -> None:
    """Rename one case's patient again and again, so that a real rebuild is always under way."""
    collection = admin.call("GET", "collections/")["results"][0]["id"]
    case = admin.call("GET", f"collections/{collection}/cases/")["results"][0]["id"]
    while not stop.wait(1):
        with tally.noting_errors():
            if all(job["state"] != "queued" for job in rebuilds(admin)):
                admin.call("PATCH", f"cases/{case}/", {"patient": f"p-{time.monotonic_ns()}"})


def import_ratings(admin: Client, cases: int, ratings: int) -> None:
    """Upload and confirm simulated readers' ratings, which the web processes themselves store."""
    readers = ratings // cases
    wrong = np.random.default_rng(0).random((cases, readers)) < 0.2
    rows = [["case", *(f"Simulated reader {n}" for n in range(readers))]]
    rows += [[f"c{n}", *np.where(wrong[n] ^ n % 2, "yes", "no")] for n in range(cases)]
    table = "\n".join(map(",".join, rows))
    collection = admin.call("GET", "collections/")["results"][0]["id"]
    files = {"file": ("ratings.csv", table)}
    reply = admin.submit(f"collections/{collection}/rating-uploads/", files=files)
    preview = json.loads(expect(SUCCESS, reply, "the ratings"))
    admin.call("POST", f"rating-uploads/{preview['id']}/confirm/")


def start_server(site: Installation, processes: int | None) -> Path:
    """Return the file in which it notes its waits."""
    waits = site.folder / "waits"
    site.environment["LOAD_WAITS"] = str(waits)
    options = ["--port", site.port, *(["--processes", processes] if processes else [])]
    server = site.spawn("start", *options, module="benchmarks.operations.load_server")
    wait_until(lambda: listening(site.port) or server.poll() is not None)
    site.call(f"{DATA}.await_worker")  # by when the other web processes have loaded too
    return waits


def run_hall(site: Installation, token: str, options: argparse.Namespace) -> Tally:
    tally, stop = Tally(), threading.Event()
    browsers = [Client(site.port) for _ in range(options.trainees)]

    def arrive(number: int) -> None:
        with tally.noting_errors():
            sign_in(browsers[number], f"simulated-{number}")

    with ThreadPoolExecutor(options.trainees + 1) as pool:
        began = time.monotonic()
        list(pool.map(arrive, range(options.trainees)))
        print(f"  {options.trainees} signed in at once, in {time.monotonic() - began:.1f} s")
        began = time.monotonic()
        running = [pool.submit(keep_rebuilding, Client(site.port, token), stop, tally)]
        running += [
            pool.submit(train, browser, seed, options.pause, stop, tally)
            for seed, browser in enumerate(browsers)
        ]
        try:
            time.sleep(2 * options.pause)  # until everyone is answering
            with tally.noting_errors():
                importer, asked = Client(site.port), time.monotonic()
                importer.connection.timeout = GIVE_UP_SECONDS
                sign_in(importer, "admin")
                import_ratings(importer, options.cases, options.ratings)
                print(f"  the import took {time.monotonic() - asked:.1f} s")
                await_rebuild(Client(site.port, token))
            time.sleep(max(0, began + options.seconds - time.monotonic()))
        finally:
            stop.set()
        for each in running:
            each.result()
    seconds = time.monotonic() - began
    print(f"  {len(tally.acknowledged):,} answers in {seconds:.0f} s")
    return tally


def await_rebuild(admin: Client) -> None:
    """Wait until the rebuild with the new ratings has switched, and so a later one has begun.

    Its own state will not do: that awaits its statistics, which give way to each later rebuild.
    """
    due = max(job["id"] for job in rebuilds(admin))
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while not any(job["id"] > due and job["state"] != "queued" for job in rebuilds(admin)):
        if time.monotonic() > deadline:
            raise TimeoutError("The rebuild after the import did not end.")
        time.sleep(1)


def report_waits(waits: Path) -> None:
    rows = [line.split() for line in waits.read_text().splitlines()]
    for name, end in (("an answer", "/answer/"), ("a next case", "/next/"), ("a sign-in", "-in/")):
        longest = max((float(wait) for _, path, wait in rows if path.endswith(end)), default=np.nan)
        print(f"  longest wait for locks of {name}: {longest:.2f} s")
    if held := [float(seconds) for _, what, seconds in rows if what == "worker"]:
        print(f"  the worker held the write lock {sum(held):.1f} s, at most {max(held):.2f} s")
    shares = Counter(process for process, path, _ in rows if path.endswith("/answer/"))
    print("  answers by web process:", *shares.values())


def measure(site: Installation, options: argparse.Namespace) -> bool:
    """Print the figures, and return whether nothing failed and nothing was lost."""
    sizes = options.cases, options.answers, options.trainees, PASSWORD, options.old_hashes
    token = site.call(f"{DATA}.fill", *sizes)
    waits = start_server(site, options.processes)
    tally = run_hall(site, token, options)
    site.kill_all()  # what was acknowledged must survive this
    stored = site.call(f"{DATA}.report")
    errors = tally.errors + stored["failures"]
    errors += [line for line in site.log.read_text().splitlines() if " ERROR " in line]
    if stored["ratings"] != options.ratings // options.cases * options.cases:
        errors.append("Ratings are missing.")
    lost = set(tally.acknowledged).difference(stored["answered"])
    p50, p95, longest = np.percentile(tally.steps or [np.nan], [50, 95, 100])
    print(f"  {stored['rebuilds']} rebuilds ended, {stored['ratings']:,} ratings stored")
    print(f"  a step: median {p50:.3f} s, p95 {p95:.3f} s, longest {longest:.2f} s")
    report_waits(waits)
    print(f"  {len(errors)} errors, {len(lost)} lost answers", *errors[:5], sep="\n  ", flush=True)
    return bool(tally.steps) and not (errors or lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setup", choices=SETUPS)
    parser.add_argument("--trainees", type=int, default=300)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=12_000, help="earlier ones")
    parser.add_argument("--ratings", type=int, default=100_000)
    parser.add_argument("--pause", type=float, default=5, help="seconds between answers")
    parser.add_argument("--seconds", type=float, default=120, help="of answering, at least")
    parser.add_argument("--processes", type=int, help="default: as `start` chooses")
    parser.add_argument("--old-hashes", action="store_true", help="passwords as in release 1")
    options, passed = parser.parse_args(), True
    for setup in [options.setup] if options.setup else SETUPS:
        print(setup, flush=True)
        with installation(setup) as site:
            passed &= measure(site, options)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
