"""Time the audit log's page, export and writes at ten thousand and at a million synthetic lines."""

import argparse
import logging
import random
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from statistics import median
from typing import Any

from tests.support.installation import SETUPS, installation

SIZES = (10_000, 1_000_000)
PEOPLE = 500


def milliseconds(action: Callable[[], object], repeats: int = 7) -> float:
    """Return the median time. It is CPU time on SQLite, which works in this process."""
    from django.db import connection

    clock = time.process_time if connection.vendor == "sqlite" else time.perf_counter
    times = []
    for _ in range(repeats):
        began = clock()
        action()
        times.append(1000 * (clock() - began))
    return median(times)


def fill(count: int, people: list[int], collections: list[int]) -> None:
    """Add lines over two years. Half are sign-ins, and one person and collection have the rest."""
    from django.db import connection, transaction
    from django.utils import timezone

    rng, now = random.Random(count), timezone.now()
    sql = """
        INSERT INTO accounts_auditevent (at, kind, actor_id, person_id, collection_id,
            detail, times, channel, address, "references")
        VALUES (%s, %s, %s, %s, %s, '', 1, 'page', '10.0.0.1', '')
    """
    rows: list[tuple[Any, ...]] = []
    for number in range(count):
        at = connection.ops.adapt_datetimefield_value(now - timedelta(720 * (1 - number / count)))
        person = rng.choice(people[1:])
        if number % 2:
            rows.append((at, "sign_in", person, person, None))
        elif number % 1000:
            rows.append((at, "exported", people[0], None, collections[0]))
        else:
            rows.append((at, "corrected", person, None, collections[1]))
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA cache_size = -400000")
        cursor.executemany(sql, rows)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE accounts_auditevent")  # as autovacuum would
    connection.close()  # so that the larger cache is not measured


def measure() -> None:
    from django.conf import settings
    from django.test import Client, RequestFactory
    from django.urls import resolve
    from django.utils import timezone

    from accounts.audit.models import AuditEvent
    from accounts.audit.recording import Kind, record
    from accounts.models import User
    from cases.models import Collection
    from endoquiz.logs import log_requests, request_logger

    users = [User.objects.create(username=f"p{n}", role="admin") for n in range(PEOPLE)]
    busy, quiet = (Collection.objects.create(name=name).pk for name in "ab")
    client = Client(HTTP_HOST="localhost")
    client.force_login(users[0], settings.ACCOUNT_BACKEND)
    request_logger.setLevel(logging.WARNING)

    def get(path: str) -> bytes:
        reply = client.get(path)
        assert reply.status_code == 200
        body = reply.getvalue()
        assert b"errorlist" not in body
        return body

    last_year = f"{timezone.now() - timedelta(365):%Y-%m-%d}"
    queries = {
        "Newest": "",
        "A rare kind": "kind=corrected",
        "The busiest person": "person=p0",
        "A quiet collection": f"collection={quiet}",
        "A year ago": f"until={last_year}",
        "The last page": "before=60",
        "A person and a kind": "person=p7&kind=exported",
        "Two common filters that never meet": f"kind=sign_in&collection={busy}",
    }
    actions = {name: partial(get, f"/audit/?{query}") for name, query in queries.items()} | {
        "Recording a failure": partial(record, Kind.SIGN_IN_FAILED, "link"),
        "Recording a link": partial(
            record, Kind.SIGN_IN, "link", actor=users[0], repeats="counted"
        ),
    }
    times: dict[str, list[float]] = {name: [] for name in actions}
    for size in SIZES:
        fill(size - AuditEvent.objects.count(), [user.pk for user in users], [busy, quiet])
        for name, action in actions.items():
            times[name].append(milliseconds(action))
    for name, (small, large) in times.items():
        print(f"{name:36} {small:7.1f} ms {large:7.1f} ms   ratio {large / small:.1f}")
    print(f"Exporting every line: {milliseconds(partial(get, '/audit/log.csv'), 1) / 1000:.0f} s")

    listing = milliseconds(partial(get, "/api/v1/collections/"), 101)
    request = RequestFactory().get("/people/7/")
    request.resolver_match, reply = resolve(request.path), client.get("/healthz")
    logged = log_requests(lambda _: reply)
    request_logger.setLevel(logging.INFO)
    line = milliseconds(lambda: [logged(request) for _ in range(1000)]) / 1000
    print(
        f"A request's line: {1000 * line:.0f} µs, {line / listing:.1%} of listing the collections"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setup", choices=SETUPS, default="sqlite")
    with installation(parser.parse_args().setup) as site:
        print(site.python("from benchmarks.operations.audit import measure; measure()"))


if __name__ == "__main__":
    main()
