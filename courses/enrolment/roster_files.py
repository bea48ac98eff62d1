"""Reading a list of trainees."""

import unicodedata
from typing import NamedTuple

from common.errors import Refusal
from common.tables.reading import Record, read_records
from common.text import fold, is_missing, plain_name, quoted, words

MAX_ROSTER_ROWS = 1000

_LOGINS = ["username", "sign-in name", "login", "user", "user id"]
_EMAILS = ["email", "email address", "mail"]
_NAMES = ["full name", "name", "display name", "trainee", "learner", "student", "student name"]
_FIRST_NAMES = ["first name", "given name", "forename"]
_LAST_NAMES = ["last name", "surname", "family name"]


class RosterEntry(NamedTuple):
    row: int
    username: str
    full_name: str


def read_roster(data: bytes, name: str) -> list[RosterEntry]:
    """Read a roster. The sign-in name is the username, else the email address, else the name."""
    records = read_records(
        data,
        name,
        {"username": [*_LOGINS, *_EMAILS, *_NAMES, *_LAST_NAMES]},
        {
            "login": _LOGINS,
            "email": _EMAILS,
            "full name": _NAMES,
            "first name": _FIRST_NAMES,
            "last name": _LAST_NAMES,
        },
    )
    if not records:
        raise Refusal(f"{name} has nobody below its header.")
    if len(records) > MAX_ROSTER_ROWS:
        raise Refusal(f"{name} has more than {MAX_ROSTER_ROWS:,} rows. Split it.")
    entries: dict[str, RosterEntry] = {}
    for record in records:
        entry = _entry(record, name)
        first = entries.setdefault(fold(entry.username), entry)
        if fold(first.full_name) != fold(entry.full_name):
            raise Refusal(
                f"{name}, rows {first.row} and {entry.row}: two people would both sign in as "
                f"{quoted(entry.username)}. Give each their own name in a column “username”."
            )
    return list(entries.values())


def _entry(record: Record, name: str) -> RosterEntry:
    first, last, whole = record["first name"], record["last name"], record["full name"]
    # Beside one part of the name, a column headed "Name" may hold just the other part.
    if {*words(first).split(), *words(last).split()} <= {*words(whole).split()}:
        full_name = plain_name(whole)
    else:
        full_name = plain_name(f"{first or whole} {last or (whole if first else '')}")
    given = [record[key] for key in ("login", "email") if not is_missing(record[key])]
    username = plain_name(given[0]) if given else words(full_name.lower()).replace(" ", ".")
    if not username:
        raise Refusal(f"{name}, row {record.row}: there is no username, email address or name.")
    return RosterEntry(record.row, unicodedata.normalize("NFKC", username), full_name)
