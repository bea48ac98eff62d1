"""Finding whether a rating file names a patient or one of their cases."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from common.errors import Refusal
from common.tables.reading import Table
from common.text import fold
from ratings.layouts import vocabulary
from ratings.layouts.catalogue import Catalogue, name_parts
from ratings.layouts.detection import find_layout
from ratings.layouts.layout import Choices, Role

# Any table is full of these, as codes, scores and readers. They are names only in some places.
_BARE = re.compile(r"(- )?\d{1,3}|\w")
_NAMING_COLUMNS = (vocabulary.CASE, vocabulary.PATIENT)


class Mentions:
    def __init__(self, pseudonym: str, cases: Iterable[str], catalogue: Catalogue) -> None:
        self._catalogue, self._cases = catalogue, set(cases)
        self._pseudonym = _key(pseudonym)
        keys = {self._pseudonym, *map(_key, self._cases)} - {""}
        self._others = set(map(_key, catalogue.references)) - keys
        nouns = f"(?:{vocabulary.CASE_NOUN.pattern}|patient|subject) "
        names = ((nouns if _BARE.fullmatch(key) else "") + re.escape(key) for key in keys)
        self._names = re.compile(rf"(?<!\S)(?:{'|'.join(names) or '(?!)'})(?!\S)")

    def in_file(self, tables: Sequence[Table], choices: Choices) -> bool:
        texts = {cell for table in tables for row in table.rows for cell in row.cells}
        texts |= {text for t in tables for text in (t.name, t.sheet, *t.hidden_sheets)}
        texts |= {*choices.columns, *choices.columns.values(), *choices.values, *choices.expertise}
        texts |= {text for name, values in choices.rows.items() for text in (name, *values)}
        if any(map(self._in_text, texts)):
            return True
        abouts = {choice.partition(":")[2].strip() for choice in choices.columns.values()}
        if not any(map(self._is_name, texts | abouts)):
            return False
        return any(map(self._is_name, abouts)) or any(
            any(map(self._is_name, self._identifiers(table, choices))) for table in tables
        )

    def _in_text(self, text: str) -> bool:
        key = _key(text)
        if _BARE.fullmatch(key) or key in self._others:
            return False
        return bool(self._names.search(key)) or self._catalogue.case_in(text) in self._cases

    def _is_name(self, text: str) -> bool:
        return bool(text) and (
            self._catalogue.case_in(text) in self._cases or _key(text) == self._pseudonym
        )

    def _identifiers(self, table: Table, choices: Choices) -> Iterator[str]:
        """Yield the cells and headings that stand for cases or patients, as found and as chosen."""
        layouts = [find_layout([table], self._catalogue, Choices())]
        if choices.columns and fold(choices.sheet) in ("", fold(table.sheet)):
            with suppress(Refusal):  # the choices are about another sheet
                layouts.append(find_layout([table], self._catalogue, choices))
        for layout in layouts:
            for column in layout.columns:
                if column.role is Role.CASE or column.is_named(*_NAMING_COLUMNS):
                    yield from column.headings
                    yield from (row.cell(column.position) for row in layout.rows)
                elif not layout.having(Role.CASE):
                    yield from column.headings


def _key(text: str) -> str:
    return " ".join(name_parts(text))
