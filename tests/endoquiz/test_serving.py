"""The real commands, as separate processes."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.installation import ROOT, Client
from tests.support.services import listening, wait_until


def group_is_gone(process):
    process.poll()
    states = subprocess.run(
        ["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True
    ).stdout
    members = [line.split() for line in states.splitlines()]
    return all(int(group) != process.pid or state.startswith("Z") for group, state in members)


def await_worker(site):
    site.python(
        "from jobs.models import Worker; from tests.support.services import wait_until;"
        "wait_until(Worker.any_alive)"
    )


@pytest.mark.one_database
def test_the_worker_does_the_work_and_ctrl_c_stops_everything(site, manifest):
    server = site.start(processes=2)
    assert Client(site.port, "").send("GET", "/healthz")[0] == 200
    await_worker(site)
    assert site.run("import_cases", "bank", manifest).strip() == "12 imported"
    link = site.run("add_user", "fellow", "--role", "trainee").strip()
    assert link.startswith(f"http://127.0.0.1:{site.port}/sign-in/")
    os.killpg(server.pid, signal.SIGINT)
    wait_until(lambda: group_is_gone(server), 30)
    assert not listening(site.port)
    assert "Traceback" not in site.log.read_text()


def test_a_killed_server_leaves_no_orphan_and_loses_no_answer(site, fellow):
    server = site.start(processes=2)
    quiz = fellow.call("POST", "quizzes/", {"collection": "bank", "length": 3})
    item = fellow.call("GET", f"quizzes/{quiz['id']}/next/")
    answer = ("POST", f"items/{item['item']}/answer/", {"choice": "benign"})
    reply = fellow.call(*answer)
    server.kill()
    wait_until(lambda: group_is_gone(server), 30)
    fellow.connection.close()
    site.start()
    assert fellow.call("GET", f"quizzes/{quiz['id']}/next/")["position"] == 2
    assert fellow.call(*answer) == reply


def children(server):
    """Return the ids of the worker and the further web processes."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
    rows = (line.split(maxsplit=2) for line in listing.splitlines() if "spawn_main" in line)
    return {int(pid) for pid, parent, _ in rows if int(parent) == server.pid}


@pytest.mark.one_database
def test_a_further_process_serves_alike_and_is_replaced_when_it_dies(site, fellow):
    address = "127.0.0.2" if sys.platform == "linux" else "127.0.0.1"  # a host to be allowed
    server = site.spawn("start", "--host", address, "--port", site.port, "--processes", 2)
    wait_until(lambda: len(children(server)) == 2)
    killed = children(server)
    for pid in killed:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: len(children(server) - killed) == 2)
    server.send_signal(signal.SIGSTOP)  # so that only the other can answer
    fellow.connection.host = address
    assert fellow.call("GET", "collections/")["count"] == 1
    server.send_signal(signal.SIGCONT)
    server.terminate()
    wait_until(lambda: group_is_gone(server), 30)
    assert "Web process 2 ended with status -9" in site.log.read_text()
    assert "Traceback" not in site.log.read_text()
    assert not list(site.folder.glob("data/tmp/.*.part"))


def test_work_queued_while_redis_is_down_runs_once_it_is_back(site, manifest):
    if not site.redis:
        pytest.skip("This set-up has no Redis")
    site.run("import_cases", "bank", manifest)
    admin = site.client("admin", "admin")
    site.start()
    await_worker(site)
    site.redis.stop()
    admin.call("PATCH", "cases/1/", {"retired": True})
    assert not admin.idle()
    site.redis.start()
    wait_until(admin.idle)
    assert {job["state"] for job in admin.call("GET", "jobs/")["results"]} == {"done"}


def assert_refused(site, arguments, message):
    """Assert that the command fails, and says why in one line."""
    command = [sys.executable, "manage.py", *arguments]
    done = subprocess.run(
        command, env=site.environment, cwd=ROOT, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.one_database
def test_a_refusal_is_one_line_and_a_failing_exit(site):
    # The first also sets the database up, which must add no line.
    assert_refused(site, ["rebuild", "absent"], "There is no collection “absent”")
    assert_refused(site, ["import_cases", "bank", "absent.csv"], "absent.csv")
    assert_refused(site, ["add_user", "two words", "--role", "admin"], "cannot be added")
    assert_refused(site, ["export", "caf\udce9", "cases"], "caf")
    assert_refused(site, ["start", "--port", "99999"], "Cannot listen")
    assert_refused(site, ["start", "--processes", "0"], "from 1 to 64")


@pytest.mark.one_database
def test_a_report_is_printed_though_the_outputs_encoding_lacks_its_letters(site, fellow):
    ratings = site.folder / "ratings.csv"
    ratings.write_text("case,Ann,Bo\nc0,benign,benign\nc1,benign,neoplastic\n")
    site.run("import_ratings", "bank", ratings)
    command = [sys.executable, "manage.py", "evaluate", "bank"]
    environment = site.environment | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output(command, env=environment, cwd=ROOT).decode("cp1252")
    assert "1 wrong, kappa" in printed
    assert "\\u" not in printed
    assert "readers’ noise" in printed
