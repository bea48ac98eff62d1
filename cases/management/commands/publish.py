from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from cases.checking.publishing import publish
from cases.collections.services import collection_named
from cases.editing.converting import request_masking
from cases.rebuilds import latest_rebuild, wait_for_rebuild
from common.errors import Refusal
from common.text import counted, quoted
from jobs.waiting import wait_for


class Command(BaseCommand):
    help = "Publish a collection's drafts, so that trainees can be shown them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")

    def handle(self, *, collection: str, **options: Any) -> None:
        found = collection_named(collection)
        if found.media.filter(draft=True, pending_mask__isnull=False).exists():
            wait_for(request_masking(found))
        published, held_back = publish(found)
        if published:
            self.stdout.write(f"Published {counted(published, 'case')}.")
            wait_for_rebuild(latest_rebuild(found))
        elif not held_back:
            self.stdout.write("The collection has no drafts.")
        if held_back:
            raise Refusal(
                f"{counted(len(held_back), 'case')} stayed in draft, as a new mask is not applied: "
                f"{', '.join(map(quoted, held_back[:10]))}{', …' * (len(held_back) > 10)}."
            )
