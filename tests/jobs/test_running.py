import errno

import pytest

from common.errors import Conflict, Refusal
from jobs.models import Job, State
from jobs.queue import enqueue, retry
from jobs.registry import Step
from jobs.running import run_next
from jobs.status import needing_attention
from jobs.waiting import wait_for
from tests.support.factories import run_jobs


def raising(error):
    def handler(job, **arguments):
        raise error

    return handler


def test_a_job_resumes_once_all_its_steps_have_ended(handlers):
    calls = []

    def whole(job):
        calls.append(f"stage {job.stage}")
        if job.stage == 0:
            return [
                Step("part", "a", {"name": "a"}),
                Step("bad", "b"),
                Step("part", "c", {"name": "c"}),
            ]

    handlers.update(
        whole=whole, part=lambda job, name: calls.append(name), bad=raising(Refusal("no"))
    )
    job = enqueue(Step("whole", "Whole"), subject="s")
    run_jobs(allow_failure=True)
    job.refresh_from_db()
    assert calls == ["stage 0", "a", "c", "stage 1"]
    assert job.state == State.DONE
    assert needing_attention("s").get().failed_steps == 1


def test_jobs_that_share_a_lock_end_with_the_last_one_asked_for(handlers):
    ran = []
    handlers["cut"] = lambda job, at: ran.append(at)
    for lock, at in ("1A", "1B", "1A", "2C", "1A"):
        enqueue(Step("cut", "Cut", {"at": at}), lock=lock)
    run_jobs()
    assert ran == ["A", "B", "A", "C"]


def test_an_equal_job_is_reused_only_until_it_starts(handlers):
    step, during = Step("work", "Work", {"n": 1}), []
    handlers["work"] = lambda job, n: during.append(enqueue(step))
    first = enqueue(step)
    assert enqueue(step) == first
    assert enqueue(Step("work", "Work", {"n": 2})) != first
    run_next()
    assert during[0] != first


def test_a_delayed_job_waits_unless_it_is_asked_for_now(handlers):
    handlers["work"] = lambda job: None
    delayed = enqueue(Step("work", "Work"), delay=60)
    assert not run_next()
    assert enqueue(Step("work", "Work")) == delayed
    assert run_next()


def test_a_lock_is_held_while_steps_run(handlers):
    calls = []

    def whole(job, name):
        calls.append((name, job.stage))
        return [Step("part", "Part")] if job.stage == 0 else None

    handlers.update(whole=whole, part=lambda job: None)
    for name in "ab":
        enqueue(Step("whole", name, {"name": name}), lock="same")
    run_jobs()
    assert calls == [("a", 0), ("a", 1), ("b", 0), ("b", 1)]


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (Refusal("Too few cases."), "Too few cases."),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left on device"),
        (ZeroDivisionError("oops"), "Unexpected ZeroDivisionError: oops"),
    ],
)
def test_a_failure_shows_its_cause_and_can_be_retried(handlers, error, shown):
    handlers["work"] = raising(error)
    job = enqueue(Step("work", "Work"), subject="s", lock="s")
    with pytest.raises(Refusal, match=shown):
        wait_for(job)
    assert list(needing_attention("s")) == [job]
    handlers["work"] = lambda job: None
    retry(job)
    with pytest.raises(Conflict):
        retry(job)
    run_jobs()
    assert Job.objects.get().state == State.DONE
    assert not needing_attention("s")
