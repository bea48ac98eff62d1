"""Matching a file's readers to those that the collection has, perhaps under another name.

A form's export calls a reader by their e-mail address and the study's spreadsheet "Expert 1".
Taking them for two people would count every rating twice.
"""

from collections.abc import Iterable, Mapping

from common.text import fold
from ratings.layouts.catalogue import name_parts

Answers = Mapping[str, str]  # the label that one reader gave each case

# Good readers often agree where they are right. Making the same mistakes is what identifies them.
_ERRORS_OF_A_PANEL = 3
_ERRORS_OF_ONE_READER = 10
_CORRECTED_SHARE = 0.05
_MOST_NEAR_COMPARISONS = 10_000


def same_names(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Match names to known ones, ignoring letter case, spacing and leading zeros."""
    names, free = list(names), list(known)
    matches: dict[str, str] = {}
    for key in (fold, name_parts):
        taken = set(matches.values())
        by_key = {key(name): name for name in free if name not in taken}
        for name in names:
            if name not in matches and key(name) and key(name) in by_key:
                matches[name] = by_key.pop(key(name))
    return matches


def same_answers(
    new: Mapping[str, Answers], known: Mapping[str, Answers], truths: Answers
) -> dict[str, str]:
    """Match readers whose answers are too alike to be two people's."""

    def errors(name: str) -> int:
        return sum(label != truths[case] for case, label in new[name].items())

    by_answers: dict[frozenset[tuple[str, str]], list[str]] = {}
    for name, answers in known.items():
        by_answers.setdefault(frozenset(answers.items()), []).append(name)
    matches = {
        name: alike.pop(0)
        for name, answers in new.items()
        if (alike := by_answers.get(frozenset(answers.items())))
    }
    needed = _ERRORS_OF_A_PANEL if len(matches) > 1 else _ERRORS_OF_ONE_READER
    # In two large panels, some pairs agree by chance.
    if sum(map(errors, matches)) < needed or len(matches) < min(len(new), len(known)) / 2:
        return {}
    others = [name for name in new if name not in matches]
    free = sorted(known.keys() - set(matches.values()))
    if len(others) * len(free) <= _MOST_NEAR_COMPARISONS:
        for name in others:
            if near := [other for other in free if _nearly_equal(new[name], known[other])]:
                matches[name] = near[0]
                free.remove(near[0])
    return matches


def _nearly_equal(first: Answers, second: Answers) -> bool:
    cases = first.keys() | second.keys()
    differing = sum(first.get(case) != second.get(case) for case in cases)
    return differing <= _CORRECTED_SHARE * len(cases)
