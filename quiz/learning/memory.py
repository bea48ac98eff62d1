"""Which diagnoses a trainee has been shown, and when, so that recall is not taken for skill."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from common.arrays import Flags, Integers

_DAY = 86_400
FRESH_SECONDS = 7 * _DAY
FAMILIAR_WEIGHT = 0.5
# A missed case is due again after this many other answers, or after a day.
COMEBACK_ANSWERS = 15

NEVER = -np.inf
_NOT_MISSED = -1
# Times are Unix seconds. `missed_turn` is the number of answers given before the latest one to
# this case, if that one was wrong.
_TRACE = np.dtype(
    [("case", "<i8"), ("revealed_at", "<f8"), ("answered_at", "<f8"), ("missed_turn", "<i4")]
)


def answer_weight(revealed_at: float, answered_at: float, now: float) -> float:
    """Return an answer's weight as evidence of skill, from when its case was last seen."""
    if now - answered_at <= FRESH_SECONDS:
        return 0.0
    return 1.0 if revealed_at == NEVER else FAMILIAR_WEIGHT


@dataclass(frozen=True)
class Memory:
    """A trace for each case met so far, in order of case id.

    It is stored as one packed array, since every draw reads all of it.
    """

    traces: NDArray[np.void] = field(default_factory=lambda: np.empty(0, _TRACE))

    @classmethod
    def unpack(cls, data: bytes | memoryview) -> Self:
        return cls(np.frombuffer(data, _TRACE))

    def pack(self) -> bytes:
        return self.traces.tobytes()

    def recall(self, case_ids: Integers) -> NDArray[np.void]:
        """Return the traces of these cases, blank for those never met."""
        if not len(self.traces):
            return _blank(case_ids)
        at = np.minimum(np.searchsorted(self.traces["case"], case_ids), len(self.traces) - 1)
        found = self.traces.take(at)
        unmet = found["case"] != case_ids
        found["case"] = case_ids
        found["revealed_at"][unmet] = found["answered_at"][unmet] = NEVER
        found["missed_turn"][unmet] = _NOT_MISSED
        return found

    def weight(self, case_id: int, now: float) -> float:
        trace = self.recall(np.array([case_id]))[0]
        return answer_weight(trace["revealed_at"], trace["answered_at"], now)

    @property
    def case_ids(self) -> list[int]:
        return list(self.traces["case"].tolist())

    @property
    def missed(self) -> NDArray[np.void]:
        return self.traces[self.traces["missed_turn"] != _NOT_MISSED]

    def due(self, turn: int, now: float) -> Integers:
        """Return the missed cases whose gap has passed."""
        missed = self.missed
        passed = (turn - missed["missed_turn"] > COMEBACK_ANSWERS) | (
            now - missed["answered_at"] > _DAY
        )
        return missed["case"][passed]

    def recent(self, case_ids: Integers, now: float) -> Flags:
        """Return which of these cases were answered too lately for an answer to count."""
        return now - self.recall(case_ids)["answered_at"] <= FRESH_SECONDS

    def after_seeing(self, case_ids: Iterable[int], now: float) -> "Memory":
        """Return the memory after these cases were shown with their diagnoses."""
        shown = np.unique(np.fromiter(case_ids, np.int64))
        new = shown[self.recall(shown)["revealed_at"] == NEVER]
        traces = np.insert(self.traces, np.searchsorted(self.traces["case"], new), _blank(new))
        traces["revealed_at"][np.searchsorted(traces["case"], shown)] = now
        return Memory(traces)

    def after_answer(
        self, case_id: int, correct: bool, examples: Sequence[int], turn: int, now: float
    ) -> "Memory":
        """Return the memory after an answer whose feedback also revealed `examples`."""
        traces = self.after_seeing([case_id, *examples], now).traces
        at = np.searchsorted(traces["case"], case_id)
        traces["answered_at"][at] = now
        traces["missed_turn"][at] = _NOT_MISSED if correct else turn
        return Memory(traces)

    def regraded(self, missed_turns: Mapping[int, int]) -> "Memory":
        """Return the same memory with only these cases, by id, counted as missed."""
        traces = self.traces.copy()
        traces["missed_turn"] = [missed_turns.get(c, _NOT_MISSED) for c in traces["case"].tolist()]
        return Memory(traces)


def _blank(case_ids: Integers) -> NDArray[np.void]:
    traces = np.empty(len(case_ids), _TRACE)
    traces["case"] = case_ids
    traces["revealed_at"] = traces["answered_at"] = NEVER
    traces["missed_turn"] = _NOT_MISSED
    return traces
