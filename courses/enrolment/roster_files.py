"""Reading a list of trainees."""

from typing import NamedTuple

from accounts.names import name_key, normalize_name
from common.errors import Refusal
from common.tables.reading import Record, read_records
from common.text import is_missing, plain_name, quoted, words

MAX_ROSTER_ROWS = 1000

_LOGINS = ["username", "sign-in name", "login", "user", "user id"]
_EMAILS = ["email", "email address", "mail"]
_NAMES = ["full name", "name", "display name", "trainee", "learner", "student", "student name"]
_FIRST_NAMES = ["first name", "given name", "forename"]
_LAST_NAMES = ["last name", "surname", "family name"]
_TITLES = {"dr", "prof", "mr", "mrs", "ms"}


class RosterEntry(NamedTuple):
    row: int
    username: str
    full_name: str
    email: str
    by_name_alone: bool
    cell: str = ""  # of the further column that was asked for


def read_roster(data: bytes, name: str, column: str = "") -> list[RosterEntry]:
    """Read a roster. The sign-in name is the username, else the email address, else the name.

    Rows that share a sign-in name are one person. The file must also have any `column` named.
    """
    records = read_records(
        data,
        name,
        {"username": [*_LOGINS, *_EMAILS, *_NAMES, *_LAST_NAMES]}
        | ({column: [column]} if column else {}),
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
    entries = [_entry(record, name) for record in records]
    if column:
        entries = [
            each._replace(cell=record[column])
            for each, record in zip(entries, records, strict=True)
        ]
    earlier: dict[str, RosterEntry] = {}
    for entry in entries:
        key = name_key(entry.username)
        other = earlier.get(key)
        if other and not _one_person(other, entry):
            raise Refusal(
                f"{name}, rows {other.row} and {entry.row}: two people would both sign in as "
                f"{quoted(entry.username)}. Give each their own name in a column “username”, "
                "or remove one row if they are the same person."
            )
        if not (other and other.email):
            earlier[key] = entry
    return entries


def same_full_name(one: str, other: str) -> bool:
    """Return whether two full names agree, apart from order, accents, punctuation and titles."""
    return _name_parts(one) == _name_parts(other)


def _name_parts(full_name: str) -> list[str]:
    return sorted(part for part in words(full_name.lower()).split() if part not in _TITLES)


def _one_person(one: RosterEntry, other: RosterEntry) -> bool:
    """Return whether two rows with one username are surely one person. Namesakes are common."""
    return (
        not (one.by_name_alone or other.by_name_alone)
        and len({name_key(one.email), name_key(other.email)} - {""}) < 2
        and same_full_name(one.full_name, other.full_name)
    )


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
    email = "" if is_missing(record["email"]) else record["email"]
    return RosterEntry(record.row, normalize_name(username), full_name, email, not given)
