from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.checks import Tags
from django.core.management.base import BaseCommand

from common.progress import terminal_report
from endoquiz.backups.writing import back_up, record_backup


class Command(BaseCommand):
    help = "Write the database and the media to one archive. The server may keep running."
    requires_system_checks = [Tags.models]  # the others import every page, and so NumPy

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="the zip to create")

    def handle(self, *, file: Path, **options: Any) -> None:
        for path in back_up(file, terminal_report()):
            self.stderr.write(f"Not in the backup, because it was already missing: {path}")
        if not record_backup("database and media"):
            self.stderr.write("Not in the audit log: the database is read-only, full or older.")
        self.stdout.write(f"Backed up to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
