from typing import Any

from django.core.management.commands import migrate
from django.db import connection

from endoquiz.backups.schema import applied_migrations
from endoquiz.backups.writing import back_up_before_upgrade, record_backup
from endoquiz.database import migration_lock


class Command(migrate.Command):
    help = "Upgrade the database. The embedded one is backed up first."

    def handle(self, *args: Any, **options: Any) -> None:
        with migration_lock():
            self.needs_backup = connection.vendor == "sqlite" and bool(applied_migrations())
            self.backed_up = False
            super().handle(*args, **options)
            if self.backed_up:
                record_backup("database, before an upgrade")

    def migration_progress_callback(
        self, action: str, migration: Any = None, fake: bool = False
    ) -> None:
        """Back up just before the first change, which `--plan` and `--check` never reach."""
        if self.needs_backup and action in ("apply_start", "unapply_start"):
            self.needs_backup, self.backed_up = False, True
            copy = back_up_before_upgrade()
            self.stderr.write(f"Upgrading the database. A copy is in {copy}", style_func=str)
        super().migration_progress_callback(action, migration, fake)
