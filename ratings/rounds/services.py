"""What an instructor does with a round: start it, add readers, and give out or withdraw links.

Every write to a round, a reader's too, first locks the collection, as storing ratings must.
"""

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from random import Random
from typing import Any, NamedTuple
from uuid import uuid4

from django.db import transaction
from django.db.models import Count, Q

from accounts.audit.recording import Kind, record
from accounts.mail.models import Mail
from cases.collections.services import lock_collection, lock_row
from cases.models import Collection
from common import limits
from common.errors import Conflict, Refusal
from common.text import counted, fold, listed, plain_name, quoted, tidy
from jobs.batches import insert_rows
from ratings.importing.storing import discard_import
from ratings.models import Rating, RatingImport, Reading, ReadingItem, Round
from ratings.rounds.dealing import deal, deal_to_latecomer
from ratings.rounds.ratings import follow_edit, lock_reading, rename_imports

_ROUND_GONE = "That round has just been deleted."


class Invitee(NamedTuple):
    name: str
    expertise: str = ""
    email: str = ""


def free_name(collection: Collection) -> str:
    taken = _round_names(collection)
    names = (f"Round {number}" for number in count(len(taken) + 1))
    return next(name for name in names if fold(name) not in taken)


def cases_named(collection: Collection, names: Iterable[str]) -> list[int]:
    """Return the ids of the named cases, all of which must be fit to show."""
    exact = dict(collection.cases.servable().values_list("name", "pk"))
    loose = {fold(name): pk for name, pk in exact.items()}
    found = {name: exact.get(name) or loose.get(fold(name), 0) for name in names}
    if unknown := [quoted(name) for name, pk in found.items() if not pk]:
        raise Refusal(f"There is no published, active case called {listed(unknown)}.")
    return list(found.values())


@transaction.atomic
def create_round(
    collection: Collection,
    name: str,
    invitees: Sequence[Invitee],
    case_ids: Iterable[int],
    readers_per_case: int | None = None,
    instructions: str = "",
) -> Round:
    """Deal the cases to the readers, each of whom gets a link. By default all read every case."""
    lock_collection(collection)
    name = tidy(name) or free_name(collection)
    _require_free(name, _round_names(collection))
    servable = dict(collection.cases.servable().values_list("pk", "label"))
    classes = {case: servable[case] for case in case_ids if case in servable}
    if not classes:
        raise Refusal("Readers are shown only published cases with pictures, and there are none.")
    if collection.labels.count() < 2:
        raise Refusal("Readers need at least two diagnoses to choose from. Add a class first.")
    if len(classes) > limits.MAX_ROUND_CASES:
        raise Refusal(f"A round can have up to {limits.MAX_ROUND_CASES:,} cases.")
    invitees = _checked(invitees, [])
    per_case = readers_per_case or len(invitees)
    if per_case > len(invitees):
        raise Refusal(
            f"A case cannot go to {per_case} readers: there are only {len(invitees)} in the round."
        )
    if per_case * len(classes) < len(invitees):
        raise Refusal("Some readers would get no case. Add cases, or give each to more readers.")
    _check_size(per_case * len(classes))
    round = collection.rounds.create(
        name=name, instructions=tidy(instructions), readers_per_case=readers_per_case
    )
    round.cases.set(classes)
    readings = [_invite(round, invitee) for invitee in invitees]
    expertise = {reading.pk: reading.expertise for reading in readings}
    _store_items(deal(classes, expertise, per_case, _already_rated(round, readings), Random()))
    return round


@transaction.atomic
def add_readers(round: Round, invitees: Sequence[Invitee]) -> list[Reading]:
    """Add readers. Where cases are shared out, each gets those that have the fewest readers."""
    lock_row(round.collection, round, _ROUND_GONE)
    invitees = _checked(invitees, list(round.readings.values_list("name", flat=True)))
    classes = dict(round.cases.servable().values_list("pk", "label"))
    if not classes:
        raise Refusal("None of this round's cases can be shown any more. Start a new round.")
    items, share = ReadingItem.objects.filter(reading__round=round), len(classes)
    if round.readers_per_case:
        shares = round.readings.annotate(share=Count("items")).values_list("share", flat=True)
        share = min(share, max(shares, default=0) or share)
    _check_size(items.count() + share * len(invitees))
    to_come = Q(answered_at=None, reading__token__isnull=False)
    readers = Counter(items.filter(to_come | Q(label__isnull=False)).values_list("case", flat=True))
    readings = [_invite(round, invitee) for invitee in invitees]
    hands = {}
    for reading in readings:
        hands[reading.pk] = deal_to_latecomer(classes, readers, share, Random())
        readers.update(hands[reading.pk])
    _store_items(hands)
    return readings


@transaction.atomic
def edit_round(round: Round, **changes: str) -> None:
    """Change its `name` or `instructions`."""
    lock_row(round.collection, round, _ROUND_GONE)
    changes = {field: tidy(text) for field, text in changes.items()}
    if "name" in changes:
        changes["name"] = changes["name"] or round.name
        _require_free(changes["name"], _round_names(round.collection) - {fold(round.name)})
    Round.objects.filter(pk=round.pk).update(**changes)
    rename_imports(Reading.objects.filter(round=round.pk))


@transaction.atomic
def edit_reading(reading: Reading, **changes: Any) -> None:
    """Change its `name`, `expertise`, `email` or `knows_reference`. Its ratings follow."""
    lock_reading(reading)
    if "name" in changes:
        others = reading.round.readings.exclude(pk=reading.pk).values_list("name", flat=True)
        changes["name"] = _checked([Invitee(changes["name"])], list(others))[0].name
    row = Reading.objects.filter(pk=reading.pk)
    row.update(**changes)
    if "email" in changes:
        Mail.objects.filter(reading=reading).exclude(address=changes["email"]).delete()
    if changes.keys() & {"name", "expertise"}:
        reading.refresh_from_db()
        follow_edit(reading, changes)
        rename_imports(row)


@transaction.atomic
def withdraw_links(collection: Collection, readings: Iterable[Reading]) -> None:
    """Make their links lead nowhere. Answers and ratings stay."""
    lock_collection(collection)
    collection.readings.filter(pk__in=[reading.pk for reading in readings]).update(token=None)


@transaction.atomic
def replace_link(reading: Reading) -> None:
    """Give the reader a new link, at which they go on where they stopped."""
    lock_reading(reading)
    reading.token = _new_token()
    reading.save(update_fields=["token"])
    Mail.objects.filter(reading=reading).delete()  # or the new link would be shown as sent
    record(Kind.LINK_GIVEN, f"new link of reading {reading.pk}", collection=reading.collection)


@transaction.atomic
def delete_readings(collection: Collection, readings: Iterable[Reading]) -> list[RatingImport]:
    """Delete them with their answers. Discard and return the imports that were made of those."""
    lock_collection(collection)
    found = collection.readings.filter(pk__in=[reading.pk for reading in readings])
    imports = list(collection.rating_imports.filter(reading__in=found))
    for each in imports:
        discard_import(each)
    found.delete()
    return imports


def _round_names(collection: Collection) -> set[str]:
    return set(map(fold, collection.rounds.values_list("name", flat=True)))


def _require_free(name: str, taken: set[str]) -> None:
    if fold(name) in taken:
        raise Conflict(f"This collection already has a round called {quoted(name)}.")


def _checked(invitees: Sequence[Invitee], present: Sequence[str]) -> list[Invitee]:
    """Return them with tidy names that can be stored as readers', or refuse."""
    if not invitees:
        raise Refusal("Name at least one reader.")
    if len(invitees) + len(present) > limits.MAX_ROUND_READERS:
        raise Refusal(f"A round can have up to {counted(limits.MAX_ROUND_READERS, 'reader')}.")
    tidied = [each._replace(name=plain_name(tidy(each.name))) for each in invitees]
    taken = set(map(fold, present))
    for name, _, _ in tidied:
        if not 0 < len(name) <= limits.MAX_ROUND_NAME or name != tidy(name):
            raise Refusal(f"{quoted(name)} cannot be a reader's name.")
        if fold(name) in taken:
            raise Refusal(f"{quoted(name)} would be in the round twice. Give each their own name.")
        taken.add(fold(name))
    return tidied


def _check_size(answers: int) -> None:
    if answers > limits.MAX_ROUND_ANSWERS:
        raise Refusal(
            f"The round would ask for {answers:,} answers; the limit is "
            f"{limits.MAX_ROUND_ANSWERS:,}. Take fewer cases, or give each to fewer readers."
        )


def _new_token() -> str:
    return secrets.token_hex(16)  # without "-" or "_", at which mail programs may end a link


def _invite(round: Round, invitee: Invitee) -> Reading:
    return round.readings.create(
        collection=round.collection, token=_new_token(), **invitee._asdict()
    )


def _already_rated(round: Round, readings: Sequence[Reading]) -> set[tuple[int, int]]:
    """Return (reading, case) wherever a new answer would only replace that reader's rating."""
    by_name = {fold(reading.name): reading.pk for reading in readings}
    readers = round.collection.readers.values_list("pk", "name")
    known = {pk: by_name[fold(name)] for pk, name in readers if fold(name) in by_name}
    rated = Rating.objects.filter(reader__in=known).values_list("reader", "case")
    return {(known[reader], case) for reader, case in rated}


def _store_items(hands: dict[int, list[int]]) -> None:
    rows = [
        (uuid4().hex, reading, case, position, "")
        for reading, cases in hands.items()
        for position, case in enumerate(cases, 1)
    ]
    insert_rows(ReadingItem, ("id", "reading", "case", "position", "confidence"), rows)
