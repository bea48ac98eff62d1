"""How long does a small write wait for SQLite's one write lock during each large operation?

Another process commits one row every 50 ms, as an answer would, and notes how long each takes.
On a busy machine that grows with the load, so it also notes the CPU time that the operation got
meanwhile, which is near what the wait would be on an idle one. It needs Linux for that.
The cases and ratings are synthetic, and the answers simulated.
"""

import argparse
import gc
import json
import multiprocessing
import os
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

import django

LIMIT_SECONDS = 2


def keep_writing(database: Path, pipe: Connection) -> None:
    """Commit a row again and again. Answer each message with the times since the one before."""
    connection = sqlite3.connect(database, timeout=3600, isolation_level=None)
    connection.execute("CREATE TABLE IF NOT EXISTS probe (at REAL)")
    scheduled = Path(f"/proc/{os.getppid()}/schedstat")

    def cpu_seconds() -> float:
        return int(scheduled.read_text().split()[0]) / 1e9

    waits: list[tuple[float, float]] = []
    while True:
        began, used = time.monotonic(), cpu_seconds()
        connection.execute("INSERT INTO probe VALUES (?)", [began])
        waits.append((time.monotonic() - began, cpu_seconds() - used))
        if pipe.poll(0.05):
            pipe.recv()
            pipe.send(waits)
            waits = []


class Probe:
    def __init__(self, database: Path) -> None:
        self.pipe, other_end = multiprocessing.Pipe()
        spawn = multiprocessing.get_context("spawn")
        self.process = spawn.Process(target=keep_writing, args=[database, other_end], daemon=True)
        self.process.start()
        self.longest: dict[str, float] = {}

    def waits(self) -> list[tuple[float, float]]:
        self.pipe.send(None)
        return self.pipe.recv()

    @contextmanager
    def during(self, operation: str) -> Iterator[None]:
        gc.collect()  # or one operation would pay for the garbage of the one before
        self.waits()
        began = time.monotonic()
        yield
        seconds = time.monotonic() - began
        wait, cpu = map(max, zip(*self.waits(), strict=True))
        self.longest[operation] = wait
        print(f"| {operation} | {seconds:.1f} s | {wait:.2f} s | {cpu:.2f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cases", type=int, default=10_000, help="each has 100 ratings and 100 answers"
    )
    if (cases := parser.parse_args().cases) < 100 or cases % 100:
        parser.error("--cases takes a multiple of 100")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"ENDOQUIZ_DATA": folder, "DJANGO_SETTINGS_MODULE": "endoquiz.settings"}
        django.setup()
        from benchmarks.operations.locks_operations import run_all
        from endoquiz.database import prepare_database

        prepare_database()
        probe = Probe(Path(folder, "endoquiz.sqlite3"))
        print("| Operation | Took | Longest wait | In CPU time |\n|---|---|---|---|")
        try:
            run_all(probe.during, cases, Path(folder))
        finally:
            probe.process.terminate()
            probe.process.join()
    if slow := [name for name, wait in probe.longest.items() if wait > LIMIT_SECONDS]:
        sys.exit(f"Over {LIMIT_SECONDS} s: {json.dumps(slow)}")


if __name__ == "__main__":
    main()
