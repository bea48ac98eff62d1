import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from jobs import queue
from jobs.attempt import Attempt, Superseded
from jobs.models import Job, State, Worker
from jobs.queue import enqueue
from jobs.registry import Step
from jobs.running import MAX_INTERRUPTIONS, run_next, sweep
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

    monkeypatch.setattr(queue.current_app, "send_task", down)
    sweep()
    monkeypatch.setattr(queue.current_app, "send_task", lambda name, ids, retry: sent.extend(ids))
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
