"""Answer times with and without 30 stalled downloads, on loopback and for a fixed count."""

import argparse
import http.client
import struct
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from benchmarks.operations.synthetic import write_bank
from tests.support.installation import SETUPS, Client, Installation, installation

PATIENTS = 4
DOWNLOADS = 30
CLIP_BYTES = 2**28  # far more than the sockets' buffers take
ROUNDS, ANSWERS = 10, 30  # the two conditions take turns, so that both meet the same noise


def large_clip(site: Installation) -> str:
    """Import synthetic clips, pad one's playable copy, and return its address."""
    manifest, _ = write_bank(site.folder, PATIENTS)
    site.run("import_cases", "downloads", manifest, "--positive", "neoplastic")
    first = "from cases.models import Media; "
    first += "m = Media.objects.first(); print(m.case_id, m.playable_path)"
    case, path = site.python(first).strip().split(" ", 1)
    with Path(path).open("ab") as file:
        file.write(struct.pack(">I4s", CLIP_BYTES - file.tell(), b"free"))  # players skip this box
        file.truncate(CLIP_BYTES)
    return f"/api/v1/cases/{case}/media/"


@contextmanager
def stalled_downloads(admin: Client, address: str) -> Iterator[None]:
    """Start the downloads, half of them with an open range, and read only their headers."""
    with ExitStack() as stack:
        replies = []
        for number in range(DOWNLOADS):
            connection = http.client.HTTPConnection("127.0.0.1", admin.connection.port, timeout=30)
            stack.enter_context(closing(connection))
            asked = {"Range": "bytes=0-"} if number % 2 else {}
            connection.request("GET", address, headers=admin.headers | asked)
            replies.append(stack.enter_context(connection.getresponse()))
        if any(reply.length != CLIP_BYTES for reply in replies):
            raise RuntimeError("A download was refused or cut short")
        time.sleep(0.5)  # until the buffers are full
        yield
        if len(replies[-1].read()) != CLIP_BYTES:
            raise RuntimeError("A stalled download did not go on to its end")


def answer_times(trainee: Client) -> list[float]:
    times: list[float] = []
    while len(times) < ANSWERS:
        quiz = trainee.call("POST", "quizzes/", {"collection": "downloads", "length": 5})
        while item := trainee.call("GET", f"quizzes/{quiz['id']}/next/"):
            began = time.perf_counter()
            trainee.call("POST", f"items/{item['item']}/answer/", {"choice": item["choices"][0]})
            times.append(time.perf_counter() - began)
    return times


def measure(site: Installation) -> None:
    admin, trainee = site.client("admin", "admin"), site.client("simulated", "trainee")
    address = large_clip(site)
    site.start()
    answer_times(trainee)  # warms the server up
    alone, beside = [], []
    for _ in range(ROUNDS):
        alone += answer_times(trainee)
        with stalled_downloads(admin, address):
            beside += answer_times(trainee)
    print(f"{len(alone)} answers alone, {len(beside)} beside {DOWNLOADS} stalled downloads")
    for name, percentile in ("median", 50), ("p95", 95), ("slowest", 100):
        base, loaded = (1000 * np.percentile(times, percentile) for times in (alone, beside))
        print(f"  {name}: {base:.1f} ms and {loaded:.1f} ms, ratio {loaded / base:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setup", choices=SETUPS, default="sqlite")
    with installation(parser.parse_args().setup) as site:
        measure(site)


if __name__ == "__main__":
    main()
