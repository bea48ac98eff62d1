"""Record a release for the guards: `python -m tests.releases.record NAME CHECKOUT`.

It runs the code in CHECKOUT, needs PostgreSQL, and writes the folder tests/releases/NAME:

    data.zip            a data folder on SQLite
    backup.zip          its backup
    postgresql.sql.gz   a dump of the same rows on PostgreSQL
    inputs/             the files that the steps send
    release.json        the steps, each with its result
    promises.txt        routes, fields, flags, variables and the hashes of migrations
"""

import argparse
import gzip
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from tests.support.services import postgres, postgres_programs

from .comparing import trimmed

HERE = Path(__file__).resolve().parent
MOST_BYTES = 2_000_000


def record(folder, checkout, scratch):
    def run(*arguments, data="data", **variables):
        own = ("ENDOQUIZ_", "DATABASE_URL", "CELERY_BROKER_URL")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        environment = inherited | variables | {"ENDOQUIZ_DATA": str(scratch / data)}
        command = [sys.executable, "-B", "-m", "endoquiz", *map(str, arguments)]
        subprocess.run(command, cwd=checkout, env=environment, check=True)

    def call(name, *arguments):
        # The checkout has a package `tests` of its own, so this one goes by the name `releases`.
        code = f"import sys; sys.path.append({str(HERE.parent)!r})\n"
        code += f"from releases.{name} import {name}; {name}(*{list(map(str, arguments))})"
        run("shell", "--no-imports", "--command", code)

    (scratch / "data").mkdir()
    (scratch / "data/secret").write_text("synthetic-secret-of-a-test-fixture-" + "0123456789" * 2)
    call("populate", folder)
    _pack(scratch / "data", folder / "data.zip")
    run("backup", folder / "backup.zip")
    with postgres() as url:
        run("restore", folder / "backup.zip", data="restored", DATABASE_URL=url)
        _dump(url, folder / "postgresql.sql.gz")
    call("replay", folder, scratch / "found.json")
    _write_results(folder, json.loads((scratch / "found.json").read_text()))
    _check_portable(folder, [scratch, checkout, HERE])


def _pack(data, target):
    with closing(sqlite3.connect(data / "endoquiz.sqlite3")) as database:
        database.execute("VACUUM")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_LZMA) as archive:
        for path in (data / "endoquiz.sqlite3", data / "secret", *sorted(data.glob("media/**/*"))):
            if path.is_file():
                archive.write(path, path.relative_to(data))


def _dump(url, target):
    program = (postgres_programs() / "initdb").resolve().with_name("pg_dump")
    command = [program, "--inserts", "--no-owner", "--no-privileges", url]
    lines = subprocess.check_output(command).splitlines(keepends=True)
    # Lines that begin with a backslash are for psql alone.
    sql = b"".join(line for line in lines if not line.startswith((b"\\", b"--")))
    target.write_bytes(gzip.compress(sql, mtime=0))


def _write_results(folder, found):
    (folder / "promises.txt").write_text("\n".join(found["promises"]) + "\n", "utf-8")
    release, sections = json.loads((folder / "release.json").read_text()), []
    for section, steps in release.pop("steps").items():
        for step, result in zip(steps, found[section], strict=True):
            assert "error" not in result, f"{step['do']}\n{result['error']}"
            assert step["do"] != "jobs" or not result["json"]["not_done"], result
            refused = result.get("status", 200) >= 400 and "as" in step and section != "addresses"
            assert not refused, (step, result)
            step["result"] = trimmed(result, step["match"])
        sections.append(f'"{section}": [\n' + ",\n".join(map(json.dumps, steps)) + "\n]")
    # A line for each step, so that a search for a failing one shows just that.
    text = json.dumps(release)[:-1] + ', "steps": {\n' + ",\n".join(sections) + "\n}}\n"
    (folder / "release.json").write_text(text)


def _check_portable(folder, local_paths):
    files = [path for path in folder.rglob("*") if path.is_file()]
    size = sum(path.stat().st_size for path in files)
    assert size < MOST_BYTES, f"The fixture has {size:,} bytes"
    for path in files:
        content = path.read_bytes()
        if path.suffix == ".gz":
            content = gzip.decompress(content)
        elif path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        assert not [local for local in local_paths if bytes(local) in content], path
    print(f"Recorded {size:,} bytes. Commit {folder}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", help="the release's version, such as 1.0.0")
    parser.add_argument("checkout", type=Path, help="a checkout of that release")
    options = parser.parse_args()
    folder = HERE / options.name
    if folder.exists():
        parser.error(f"{folder} exists, and a recorded release is never changed.")
    folder.mkdir()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            record(folder, options.checkout.resolve(), Path(scratch))
    except BaseException:
        shutil.rmtree(folder)
        raise


if __name__ == "__main__":
    main()
