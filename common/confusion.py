"""A confusion matrix: how often each class was taken for each other."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

from common.proportions import Proportion

SHADES = 5
Key = TypeVar("Key", bound=Hashable)


class Cell(NamedTuple):
    chosen: str
    answers: Proportion  # of those on the row's class
    correct: bool

    @property
    def shade(self) -> int:
        """From 0, for no answer, to `SHADES`. Errors are rarer, so their scale is steeper."""
        share = self.answers.value or 0
        return math.ceil(SHADES * (share if self.correct else math.sqrt(share)))


class Row(NamedTuple):
    name: str
    cells: list[Cell]
    correct: Proportion


@dataclass(frozen=True)
class Confusion:
    """`counts[true][chosen]`, in the order of `classes`. `asdict` gives its JSON form.

    Pages show it with `{% include "_confusion.html" with confusion=… caption="…" %}`.
    """

    classes: list[str]
    counts: list[list[int]]

    @classmethod
    def of(
        cls,
        names: Mapping[Key, str],
        answers: Iterable[tuple[Key, Key]] | Mapping[tuple[Key, Key], int],
    ) -> Self:
        """Count pairs of true and chosen class, given singly or with their numbers.

        `names` holds every class in order, by whatever the pairs hold, such as a label's id.
        """
        place = {key: position for position, key in enumerate(names)}
        counts = [[0] * len(names) for _ in names]
        for (true, chosen), number in Counter(answers).items():
            counts[place[true]][place[chosen]] += int(number)
        return cls(list(names.values()), counts)

    @property
    def total(self) -> int:
        return sum(map(sum, self.counts))

    @property
    def worth_showing(self) -> bool:
        """With two classes, the accuracy on each says as much."""
        return len(self.classes) > 2 and self.total > 0

    @property
    def rows(self) -> list[Row]:
        rows = []
        for true, counts in enumerate(self.counts):
            cells = [
                Cell(self.classes[chosen], Proportion(count, sum(counts)), chosen == true)
                for chosen, count in enumerate(counts)
            ]
            rows.append(Row(self.classes[true], cells, cells[true].answers))
        return rows

    @property
    def commonest_error(self) -> tuple[str, Cell] | None:
        """The true class and the cell with the most wrong answers, if there are any."""
        errors = [
            (row.name, cell)
            for row in self.rows
            for cell in row.cells
            if cell.answers.hits and not cell.correct
        ]
        return max(errors, key=lambda error: error[1].answers.hits, default=None)

    def table(self) -> list[list[str | int]]:
        """Return a heading and a row for each true class, for a CSV file."""
        rows: list[list[str | int]] = [["diagnosis", *(f"called {name}" for name in self.classes)]]
        for name, counts in zip(self.classes, self.counts, strict=True):
            rows.append([name, *counts])
        return rows

    def lines(self) -> list[str]:
        """Return the matrix for a terminal, with the columns numbered as the rows are."""
        names = [f"{number} {name}" for number, name in enumerate(self.classes, 1)]
        rows = [
            ("True, and called:", range(1, len(names) + 1)),
            *zip(names, self.counts, strict=True),
        ]
        width = max(len(name) for name, _ in rows)
        return [f"  {name:{width}}" + "".join(f"{n:>8}" for n in row) for name, row in rows]
