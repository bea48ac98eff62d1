from typing import Any

from django.core.management.base import BaseCommand

from common.errors import Refusal
from common.progress import terminal_report
from endoquiz.backups.checking import file_faults


class Command(BaseCommand):
    help = "Check each case's original against its checksum, and that its copies still decode."

    def handle(self, **options: Any) -> None:
        faults = 0
        for fault in file_faults(terminal_report()):
            self.stdout.write(fault)
            faults += 1
        if faults:
            raise Refusal(f"Files missing or damaged: {faults}. Copy them back from a backup.")
        self.stdout.write("All stored files are intact.")
