from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from common.progress import terminal_report
from endoquiz.backups.restoring import restore


class Command(BaseCommand):
    help = "Restore a backup into an empty installation, on either kind of database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="a zip made by `backup`")

    def handle(self, *, file: Path, **options: Any) -> None:
        contents = restore(file, terminal_report())
        made = datetime.fromisoformat(contents.created_at)
        self.stdout.write(
            f"Restored the backup of {made:%Y-%m-%d %H:%M} UTC: "
            f"{sum(contents.rows.values()):,} rows and {contents.files:,} files."
        )
