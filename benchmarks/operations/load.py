"""Fifty simulated trainees answering during rebuilds, on loopback and for a bounded time."""

import argparse
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from tests.support.installation import SETUPS, Client, Installation, installation

TRAINEES = 50
SIZES = ((1_000, 10_000), (10_000, 100_000))
WARM_UP_SECONDS = 8
# Trivial signed-in requests. The first reads a short list. The second only checks the token, and
# is then refused because it is not for trainees.
TRIVIAL = ("collections/", "jobs/")


@dataclass
class Tally:
    steps: list[float] = field(default_factory=list)
    trivial: dict[str, list[float]] = field(default_factory=lambda: {path: [] for path in TRIVIAL})
    acknowledged: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def train(client: Client, seed: int, pause: float, start: float, end: float, tally: Tally) -> None:
    rng, item, next_case = random.Random(seed), None, ""

    def think() -> float:
        time.sleep(rng.uniform(0, pause))
        return time.monotonic()

    while (began := think()) < end:
        try:
            if not item:
                quiz = client.call("POST", "quizzes/", {"collection": "load", "length": 20})
                next_case = f"quizzes/{quiz['id']}/next/"
                item = client.call("GET", next_case)
                continue
            choice = {"choice": rng.choice(item["choices"])}
            client.call("POST", f"items/{item['item']}/answer/", choice)
            tally.acknowledged.append(item["item"])
            item = client.call("GET", next_case)
            step = time.monotonic() - began
            path, asked = rng.choice(TRIVIAL), think()
            client.send("GET", path)
            if began > start:
                tally.steps.append(step)
                tally.trivial[path].append(time.monotonic() - asked)
        except (OSError, RuntimeError) as error:
            tally.errors.append(str(error))
            item = None


def keep_rebuilding(admin: Client, stop: threading.Event) -> None:
    """Retire and restore one case in turn, so that a real rebuild is always under way."""
    collection = admin.call("GET", "collections/")["results"][0]["id"]
    case = admin.call("GET", f"collections/{collection}/cases/")["results"][0]
    while not stop.is_set():
        if all(job["state"] != "queued" or "trainees" in job["title"] for job in admin.jobs()):
            case = admin.call("PATCH", f"cases/{case['id']}/", {"retired": not case["retired"]})
        stop.wait(1)


def measure(site: Installation, cases: int, answers: int, pause: float, seconds: float) -> float:
    fill = f"from benchmarks.operations.load_data import fill; fill({cases}, {answers}, {TRAINEES})"
    tokens, admin = site.python(fill).split(), site.client("admin", "admin")
    site.start()
    tally, stop, start = Tally(), threading.Event(), time.monotonic() + WARM_UP_SECONDS
    with ThreadPoolExecutor(TRAINEES + 1) as pool:
        rebuilding = pool.submit(keep_rebuilding, admin, stop)
        trainees = [
            pool.submit(train, Client(site.port, token), seed, pause, start, start + seconds, tally)
            for seed, token in enumerate(tokens)
        ]
        try:
            for trainee in trainees:
                trainee.result()
        finally:
            stop.set()
        rebuilding.result()
    failed = [job["error"] for job in admin.jobs() if job["error"]]
    site.kill_all()  # what was acknowledged must survive this
    stored = int(site.python("from quiz.models import Answer; print(Answer.objects.count())"))
    step, *trivial = (
        float(np.percentile(times, 95)) for times in (tally.steps, *tally.trivial.values())
    )
    print(
        f"  {cases:,} cases, {answers:,} answers: {len(tally.steps)} steps, "
        f"p95 {step * 1000:.0f} ms, ratios {step / trivial[0]:.1f} and {step / trivial[1]:.1f}; "
        f"{len(tally.errors + failed)} errors, {len(tally.acknowledged) - (stored - answers)} lost",
        *(tally.errors + failed)[:3],
        flush=True,
    )
    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setup", choices=SETUPS)
    parser.add_argument("--pause", type=float, default=5, help="mean seconds between answers")
    parser.add_argument("--seconds", type=float, default=40)
    options = parser.parse_args()
    for setup in [options.setup] if options.setup else SETUPS:
        print(setup)
        p95 = []
        for cases, answers in SIZES:
            with installation(setup) as site:
                p95.append(measure(site, cases, answers, options.pause, options.seconds))
        print(f"  p95 grows {p95[1] / p95[0]:.2f}-fold")


if __name__ == "__main__":
    main()
