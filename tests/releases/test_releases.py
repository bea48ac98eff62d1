"""What each release wrote still opens, and what it promised still holds. See record.py."""

import gzip
import json
import os
import zipfile
from itertools import islice
from pathlib import Path

import psycopg
import pytest

from tests.support.installation import installation

from .comparing import differences

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/release.json"))
assert RELEASES, "Without a recorded release these tests would be skipped"
ON_POSTGRESQL = bool(os.environ.get("DATABASE_URL"))

pytestmark = [
    pytest.mark.database,
    pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name),
]


@pytest.fixture
def site():
    with installation("postgresql" if ON_POSTGRESQL else "sqlite") as installed:
        for name in [name for name in installed.environment if name.startswith("ENDOQUIZ_")]:
            if name != "ENDOQUIZ_DATA":
                del installed.environment[name]
        yield installed


def test_an_upgraded_installation_keeps_every_promise(site, release):
    data = Path(site.environment["ENDOQUIZ_DATA"])
    with zipfile.ZipFile(release / "data.zip") as archive:
        archive.extractall(data)
    if ON_POSTGRESQL:
        (data / "endoquiz.sqlite3").unlink()
        with psycopg.connect(site.environment["DATABASE_URL"]) as database:
            database.execute(gzip.decompress((release / "postgresql.sql.gz").read_bytes()))
        site.run("migrate")
    check(site, release)


def test_a_restored_backup_gives_the_same_results_and_finishes_its_work(site, release):
    site.run("restore", release / "backup.zip")
    check(site, release, ["stored", "resumed", "jobs"])


def check(site, release, sections=None):
    target = site.folder / "found.json"
    arguments = str(release), str(target), sections
    site.python(f"from {__package__}.replay import replay; replay(*{arguments})")
    found, broken = json.loads(target.read_text()), []
    assert found.keys() >= set(sections or ["promises"])
    if kept := set(found.pop("promises", [])):
        promised = (release / "promises.txt").read_text("utf-8").splitlines()
        broken += [f"No longer true: {line}" for line in promised if line not in kept]
    steps = json.loads((release / "release.json").read_text("utf-8"))["steps"]
    for section in sections or steps:
        for step, result in zip(steps[section], found[section], strict=True):
            lines = islice(differences(step, result), 5)
            broken += [f"{section}: {step['do']}: {line}" for line in lines]
    if broken:
        pytest.fail("\n".join([f"Release {release.name} is broken:", *broken]), pytrace=False)
