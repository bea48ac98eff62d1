"""Finding what the records of uploads and jobs say about cases that are erased."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

from django.db.models import QuerySet

from cases.models import Case, Media, Outcome, UploadEntry
from common.text import fold, quoted

ERASED = "[erased]"
# Any text is full of these, as counts, dates and numbers of files.
_BARE = re.compile(r"\d{1,3}|[a-z]")
# A number or a word. Thai, Lao and East Asian scripts put no space between words, so go by letter.
_TOKEN = re.compile(r"\d+|[^\W\d_\u0e00-\u0eff\u2e80-\U0010ffff]+|[^\W_]")


class StoredCase(NamedTuple):
    name: str
    patient: str
    checksums: frozenset[str]  # of its files


def stored_cases(cases: QuerySet[Case]) -> dict[int, StoredCase]:
    checksums = defaultdict(set)
    for pk, checksum in Media.objects.filter(case__in=cases).values_list("case", "checksum"):
        checksums[pk].add(checksum)
    return {
        pk: StoredCase(name, patient, frozenset(checksums[pk]))
        for pk, name, patient in cases.values_list("pk", "name", "patient__pseudonym")
    }


class Traces:
    """The names, pseudonyms and files by which the erased ones among `stored` can be recognised.

    `entries` are those of the collection's uploads, which know further names for them.
    """

    def __init__(
        self, stored: Mapping[int, StoredCase], erased: Container[int], entries: list[UploadEntry]
    ) -> None:
        cases = [case for pk, case in stored.items() if pk in erased]
        self._erased = erased
        self._names = {fold(case.name) for case in cases}
        self._patients = {fold(case.patient) for case in cases}
        self._checksums = {checksum for case in cases for checksum in case.checksums}

        rows = [entry for entry in entries if entry.row is not None]
        staying: list[StoredCase | UploadEntry] = [
            *(case for pk, case in stored.items() if pk not in erased),
            *(row for row in rows if row.outcome == Outcome.WAITING and not self._is_own(row)),
        ]
        kept = {word for each in staying for word in (each.name, each.patient)}
        # A pseudonym that was corrected in the app, unless it is someone else's.
        former = {fold(row.patient) for row in rows if row.case_id in erased and row.patient}
        self._patients |= former - {fold(each.patient) for each in staying}

        own = [row for row in rows if self._is_own(row)]
        named: list[StoredCase | UploadEntry] = [*cases, *own]
        words = {word for each in named for word in (each.name, each.patient)}
        self._quoted = {*map(quoted, {each.name for each in named} - kept)}
        by_name = _Redactor(words, kept)
        other_files = {row.file for row in rows if not self._is_own(row)}
        kept |= {file for file in other_files if by_name(file) == file}
        self.redact = _Redactor(words | {row.file for row in own}, kept)

    def concern(self, entry: UploadEntry) -> bool:
        """Return whether the entry is a row of one of the cases, or a stray file of theirs."""
        return self.redact(entry.file) != entry.file if entry.row is None else self._is_own(entry)

    def clean(self, entry: UploadEntry) -> bool:
        """Take the traces off an entry that stays, and return whether it had any."""
        before = entry.file, entry.message
        entry.file = self.redact(entry.file)
        for name in self._quoted if entry.message else ():
            entry.message = entry.message.replace(name, ERASED)
        return (entry.file, entry.message) != before

    def _is_own(self, row: UploadEntry) -> bool:
        return (
            row.case_id in self._erased
            or fold(row.name) in self._names
            or fold(row.patient) in self._patients
            or row.details.get("checksum") in self._checksums
        )


class _Redactor:
    """Replaces words in a text, but not within a name that is kept, as P1 is within P1-2.

    A word is found in any letter case and punctuation, but not in a longer word or number.
    """

    def __init__(self, words: set[str], kept: set[str]) -> None:
        self._exact = words - kept
        self._is_trace = {_key(word): True for word in words} | {_key(name): False for name in kept}
        self._longest = max(map(len, self._is_trace), default=0)
        self._known: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if text not in self._known:
            self._known[text] = self._redacted(text)
        return self._known[text]

    def _redacted(self, text: str) -> str:
        composed = unicodedata.normalize("NFC", text)  # macOS decomposes the names of files
        redacted = composed
        for start, end in reversed([*self._traces_in(composed)]):
            redacted = redacted[:start] + ERASED + redacted[end:]
        return text if redacted == composed else redacted

    def _traces_in(self, text: str) -> Iterator[tuple[int, int]]:
        tokens, done = [*_TOKEN.finditer(text)], 0
        for number, first in enumerate(tokens):
            if first.start() < done:
                continue
            key, longest = "", ""
            for token in tokens[number : number + self._longest]:
                key = _extended(key, token[0])
                if key in self._is_trace:
                    longest, done = key, token.end()
            if _BARE.fullmatch(longest) and not text.startswith("/", done):
                continue  # it is taken for a name only as a folder's
            if longest and (self._is_trace[longest] or text[first.start() : done] in self._exact):
                yield first.start(), done


def _key(name: str) -> str:
    return reduce(_extended, _TOKEN.findall(name), "")


def _extended(key: str, token: str) -> str:
    """Add a token to a key, which keeps no punctuation except that 1-2 is not 12."""
    return key + "-" * (key[-1:].isdecimal() and token.isdecimal()) + token.casefold()
