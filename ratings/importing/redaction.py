"""Rewriting the stored names of rating files, which may hold an erased patient's pseudonym."""

import re
from collections.abc import Callable, Iterable
from itertools import product

from django.db import transaction

from cases.models import Collection
from common.text import fold
from ratings.importing.identities import MOST_FILE_NAME, file_suffixes
from ratings.models import RatingImport, RatingUpload, Reader

_CUTS = (MOST_FILE_NAME, 50)  # release 1 kept more of a name
# A reader outlasts the import that named them if a later one has their ratings too. The file is
# then known only by its extension, or by having been cut short.
_ANY_FILE = (r"(?:[^()]|\([^()]*\))*\.(?i:csv|tsv|tab|txt|dat|xls[xm]?|imrmc)") + "".join(
    rf"|.{{{length}}}(?=(?:, \d+)?\)$)" for length in _CUTS
)


def redact_file_names(collection: Collection, redact: Callable[[str], str]) -> None:
    """Apply `redact` to the files' names in imports, pending uploads and readers' names.

    Do not redact the imports' names first: they show which part of a reader's name is a file's.
    """
    with transaction.atomic():
        _redact_readers(collection, redact)
        for model in (RatingImport, RatingUpload):
            rows = model._base_manager.filter(collection=collection)
            for pk, name in list(rows.values_list("pk", "name")):
                if (redacted := redact(name)) != name:
                    rows.filter(pk=pk).update(name=redacted)


def _redact_readers(collection: Collection, redact: Callable[[str], str]) -> None:
    imports = RatingImport.with_hidden.filter(collection=collection)
    files = _redacted_files(imports.values_list("name", flat=True), redact)
    known = [re.escape(file) for file in sorted(files, key=len, reverse=True)]
    suffix = re.compile(rf" \(({'|'.join([*known, _ANY_FILE])})(?:, \d+)?\)")
    readers = list(Reader.with_hidden.filter(collection=collection).order_by("pk"))
    names = {name for reader in readers for name in (reader.name, reader.imported_as)}
    found = {match[0]: match[1] for name in names for match in suffix.finditer(name)}
    used = set(map(fold, names))
    changed = set()
    for old, file in sorted(found.items()):
        if (redacted := files[file] if file in files else redact(file)) == file:
            continue
        # A file's readers keep one suffix, by which a later export finds them again.
        panel = [reader for reader in readers if old in reader.name or old in reader.imported_as]
        names = {name for r in panel for name in (r.name, r.imported_as) if old in name}
        new = next(
            new
            for new in file_suffixes(redacted)
            if used.isdisjoint(fold(name.replace(old, new)) for name in names)
        )
        used |= {fold(name.replace(old, new)) for name in names}
        for reader in panel:
            reader.name = reader.name.replace(old, new)
            reader.imported_as = reader.imported_as.replace(old, new)
        changed |= set(panel)
    Reader.with_hidden.bulk_update(changed, ["name", "imported_as"], batch_size=500)


def _redacted_files(files: Iterable[str], redact: Callable[[str], str]) -> dict[str, str]:
    """Map each file's name, cut as in a reader's, to its redaction. The cut may split a word."""
    redactions: dict[str, str] = {}
    for file, length in product(files, _CUTS):
        cut = file[:length]
        if redactions.get(cut, cut) == cut:
            redactions[cut] = redact(file)[:length]
    return redactions
