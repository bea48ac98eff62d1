"""Telling from its name whether a class is the one that must not be missed."""

from collections.abc import Sequence

from common.text import words

POSITIVE = {"neoplastic", "neoplasia", "malignant", "cancer", "carcinoma", "adenoma"}
POSITIVE |= {"dysplastic", "dysplasia", "atypical", "abnormal", "positive"}
NEGATIVE = {"benign", "normal", "healthy", "hyperplastic", "negative"}
NEGATIONS = ("no ", "non ", "not ", "non")


def evident_positive(names: Sequence[str]) -> str | None:
    """The positive one among one or two class names, or None where the names do not say."""
    plain = {name: words(name) for name in names}

    def leaning(text: str) -> int:
        negated = any(text == no + other for no in NEGATIONS for other in plain.values())
        return (text in POSITIVE) - (text in NEGATIVE or negated)

    ranked = sorted(names, key=lambda name: leaning(plain[name]))
    lowest = leaning(plain[ranked[0]]) if len(ranked) > 1 else 0
    return ranked[-1] if leaning(plain[ranked[-1]]) > lowest else None
