from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from cases.collections.services import collection_named, rebuild_with
from cases.editing.converting import request_reconversion
from cases.editing.originals import deidentify_original
from cases.rebuilds import wait_for_rebuild
from common.arguments import add_pairs
from common.errors import Refusal
from common.text import fold, quoted
from jobs.waiting import wait_for


class Command(BaseCommand):
    help = "Bring a collection's signatures, neighbours and difficulty up to date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        add_pairs(parser, "--set", "NAME=VALUE", "change a parameter of the method, and keep it")
        parser.add_argument(
            "--reconvert",
            action="append",
            default=[],
            metavar="CASE",
            help="first make this case's playable copy and description again from its original",
        )

    def handle(self, *, collection: str, reconvert: list[str], **options: Any) -> None:
        found = collection_named(collection)
        cases = {
            fold(case.name): case for case in found.cases.exclude(media=None).defer("features")
        }
        if unknown := [name for name in reconvert if fold(name) not in cases]:
            raise Refusal(f"The collection has no case {quoted(unknown[0])} with a file.")
        files = [media for name in reconvert for media in cases[fold(name)].media.all()]
        for media in files:
            deidentify_original(media)
            wait_for(request_reconversion(media))
        wait_for_rebuild(rebuild_with(found, dict(options["set"])))
