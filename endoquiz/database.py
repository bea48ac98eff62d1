"""Bringing the database up to date before a command runs."""

import sys

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from jobs.core.refusal import Refusal


def prepare_database(*, upgrade: bool = False) -> None:
    """Create an empty database or upgrade the embedded one. Others wait for `upgrade`."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        in_use = bool(executor.loader.applied_migrations)
        if in_use and connection.vendor != "sqlite" and not upgrade:
            raise Refusal("The database needs an upgrade. Back it up, then run `endoquiz migrate`.")
        if in_use and connection.vendor == "sqlite":
            # Imported late, since backups themselves prepare the database.
            from endoquiz.backups.writing import back_up_before_upgrade

            print(
                f"Upgrading the database. A copy is in {back_up_before_upgrade()}", file=sys.stderr
            )
        call_command("migrate", verbosity=0, skip_checks=True)
