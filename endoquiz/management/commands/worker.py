from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from common.errors import Refusal
from jobs.worker import run_worker


class Command(BaseCommand):
    help = "Run one more Celery worker until Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--threads", type=int, default=1, help="jobs at once (default: 1)")

    def handle(self, *, threads: int, **options: Any) -> None:
        if threads < 1:
            raise Refusal("--threads must be at least 1.")
        run_worker(threads)
