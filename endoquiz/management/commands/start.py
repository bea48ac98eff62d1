from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from accounts.models import Role, User
from common.errors import Refusal
from endoquiz.capacity import MAX_PROCESSES, web_processes
from endoquiz.server import serve


class Command(BaseCommand):
    help = "Run the web server and a worker until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--processes", type=int, help="web processes (default: one for each core, up to 4)"
        )

    def handle(self, *, host: str, port: int, processes: int | None, **options: Any) -> None:
        if processes is not None and not 1 <= processes <= MAX_PROCESSES:
            raise Refusal(f"--processes must be from 1 to {MAX_PROCESSES}.")
        serve(host, port, web_processes(processes), self._announce)

    def _announce(self, url: str) -> None:
        self.stdout.write(f"EndoQuiz is at {url} and its data is in {settings.DATA_DIR}")
        if not User.objects.filter(role=Role.ADMIN).exists():
            self.stdout.write("To sign in, run: endoquiz add_user NAME --role admin")
        self.stdout.flush()
