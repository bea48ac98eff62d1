"""Which readers could have seen the reference diagnoses, and how.

A reader has no account, so they are taken for any that has their name or address, or that was
signed in on the browser in which they answered.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from common.text import words
from quiz.learning.memory import NEVER, Memory
from ratings.models import Reading

_TITLES = frozenset({"dr", "prof", "professor", "med", "md", "phd", "mr", "mrs", "ms"})


def exposures(collection: Collection, readings: Sequence[Reading]) -> dict[int, str]:
    """Return a sentence for each reader who could have seen the reference, by the reading's id."""
    found = {}
    accounts = _accounts_of(readings)
    for reading in readings:
        ways = [
            (*way, f"The account {user.username}, {tie}, ")
            for user, tie in accounts[reading.pk].items()
            if (way := _way_to_see(collection, reading, user))
        ]
        if reading.knows_reference:
            found[reading.pk] = "Marked by an instructor."
        elif ways:
            _, how, who = min(ways)
            found[reading.pk] = who + how
    return found


def _accounts_of(readings: Sequence[Reading]) -> dict[int, dict[User, str]]:
    """Return each reading's likely accounts, with what ties them to it."""
    by_name, by_address = defaultdict(list), {}
    for pk, username, full_name in User.objects.values_list("pk", "username", "first_name"):
        by_address[username.casefold()] = pk  # a roster signs people in by their address
        for name in {_name_key(username.partition("@")[0]), _name_key(full_name)} - {()}:
            by_name[name].append(pk)
    ties: dict[int, dict[int, str]] = {}
    for reading in readings:
        named = by_name.get(_name_key(reading.name), [])
        ties[reading.pk] = dict.fromkeys(named, "which has their name")
        if pk := by_address.get(reading.email.casefold(), 0):
            ties[reading.pk][pk] = "which has their address"
    signed_in = Reading.accounts.through.objects.filter(reading__in=readings)
    for reading_id, pk in signed_in.values_list("reading", "user"):
        ties[reading_id][pk] = "which was signed in as they answered"
    users = User.objects.in_bulk({pk for tied in ties.values() for pk in tied})
    return {
        reading_id: {users[pk]: tie for pk, tie in tied.items() if pk in users}
        for reading_id, tied in ties.items()
    }


def _name_key(name: str) -> tuple[str, ...]:
    """Return a key under which "Dr Ann Lee", "Lee, Ann" and "ann.lee" are one name."""
    return tuple(sorted(set(words(name).split()) - _TITLES))


def _way_to_see(collection: Collection, reading: Reading, user: User) -> tuple[int, str] | None:
    """Return how the account reaches the diagnoses, after a rank that puts the surest first."""
    if user.date_joined > (reading.finished_at or timezone.now()):
        return None
    if Collection.objects.managed_by(user).filter(pk=collection.pk).exists():
        return 0, "manages this collection."
    if ability := collection.abilities.filter(trainee=user).first():
        traces = Memory.unpack(ability.memory).traces
        revealed = set(traces["case"][traces["revealed_at"] != NEVER].tolist())
        if shown := len(revealed.intersection(reading.items.values_list("case", flat=True))):
            return 1, f"has been shown the diagnosis of {shown:,} of their cases."
    if Collection.objects.open_to(user).filter(pk=collection.pk).exists():
        return 2, "can open this collection’s atlas."
    return None
