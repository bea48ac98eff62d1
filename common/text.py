"""Tidying, comparing and quoting users' text, and reading numbers from it."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from itertools import islice

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_ESCAPED = re.compile(r"""'([=+\-@].*)|="([^"]*)\"""", re.DOTALL)
_WHOLE = re.compile(r"(\d+)[.,]0")
_TYPOGRAPHY = str.maketrans("‐‑‒–—−‘’“”", "------''\"\"")
_MISSING = frozenset({"", "-", "--", ".", "na", "n/a", "#n/a", "nan", "null", "<na>"})
_NUMBER = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}([, ']\d{3})+|\d*)(\.\d*)?(e[+-]?\d+)?"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}([. ']\d{3})+|\d*)(,\d*)?(e[+-]?\d+)?"),
}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def tidy(text: str) -> str:
    """Strip invisible characters, outer spaces and a spreadsheet's formula escapes."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    text = text.strip()
    if text.startswith(("'", "=")) and (escaped := _ESCAPED.fullmatch(text)):
        return (escaped[1] or escaped[2]).strip()
    return text


def plain_name(text: str) -> str:
    """Collapse whitespace, and restore the 12 that data frames and spreadsheets write as 12.0."""
    text = " ".join(text.split())
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def fold(text: str) -> str:
    """Return a key for comparing names that ignores letter case and spacing."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return plain_name(text).casefold()


def words(text: str) -> str:
    """Return a looser key for headings: "Case_ID", "case.id" and "CaseID" all give "case id"."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    letters = unicodedata.normalize("NFKD", text).casefold()
    return " ".join(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters)))


def is_missing(text: str) -> bool:
    """Return whether the cell is empty or holds a marker for no value, such as NA or "-"."""
    return fold(text) in _MISSING


def quoted(text: str) -> str:
    """Quote and shorten text for a message."""
    text = " ".join(text.split())
    return f"“{text if len(text) <= 60 else text[:57] + '…'}”"


def decimal_mark(texts: Iterable[str]) -> str:
    """Return the decimal mark of the first number that can be read only one way, or ""."""
    for text in map(fold, texts):
        if not _EITHER_WAY.fullmatch(text):
            marks = [mark for mark, number in _NUMBER.items() if number.fullmatch(text)]
            if len(marks) == 1 and any(map(str.isdigit, text)):
                return marks[0]
    return ""


def parse_number(text: str, mark: str = "") -> float:
    """Read a finite number. `mark` is the file's decimal mark, which settles what 1,234 means.

    Raises ValueError with a phrase that completes a sentence about the cell.
    """
    text = fold(text)
    if _EITHER_WAY.fullmatch(text):
        if not mark and "," in text:
            raise ValueError("may have a decimal comma or a thousands separator; use a point")
        mark = mark or "."
    else:
        mark = "." if _NUMBER["."].fullmatch(text) else ","
    digits = re.sub("[, ']" if mark == "." else "[. ']", "", text).replace(",", ".")
    if _NUMBER[mark].fullmatch(text) and re.match(r"[+-]?\.?\d", digits):
        number = float(digits)
        if math.isfinite(number):
            return number
    raise ValueError("is not a number")


def listed(things: Collection[str], most: int = 5) -> str:
    shown = ", ".join(islice(things, most))
    return shown + (f" and {len(things) - most:,} more" if len(things) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
