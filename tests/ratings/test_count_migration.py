"""Release 1's counts of positive votes, after the upgrade that stores them by class."""

import json
import os
import subprocess
import sys

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import F

from ratings.importing.rating_sets import current_ratings
from ratings.importing.storing import undo_import
from ratings.models import RatingCount, RatingImport
from tests.support.installation import ROOT, installation

pytestmark = pytest.mark.database


def test_counts_keep_their_votes_and_can_still_be_undone():
    with installation("postgresql" if os.environ.get("DATABASE_URL") else "sqlite") as site:
        site.environment["DJANGO_SETTINGS_MODULE"] = "endoquiz.settings"
        code = f"import django; django.setup(); from {__name__} import upgrade; upgrade()"
        done = subprocess.run(
            [sys.executable, "-c", code],
            env=site.environment,
            cwd=ROOT,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    upgraded, undone = json.loads(done.stdout)
    assert upgraded == [
        ["a", "", {"benign": 6, "neoplastic": 1}],
        ["b", "expert", {"neoplastic": 4}],
        ["b", "non_expert", {"benign": 3}],
    ]
    assert undone == [["a", "", {"benign": 2, "neoplastic": 3}], *upgraded[1:]]


def upgrade():
    """Fill release 1's tables, upgrade, and print the counts before and after an undo."""
    released = [("difficulty", "0002_difficulties")]
    executor = MigrationExecutor(connection)
    executor.migrate(released)
    old = executor.loader.project_state(released).apps.get_model
    for name in ("another", "study"):
        collection = old("cases", "Collection").objects.create(name=name)
        own = {"collection": collection}
        label = old("cases", "Label").objects.create(**own, name="neoplastic", positive=True)
        old("cases", "Label").objects.create(**own, name="benign", positive=False)
        patient = old("cases", "Patient").objects.create(**own, pseudonym="any")
        a, b = (
            old("cases", "Case").objects.create(**own, name=name, patient=patient, label=label)
            for name in "ab"
        )
        first, second = (old("difficulty", "RatingImport").objects.create(**own) for _ in "12")
        for record, case, expertise, readers, positive, current in (
            (first, a, "", 5, 3, False),
            (first, b, "expert", 4, 4, True),
            (first, b, "non_expert", 3, 0, True),
            (second, a, "", 7, 1, True),
        ):
            old("difficulty", "RatingCount").with_replaced.create(
                rating_import=record,
                case=case,
                expertise=expertise,
                readers=readers,
                positive_votes=positive,
                current=current,
            )
    call_command("migrate", verbosity=0)
    record = RatingImport.objects.get(pk=second.pk)
    assert not RatingCount.with_replaced.exclude(label__collection=F("case__collection")).exists()
    upgraded = current_ratings(record.collection).counts
    undo_import(record)
    print(json.dumps([upgraded, current_ratings(record.collection).counts]))
