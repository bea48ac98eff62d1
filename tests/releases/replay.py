"""Take a release's steps on its stored data, and write down what each gives.

A step is one of:

    {"do": "GET /address/", "as": USER, "data": {…}, "files": {FIELD: [INPUT, …]}}
    {"do": "endoquiz COMMAND …"}
    {"do": "jobs"}

With "undo" its changes are rolled back. With "keep": {NAME: KEY}, later steps may write $NAME for
that key of the reply. $inputs is the release's folder of input files.
"""

import gc
import json
import shlex
import traceback
from contextlib import nullcontext
from datetime import datetime, timedelta
from pathlib import Path
from string import Template

from django.conf import settings
from django.utils import timezone

from . import driver
from .surface import promises


def replay(folder, target, sections=None):
    """Write the promises and each step's result to `target`, as JSON."""
    gc.freeze()  # or every collection walks all the imported libraries
    gc.set_threshold(100_000, 20, 100)
    release = json.loads(Path(folder, "release.json").read_text("utf-8"))
    driver.set_clock(datetime.fromisoformat(release["clock"]))
    driver.hide_dinov2()
    player, found = Player(Path(folder, "inputs"), release["tokens"]), {}
    if not sections or "promises" in sections:
        found["promises"] = promises(release["tokens"]["admin"])
    for section, steps in release["steps"].items():
        if not sections or section in sections:
            found[section] = [player.take(step) for step in steps]
    Path(target).write_text(json.dumps(found))


class Player:
    def __init__(self, inputs, tokens):
        self.inputs, self.tokens = inputs, tokens
        self.kept = {"inputs": inputs, "scratch": settings.FILE_UPLOAD_TEMP_DIR}
        self.cached = _cached_files()

    def take(self, step):
        try:
            verb, *words = (
                Template(word).substitute(self.kept) for word in shlex.split(step["do"])
            )
            with driver.rolled_back() if step.get("undo") else nullcontext():
                if verb == "jobs":
                    return self._jobs()
                if verb == "endoquiz":
                    return _command(words)
                return self._request(verb, words[0], step)
        except Exception:
            return {"error": traceback.format_exc(-3)}

    def _request(self, method, url, step):
        user = step.get("as")
        files = {
            field: [self.inputs / name for name in names]
            for field, names in step.get("files", {}).items()
        }
        response = driver.send(method, url, user, self.tokens.get(user), step.get("data"), files)
        kind = response.get("Content-Type", "").partition(";")[0]
        result = {"status": response.status_code}
        if response.status_code == 302:
            result["signed_out"] = response["Location"].startswith("/sign-in/")
        elif response.body:
            result["type"] = kind
            if kind == "application/json":
                result["json"] = reply = json.loads(response.body)
                self.kept |= {name: reply[key] for name, key in step.get("keep", {}).items()}
            elif kind == "text/csv":
                result["csv"] = response.body.decode("utf-8-sig")
        return result

    def _jobs(self):
        driver.set_clock(timezone.now() + timedelta(minutes=10))  # delayed jobs fall due
        driver.run_jobs()
        left = driver.rows("Job").exclude(state="done")
        written = _cached_files().items() - self.cached.items()
        return {
            "json": {
                "not_done": [f"{job.kind} is {job.state}. {job.error}" for job in left],
                "computed": sorted(
                    f"{path.name.partition('-')[0]} in {path.parent.name}" for path, _ in written
                ),
                "folders": sorted(
                    path.relative_to(settings.MEDIA_ROOT).as_posix()
                    for part in ("cases", "incoming")
                    for path in Path(settings.MEDIA_ROOT, part).glob("*")
                ),
            }
        }


def _command(words):
    if words[0] == "backup":  # it opens a transaction of its own
        driver.call_command(*words)
        return {}
    printed = driver.run_command(*words)
    if "--json" in words:
        return {"json": json.loads(printed)}
    return {"csv": printed} if words[0] == "export" else {}


def _cached_files():
    return {path: path.stat().st_mtime_ns for path in Path(settings.MEDIA_ROOT).rglob("*.npz")}
