import io
import json

import pytest
from django.core.management import call_command

from common.errors import Refusal
from quiz.learning.replay import predict, read_log
from tests.support.real_data import real_data

HEADER = "learner,case,diagnosis,correct\n"


def predictions(text):
    return predict(read_log(text.encode(), "log.csv"))


def test_the_elbow_log():
    output = io.StringIO()
    call_command("replay_answers", real_data("learners/elbow-answers.csv"), "--json", stdout=output)
    result = json.loads(output.getvalue())
    assert len(result["predictions"]) == 18_080
    assert result["log_loss"] <= 0.495


def test_a_prediction_uses_only_earlier_rows():
    rows = [f"{n % 3},c{n % 7},{'abc'[n % 7 % 3]},{n % 2}\n" for n in range(21)]
    whole = predictions(HEADER + "".join(rows))
    for kept in (1, 2, 9):
        flipped = rows[kept - 1][:-2] + f"{kept % 2}\n"
        assert predictions(HEADER + "".join(rows[: kept - 1]) + flipped) == whole[:kept]


def test_a_repeat_counts_only_after_a_week():
    def chance_after_repeat(day):
        header = HEADER.strip() + ",answered_at\n"
        rows = f"1,a,x,1,2025-01-01\n1,a,x,{{}},2025-01-{day}\n1,b,x,1,2025-02-01\n"
        return [predictions(header + rows.format(correct))[2] for correct in (0, 1)]

    wrong, right = chance_after_repeat("02")
    assert wrong == right
    wrong, right = chance_after_repeat("20")
    assert wrong < right


def test_a_spreadsheets_spelling_gives_the_same_result():
    saved = "Correct;Learner;Case;Diagnosis\r\nTRUE;ann;a;X\r\n\r\nFALSE; Ann ;b;x\r\n"
    assert predictions(saved) == predictions(HEADER + "ann,a,x,1\nann,b,x,0\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no answers"),
        ("learner,case\n1,a\n", "has no column"),
        (HEADER + "1,a,x,1\n1,b,x,2\n", "row 3: correct is"),
        (HEADER + ",a,x,1\n", "row 2: the learner is empty"),
        (HEADER.strip() + ",answered_at\n1,a,x,1,noon\n", "row 2: answered_at is"),
    ],
)
def test_a_bad_log_is_refused_with_its_row(text, message):
    with pytest.raises(Refusal, match=message):
        predictions(text)
