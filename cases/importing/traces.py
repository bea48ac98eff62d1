"""Finding what the records of uploads say about cases that are erased."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from cases.models import Case, UploadEntry
from common.text import fold, quoted

ERASED = "[erased]"


class StoredCase(NamedTuple):
    name: str
    patient: str
    checksum: str


def stored_cases(cases: QuerySet[Case]) -> dict[int, StoredCase]:
    rows = cases.values_list("pk", "name", "patient__pseudonym", "checksum")
    return {pk: StoredCase(*identity) for pk, *identity in rows}


class Traces:
    """The names, pseudonyms and files by which some cases can be recognised."""

    def __init__(self, cases: Iterable[StoredCase]) -> None:
        self._cases = list(cases)
        self._names = {fold(case.name) for case in self._cases}
        self._patients = {fold(case.patient) for case in self._cases}
        self._checksums = {case.checksum for case in self._cases if case.checksum}
        self._words = {word for case in self._cases for word in (case.name, case.patient)}

    def add_entry(self, entry: UploadEntry) -> None:
        """Count the entry's spellings and its file's name among the traces."""
        self._words |= {entry.name, entry.patient, entry.file} - {""}

    def redact(self, text: str) -> str:
        """Replace each trace that stands as a whole word, as in a file's name or a job's title."""
        if not self._words:
            return text
        traces = "|".join(map(re.escape, sorted(self._words, key=len, reverse=True)))
        return re.sub(rf"(?<![^\W_])(?:{traces})(?![^\W_])", ERASED, text, flags=re.IGNORECASE)

    def concern(self, entry: UploadEntry) -> bool:
        """Return whether the entry is a row of one of the cases, or a stray file of theirs."""
        if entry.row is None:
            return self.redact(entry.file) != entry.file
        return (
            fold(entry.name) in self._names
            or fold(entry.patient) in self._patients
            or entry.details.get("checksum") in self._checksums
        )

    def clean_entries(self, entries: Iterable[UploadEntry]) -> list[UploadEntry]:
        """Return the entries that do not concern the cases, with no case named in a message."""
        others = [entry for entry in entries if not self.concern(entry)]
        for entry in others:
            for case in self._cases if entry.message else ():
                entry.message = entry.message.replace(quoted(case.name), ERASED)
        return others
