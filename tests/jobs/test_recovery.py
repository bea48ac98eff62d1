import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from kombu import Connection

from jobs import queue
from jobs.attempt import Attempt, Superseded
from jobs.models import Job, State, Worker
from jobs.queue import enqueue
from jobs.registry import Step
from jobs.running import MAX_INTERRUPTIONS, run_next, sweep
from jobs.worker import delete_consumed_messages
from tests.support.factories import run_jobs


def claim_and_die():
    attempt = Attempt.claim(Job.objects.ready().first())
    Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    sweep()
    return attempt


def test_a_dead_workers_job_runs_again_and_its_late_result_is_refused(handlers):
    calls = []
    handlers["work"] = lambda job: calls.append(job)
    enqueue(Step("work", "Work"), lock="held")
    dead = claim_and_die()
    run_jobs()
    assert len(calls) == 1
    with pytest.raises(Superseded), dead.committing():
        pass


def test_a_live_lease_is_left_alone(db):
    Attempt.claim(enqueue(Step("work", "Work")))
    sweep()
    assert Job.objects.get().state == State.RUNNING


def test_a_job_that_keeps_killing_workers_fails_and_frees_its_lock(db):
    enqueue(Step("work", "Work"), lock="held")
    for _ in range(MAX_INTERRUPTIONS):
        claim_and_die()
    assert "Interrupted" in Job.objects.get(state=State.FAILED).error
    assert Attempt.claim(enqueue(Step("work", "Work"), lock="held"))


def test_a_parent_resumes_though_its_last_step_died_before_saying_so(db):
    parent = Job.objects.create(kind="whole", state=State.WAITING, stage=1)
    Job.objects.create(kind="part", parent=parent, state=State.DONE)
    sweep()
    assert Job.objects.ready().get() == parent


def test_a_message_that_could_not_be_sent_is_sent_by_the_sweep(db, monkeypatch):
    Worker.objects.create(name="w", seen_at=timezone.now())
    job, sent = enqueue(Step("work", "Work")), []

    def down(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(queue.app, "send_task", down)
    sweep()
    monkeypatch.setattr(queue.app, "send_task", lambda name, ids, retry: sent.extend(ids))
    sweep()
    sweep()
    assert sent == [job.pk]


@pytest.mark.django_db(transaction=True)
def test_competing_workers_run_each_job_once_and_a_lock_never_twice(handlers):
    calls, inside = [], threading.Lock()

    def work(job, number):
        calls.append(number)
        if number % 2:
            assert inside.acquire(blocking=False)
            Job.objects.count()
            inside.release()

    def worker():
        while run_next():
            pass
        connection.close()

    handlers["work"] = work
    for number in range(30):
        enqueue(Step("work", "Work", {"number": number}), lock="odd" if number % 2 else "")
    threads = [threading.Thread(target=worker) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    run_jobs()
    assert sorted(calls) == list(range(30))


def test_an_outdated_attempt_commits_nothing_and_runs_again_only_once_it_has_ended(handlers):
    events = []

    def work(job):
        if not events:
            queue.outdate(Job.objects.all())
            events.append(Job.objects.ready().exists())
        with job.committing():
            events.append("committed")

    handlers["work"] = work
    enqueue(Step("work", "Work"))
    run_jobs()
    assert events == [False, "committed"]


def test_the_embedded_broker_shrinks_but_keeps_what_is_undelivered(settings, tmp_path):
    settings.EMBEDDED_BROKER = tmp_path / "broker.sqlite3"
    with Connection(f"sqla+sqlite:///{settings.EMBEDDED_BROKER}") as broker:
        messages = broker.SimpleQueue("work")
        for number in range(21):
            messages.put({"number": number, "padding": "x" * 20_000})
        for _ in range(20):
            messages.get_nowait().ack()
        before = settings.EMBEDDED_BROKER.stat().st_size
        delete_consumed_messages()
        assert settings.EMBEDDED_BROKER.stat().st_size < before / 4
        assert messages.get_nowait().payload["number"] == 20
