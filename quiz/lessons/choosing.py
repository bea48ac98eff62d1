"""Choosing the cases of an automatic lesson: clear examples, then look-alikes."""

import zlib
from collections import Counter
from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

from cases.models import Collection
from quiz.clear_examples import Candidate, candidates_by_class, clearest
from retrieval.models import Signature
from retrieval.vision.storage import neighbour_pairs

_LISTS_READ = 300  # of the cases that lie nearest to another class


class Planned(NamedTuple):
    """One page. Stored as a JSON list in `LessonProgress.outline`."""

    label_id: int | None  # of its clear examples, or None for a pair of look-alikes
    case_ids: list[int]


def choose_outline(collection: Collection) -> list[Planned]:
    classes = candidates_by_class(collection)
    allowance = {label_id: _allowance(len(cases)) for label_id, cases in classes.items()}
    most = 3 if len(classes) <= 3 else 2
    outline = []
    for label_id, cases in classes.items():
        examples = clearest(cases, min(most, ceil(allowance[label_id] / 2)))
        allowance[label_id] -= len(examples)
        outline.append(Planned(label_id, examples))
    shown = {case_id for page in outline for case_id in page.case_ids}
    by_id = {each.case_id: each for cases in classes.values() for each in cases}
    near = _near_pairs(collection, by_id)
    pairs = _choose_pairs(near, shown, allowance, count=3 if len(classes) <= 3 else 4)
    return outline + [Planned(None, _shuffled(pair)) for pair in pairs]


def _allowance(size: int) -> int:
    """Return how many of a class's cases may be shown. The rest stay unseen, for quizzes."""
    return max(size // 4, 2 if size >= 6 else 1)


def _near_pairs(
    collection: Collection, cases: Mapping[int, Candidate]
) -> list[tuple[Candidate, Candidate]]:
    """Return neighbours that differ in class and in patient, closest first."""
    signatures = Signature.objects.filter(index__collection=collection, index__live=True)
    rows = [r for r in signatures.values_list("position", "case", "other_class") if r[1] in cases]
    at = {position: cases[case_id] for position, case_id, _ in rows}
    lists = {position: neighbour_pairs(other_class) for position, _, other_class in rows}
    # The nearest of another class may be reserved or taken, so look further down some lists.
    nearest = sorted((found[0][1], position) for position, found in lists.items() if found)
    further = signatures.filter(position__in=[position for _, position in nearest[:_LISTS_READ]])
    for position, neighbours in further.values_list("position", "neighbours"):
        lists.setdefault(position, []).extend(neighbour_pairs(neighbours))
    ranked = sorted(
        (distance, at[own], at[other])
        for own, found in lists.items()
        for other, distance in found
        if own in at and other in at
    )
    return [
        (a, b) for _, a, b in ranked if a.label_id != b.label_id and a.patient_id != b.patient_id
    ]


def _choose_pairs(
    near: list[tuple[Candidate, Candidate]], shown: set[int], allowance: dict[int, int], count: int
) -> list[tuple[Candidate, Candidate]]:
    """Take the closest pairs of cases not yet shown, and no two classes twice before the others."""
    chosen: list[tuple[Candidate, Candidate]] = []
    taken, left = set(shown), Counter(allowance)
    compared: Counter[frozenset[int]] = Counter()

    def classes(pair: tuple[Candidate, Candidate]) -> frozenset[int]:
        return frozenset(each.label_id for each in pair)

    while len(chosen) < count:
        free = (p for p in near if all(left[c.label_id] and c.case_id not in taken for c in p))
        if not (pair := min(free, key=lambda pair: compared[classes(pair)], default=None)):
            break
        chosen.append(pair)
        compared[classes(pair)] += 1
        taken.update(each.case_id for each in pair)
        left.subtract(classes(pair))
    # A bank too small to spare a pair compares two of its examples.
    return chosen or [pair for pair in near if all(c.case_id in shown for c in pair)][:1]


def _shuffled(pair: tuple[Candidate, Candidate]) -> list[int]:
    """Order a pair so that, when it is projected, left and right say nothing of the diagnosis."""
    ids = sorted(each.case_id for each in pair)
    return ids[::-1] if zlib.crc32(str(ids).encode()) % 2 else ids
