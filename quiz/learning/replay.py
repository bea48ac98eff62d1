"""Running the learner model over a log of answers to cases of unknown difficulty."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from common.errors import Refusal
from common.tables.reading import Record, read_records
from common.text import fold, quoted
from quiz.learning.learner import (
    TARGET_MARGIN,
    AnswerEvent,
    CaseEstimate,
    LearnerState,
    advance,
    chance,
)
from quiz.learning.memory import NEVER, answer_weight

_CASE_SD = 1.3
# A new case starts at the mean of its class so far; a newcomer's target stands for this many.
_IMAGINED_CASES = 3
_OUTCOMES = dict.fromkeys(["1", "1.0", "true", "yes", "correct"], True) | dict.fromkeys(
    ["0", "0.0", "false", "no", "incorrect", "wrong"], False
)


class LoggedAnswer(NamedTuple):
    learner: str
    case: str
    diagnosis: str
    correct: bool
    time: float = 0.0


def read_log(data: bytes, name: str) -> list[LoggedAnswer]:
    records = read_records(data, name, ["learner", "case", "diagnosis", "correct"], ["answered_at"])
    if not records:
        raise Refusal(f"{name} has no answers below its header.")
    timed = any(record["answered_at"] for record in records)
    return [_answer(record, f"{name}, row {record.row}", timed) for record in records]


def predict(log: Iterable[LoggedAnswer]) -> list[float]:
    """Predict each answer's chance of success, from the rows before it alone."""
    states: dict[str, LearnerState] = defaultdict(LearnerState)
    cases: dict[tuple[str, str], CaseEstimate] = {}
    class_sums: dict[str, float] = defaultdict(lambda: _IMAGINED_CASES * -TARGET_MARGIN)
    class_sizes: dict[str, int] = defaultdict(lambda: _IMAGINED_CASES)
    labels: dict[str, int] = {}
    last_answered: dict[tuple[str, str], float] = {}
    predictions = []
    for learner, case, diagnosis, correct, time in log:
        label = labels.setdefault(diagnosis, len(labels))
        if (case, diagnosis) not in cases:
            mean = class_sums[diagnosis] / class_sizes[diagnosis]
            cases[case, diagnosis] = CaseEstimate(mean, _CASE_SD, label)
            class_sums[diagnosis] += mean
            class_sizes[diagnosis] += 1
        before = cases[case, diagnosis]
        predictions.append(chance(states[learner].skill_at(time), before))
        answered_at = last_answered.get((learner, case), NEVER)
        weight = answer_weight(answered_at, answered_at, time)
        # Only the diagnoses met so far are known, but there must be a second.
        event = AnswerEvent(before, range(max(len(labels), 2)), correct, weight, time)
        states[learner], cases[case, diagnosis] = advance(states[learner], event)
        class_sums[diagnosis] += cases[case, diagnosis].logit - before.logit
        last_answered[learner, case] = time
    return predictions


def log_loss(log: Sequence[LoggedAnswer], predictions: Sequence[float]) -> float:
    pairs = zip(log, predictions, strict=True)
    return -sum(math.log(p if answer.correct else 1 - p) for answer, p in pairs) / len(log)


def _answer(record: Record, where: str, timed: bool) -> LoggedAnswer:
    for column in ("learner", "case", "diagnosis"):
        if not record[column]:
            raise Refusal(f"{where}: the {column} is empty.")
    correct = _OUTCOMES.get(fold(record["correct"]))
    if correct is None:
        raise Refusal(f"{where}: correct is {quoted(record['correct'])}. Write 1 or 0.")
    try:
        time = datetime.fromisoformat(record["answered_at"]).timestamp() if timed else 0.0
    except (ValueError, OverflowError, OSError):
        raise Refusal(
            f"{where}: answered_at is {quoted(record['answered_at'])}. "
            "Write it like 2025-03-01T14:30:00, or remove the column."
        ) from None
    return LoggedAnswer(
        fold(record["learner"]), fold(record["case"]), fold(record["diagnosis"]), correct, time
    )
