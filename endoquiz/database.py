"""Bringing the database up to date before a command runs."""

from django.conf import settings
from django.core.management import call_command, get_commands, load_command_class
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from filelock import BaseFileLock, FileLock

from common.errors import Refusal

# These take the database as they find it. So do Django's core commands, except those below.
UNPREPARED = {"backup", "restore", "migrate"}
PREPARED_CORE = {"dumpdata", "loaddata", "runserver", "shell"}


def migration_lock() -> BaseFileLock:
    """Return the re-entrant lock that is held while the schema changes."""
    return FileLock(settings.DATA_DIR / "migrate.lock", is_singleton=True)


def prepare_for_command(name: str, *arguments: str) -> None:
    """Prepare the database if the command will use it. `--help` and bad arguments exit first."""
    app = get_commands().get(name)
    if app and name not in UNPREPARED and (app != "django.core" or name in PREPARED_CORE):
        parser = load_command_class(app, name).create_parser("endoquiz", name)
        parser.called_from_command_line = True
        parser.parse_args(arguments)
        prepare_database()


def has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def prepare_database() -> None:
    """Set up an empty database or upgrade the embedded one. Refuse to upgrade any other."""
    with migration_lock():
        if not has_pending_migrations():
            return
        if MigrationRecorder(connection).applied_migrations() and connection.vendor != "sqlite":
            raise Refusal("The database needs an upgrade. Back it up, then run `endoquiz migrate`.")
        call_command("migrate", verbosity=0, skip_checks=True)
