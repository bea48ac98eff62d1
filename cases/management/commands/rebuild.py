from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from cases.collections.services import collection_named, rebuild_with
from common.arguments import add_pairs
from jobs.waiting import wait_for


class Command(BaseCommand):
    help = "Bring a collection's signatures, neighbours and difficulty up to date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        add_pairs(parser, "--set", "NAME=VALUE", "change a parameter of the method, and keep it")

    def handle(self, *, collection: str, **options: Any) -> None:
        wait_for(rebuild_with(collection_named(collection), dict(options["set"])))
