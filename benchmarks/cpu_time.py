"""Timing for ratios."""

import time
from collections.abc import Callable


def least_cpu_times(*functions: Callable[[], object], rounds: int) -> list[float]:
    """Each function's best time in seconds. They take turns, so that load affects them alike."""
    times: list[list[float]] = [[] for _ in functions]
    for _ in range(rounds):
        for function, own in zip(functions, times, strict=True):
            start = time.process_time()
            function()
            own.append(time.process_time() - start)
    return [min(own) for own in times]
