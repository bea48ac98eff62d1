import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from endoquiz.turns import TakingTurns

FOR_EVER = 600


def test_requests_run_one_at_a_time_even_if_they_fail():
    running, overlaps, all_asked = [], [], threading.Barrier(4)

    def application(number, start_response):
        running.append(number)
        threading.Event().wait(0.01)  # as a call to the database lets other threads run
        overlaps.append(len(running))
        running.remove(number)
        return [b"%d" % (6 // number)]

    def request(number):
        all_asked.wait()
        return turns(number, None)

    turns = TakingTurns(application, head_start=FOR_EVER)
    with ThreadPoolExecutor(4) as pool:
        failing, *others = [pool.submit(request, number) for number in range(4)]
    with pytest.raises(ZeroDivisionError):
        failing.result()
    assert [each.result() for each in others] == [[b"6"], [b"3"], [b"2"]]
    assert turns(6, None) == [b"1"]
    assert overlaps == [1] * 5


def test_slow_requests_are_overtaken():
    all_begun = threading.Barrier(3, timeout=30)
    turns = TakingTurns(lambda environ, start_response: all_begun.wait(), head_start=0.01)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(turns, [{}] * 3, [None] * 3)) == {0, 1, 2}
