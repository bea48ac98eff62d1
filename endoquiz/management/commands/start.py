from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from accounts.models import Role, User
from endoquiz.server import serve


class Command(BaseCommand):
    help = "Run the web server and a worker until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        serve(host, port, self._announce)

    def _announce(self, url: str) -> None:
        self.stdout.write(f"EndoQuiz is at {url} and its data is in {settings.DATA_DIR}")
        if not User.objects.filter(role=Role.ADMIN).exists():
            self.stdout.write("To sign in, run: endoquiz add_user NAME --role admin")
        self.stdout.flush()
