"""Removing the IP addresses and locations that survey tools record."""

import re
from dataclasses import replace

from common.tables.reading import HEADER_SEARCH_ROWS, Table
from common.text import words
from ratings.layouts.catalogue import Catalogue

_PLACE = re.compile(
    "((geo ?)?location|gps|geo|geo ?ip)? ?(lat|latitude|lon|lng|longitude|coordinates)"
    "|(your )?((geo ?)?location|gps|city|town|country|(post(al)?|zip) ?code|address)"
)
_NETWORK = re.compile("(remote |client |user )?(ip ?(address|addr|adresse)?|adresse ip)")
_ADDRESS = re.compile(r"(\d{1,3}\.){3}\d{1,3}|([\da-f]{0,4}:){3,7}[\da-f.]{1,15}", re.IGNORECASE)


def without_locations(table: Table, catalogue: Catalogue) -> Table:
    """Blank the location columns below their heading, and any cell that is an IP address.

    This comes before the layout is known, so that a wrong guess cannot keep them.
    """
    places: set[int] = set()
    networks: set[int] = set()
    rows = []
    for at, row in enumerate(table.rows):
        cells = tuple(
            ""
            if (
                (column in places and not (_is_heading(cell) or cell.startswith('{"')))
                # "IP" is also someone's initials, and "IP Address" a kind of Qualtrics response.
                or (column in networks and re.search(r"\d+[.:]\w+[.:]", cell))
                or (len(cell) > 6 and _ADDRESS.fullmatch(cell))
            )
            and not (catalogue.case(cell) or catalogue.spelt_out(cell))
            else cell
            for column, cell in enumerate(row.cells)
        )
        if at < HEADER_SEARCH_ROWS and len(cells) > 1:
            places |= {column for column, cell in enumerate(cells) if _is_heading(cell)}
            networks |= {c for c, cell in enumerate(cells) if _NETWORK.fullmatch(words(cell))}
        rows.append(row if cells == row.cells else replace(row, cells=cells))
    return replace(table, rows=tuple(rows))


def _is_heading(cell: str) -> bool:
    return bool(_PLACE.fullmatch(words(cell)))
