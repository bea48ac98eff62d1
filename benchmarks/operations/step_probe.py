"""The half of steps.py that runs inside a checkout. It uses only what release 1 has too.

For each line on standard input it takes one quiz in each way, and prints the mean costs as JSON.
"""

import io
import json
import random
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any
from wsgiref.util import setup_testing_defaults

from django.apps import apps
from django.contrib.auth.hashers import make_password
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.test import Client
from django.urls import is_valid_path

LENGTH = 20
TRAINEES = 200
CSRF = "x" * 32


class Probe:
    def __init__(self, token: str) -> None:
        self.application, self.rng = get_wsgi_application(), random.Random(0)
        connection.settings_dict["CONN_MAX_AGE"] = None  # its backend's CPU time is read throughout
        self.user = apps.get_model("cases.User").objects.get(username="simulated")
        browser = Client()
        browser.force_login(self.user, "django.contrib.auth.backends.ModelBackend")
        cookie = f"sessionid={browser.cookies['sessionid'].value}; csrftoken={CSRF}"
        self.headers = {
            "api": {"HTTP_AUTHORIZATION": f"Token {token}"},
            "page": {"HTTP_COOKIE": cookie, "HTTP_X_CSRFTOKEN": CSRF},
        }
        self.costs: dict[str, list[float]] = defaultdict(list)
        self.queries = 0
        connection.execute_wrappers.append(self._count)

    def _count(self, execute: Any, sql: str, *arguments: Any) -> Any:
        self.queries += sql != "BEGIN IMMEDIATE"
        return execute(sql, *arguments)

    def request(self, way: str, path: str, body: object = None) -> bytes:
        """Send a request through the whole application, as the web server does."""
        content, statuses = json.dumps(body).encode() if body else b"", []
        environ: dict[str, Any] = {
            "REQUEST_METHOD": "POST" if body else "GET",
            "PATH_INFO": path,
            "REMOTE_ADDR": "127.0.0.1",
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(content)),
            "wsgi.input": io.BytesIO(content),
            **self.headers[way],
        }
        setup_testing_defaults(environ)
        application: Any = self.application
        response = application(environ, lambda status, headers: statuses.append(status))
        reply = b"".join(response)
        response.close()
        assert statuses[0].startswith("2"), (path, statuses, reply)
        return reply

    @contextmanager
    def measuring(self, name: str) -> Iterator[None]:
        database, queries, start = _database_cpu(), self.queries, time.process_time()
        yield
        self.costs[name].append(time.process_time() - start)
        self.costs[f"{name} database"].append(_database_cpu() - database)
        self.costs[f"{name} queries"].append(self.queries - queries)

    def take_quiz(self, way: str) -> None:
        started = self.request(way, "/api/v1/quizzes/", {"collection": "bank", "length": LENGTH})
        next_case = f"/api/v1/quizzes/{json.loads(started)['id']}/next/"
        reply = self.request(way, next_case)
        while reply:
            question = json.loads(reply)
            item = f"/items/{question['item']}"
            body = {"choice": self.rng.choice(question["choices"]), "confidence": "low"}
            in_one = way == "page" and is_valid_path(f"{item}/answer/")
            with self.measuring(f"{way} step"):
                self.request(way, f"{item}/answer/" if in_one else f"/api/v1{item}/answer/", body)
                if way == "page" and not in_one:
                    self.request(way, f"{item}/feedback/")
                reply = self.request(way, next_case)
            with self.measuring(f"{way} listing"):
                self.request(way, "/api/v1/collections/")

    def add_history(self, answers: int) -> None:
        """Copy a finished quiz, with other cases, for many trainees and for this one."""
        quiz = self.user.quizzes.get()
        people, abilities = type(self.user).objects, [quiz.ability]
        for number in range(1, TRAINEES):
            trainee = people.create(username=f"simulated-{number}")
            abilities.append(trainee.abilities.create(collection=quiz.collection))
        cases = list(quiz.collection.cases.values_list("pk", flat=True))
        item, answer = _first_row("quiz_item"), _first_row("quiz_answer")
        del answer["id"]
        with transaction.atomic():
            for number in range(answers // LENGTH):
                quiz.pk, quiz.ability = None, abilities[number % TRAINEES]
                quiz.trainee = quiz.ability.trainee
                quiz.save(force_insert=True)
                items = [
                    item | {"id": uuid.uuid4().hex, "quiz_id": quiz.pk, "position": n, "case_id": c}
                    for n, c in enumerate(self.rng.sample(cases, LENGTH), 1)
                ]
                _insert("quiz_item", items)
                _insert("quiz_answer", [answer | {"item_id": each["id"]} for each in items])
        if connection.vendor == "postgresql":
            connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have by then


def _first_row(table: str) -> dict[str, Any]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {table} LIMIT 1")
        return dict(zip((each[0] for each in cursor.description), cursor.fetchone(), strict=True))


def _insert(table: str, rows: list[dict[str, Any]]) -> None:
    columns = ", ".join(f'"{name}"' for name in rows[0])
    values = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))
    with connection.cursor() as cursor:
        cells = [cell for row in rows for cell in row.values()]
        cursor.execute(f"INSERT INTO {table} ({columns}) VALUES {values}", cells)


def _database_cpu() -> float:
    """Return the CPU time of this connection's PostgreSQL process. It needs Linux."""
    if connection.vendor != "postgresql":
        return 0
    schedstat = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
    return int(schedstat.read_text().split()[0]) / 1e9


def main() -> None:
    probe = Probe(sys.argv[1])
    probe.take_quiz("api")
    probe.add_history(int(sys.argv[2]))
    for _ in sys.stdin:
        probe.costs.clear()
        for way in probe.headers:
            probe.take_quiz(way)
        with probe.measuring("password"):
            make_password("crypts and vessels")
        print(json.dumps({name: fmean(each) for name, each in probe.costs.items()}), flush=True)


if __name__ == "__main__":
    main()
