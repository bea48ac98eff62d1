import os
import time

import pytest

from common.errors import Refusal
from jobs.isolation import isolated


def test_a_call_runs_in_another_process_which_is_reused():
    assert isolated(os.getpid) == isolated(os.getpid) != os.getpid()


def test_an_error_comes_back_as_itself():
    with pytest.raises(ValueError, match="invalid literal"):
        isolated(int, "x")


def test_a_crash_fails_alone():
    with pytest.raises(Refusal, match="crashed"):
        isolated(os._exit, 1)
    assert isolated(int, "7") == 7


def test_a_hang_fails_alone():
    with pytest.raises(Refusal, match="stopped after"):
        isolated(time.sleep, 600, timeout=0.2)
    assert isolated(int, "7") == 7
