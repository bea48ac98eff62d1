import csv
import io
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from django.core.management import call_command
from django.urls import reverse
from scipy.special import expit

from common.proportions import Estimate
from difficulty.fitting import recalibrate
from difficulty.lists import evaluation
from difficulty.prediction.answer_check import AnswerCheck, check_prediction
from difficulty.prediction.correlation import Correlation
from difficulty.prediction.evidence import NO_READINGS, FirstAnswer, observations
from difficulty.prediction.trust import Grade, assess_answers
from tests.difficulty.studies import simulated_answers, study_collection
from tests.support.factories import rebuild
from tests.support.practice import Player, ready_collection
from tests.support.simulated_practice import practise, simulated_world

CASES = 60
CLASSES, PATIENTS = np.arange(CASES) % 2, np.arange(CASES) // 2
PREDICTED = np.linspace(0.1, 0.6, CASES)


def checked(answers, predicted=PREDICTED):
    observed = observations(NO_READINGS, answers, range(CASES), CLASSES)
    return check_prediction(predicted, CLASSES, PATIENTS, observed)


def answered(chance_wrong, weight=1.0):
    """Each row of `chance_wrong` is a trainee, who answers in an order of their own."""
    rng = np.random.default_rng(0)
    weights = np.broadcast_to(weight, chance_wrong.shape)
    return [
        FirstAnswer(learner, case, bool(rng.random() > row[case]), weights[learner, case])
        for learner, row in enumerate(chance_wrong)
        for case in rng.permutation(CASES).tolist()
        if not np.isnan(row[case])
    ]


@pytest.mark.parametrize(
    ("r", "grades"), [(0, {Grade.UNCHECKED, Grade.UNPROVEN}), (0.7, {Grade.MODERATE})]
)
def test_adaptive_quizzes_tell_a_useful_prediction_from_a_useless_one(r, grades):
    rng = np.random.default_rng(0)
    world = simulated_world(CASES, r, rng)
    observed = next(islice(practise(world, rng, "adaptive"), 9, None))
    check, _ = check_prediction(world.predicted, CLASSES, PATIENTS, observed)
    assert assess_answers(check).grade in grades


def test_the_implied_difficulty_owes_nothing_to_the_prediction():
    answers = answered(np.tile(PREDICTED, (20, 1)))
    (check, found), (opposite, same) = checked(answers), checked(answers, 1 - PREDICTED)
    np.testing.assert_array_equal(found, same)
    assert check.overall.pearson.value == pytest.approx(-opposite.overall.pearson.value)
    assert check.overall.pearson.value > 0.6


def test_hard_cases_that_went_to_strong_trainees_still_look_hard():
    truth, ability = np.linspace(-2, 2, CASES), np.linspace(-1.5, 1.5, 200)[:, None]
    chances = np.where(abs(truth - ability) < 1.2, expit(truth - ability - 1), np.nan)
    _, found = checked(answered(chances))
    raw, implied = (
        np.corrcoef(truth, each)[0, 1] for each in (found.wrong / found.answers, found.implied)
    )
    assert implied > raw + 0.05


def test_remembering_the_easy_cases_does_not_confirm_the_prediction():
    shown = np.random.default_rng(1).random((40, CASES)) < np.linspace(0.8, 0, CASES)
    chances = np.where(shown, 0.02, 0.4)
    assert checked(answered(chances))[0].within_class.pearson.low > 0.3
    check, _ = checked(answered(chances, np.where(shown, 0.5, 1)))
    assert check.within_class.pearson.low < 0
    assert (check.answers, check.left_out) == ((~shown).sum(), shown.sum())


def test_weak_trainees_who_choose_high_levels_do_not_confirm_the_prediction():
    rng = np.random.default_rng(0)
    levels = np.arange(100) % 5 - 2
    asked = abs(np.linspace(-2.5, 2.5, CASES) - levels[:, None]) < 1
    chances = expit(0.5 * levels + rng.normal(-1, 0.3, 100))[:, None]  # whatever the case
    answers = answered(np.where(asked, chances, np.nan))
    assert assess_answers(checked(answers)[0]).grade == Grade.MODERATE
    check, _ = checked([answer._replace(level=levels[answer.learner]) for answer in answers])
    assert assess_answers(check).grade in (Grade.UNCHECKED, Grade.UNPROVEN)


@pytest.mark.parametrize(
    ("trainees", "cases", "enough"),
    [(5, 40, True), (14, 15, True), (4, 60, False), (5, 39, False), (20, 14, False)],
)
def test_too_few_answers_trainees_or_cases_give_no_figures(trainees, cases, enough):
    chances = np.tile(np.where(np.arange(CASES) < cases, 0.3, np.nan), (trainees, 1))
    check, found = checked(answered(chances))
    assert check.overall.cases == len(found.case) == (cases if enough else 0)
    assert ("at least 200 answers" in assess_answers(check).sentence) != enough


def test_cases_that_do_not_differ_are_not_said_to():
    check, found = checked(answered(np.full((30, CASES), 0.3)))
    assert found.implied.std() < 0.55 * (found.wrong / found.answers).std()
    assert check.ceiling < 0.75


def test_knowing_the_harder_class_earns_no_trust():
    rng = np.random.default_rng(2)
    truth = expit(rng.normal(-2, 1, CASES) + 2 * CLASSES)
    check, _ = checked(
        answered(np.tile(truth, (30, 1))), 0.2 + 0.3 * CLASSES + rng.random(CASES) / 20
    )
    assert check.overall.pearson.low > 0.3
    assert assess_answers(check).grade == Grade.UNPROVEN


@pytest.mark.parametrize("chance", [0.0, 1.0, np.nan])
def test_answers_that_are_all_alike_or_absent_give_no_verdict(chance):
    asked = np.random.default_rng(0).random((20, CASES)) < PREDICTED
    check, _ = checked(answered(np.where(asked, chance, np.nan)))
    assert check.within_class.pearson.value is None
    assert assess_answers(check).grade == Grade.UNCHECKED


@pytest.mark.parametrize(
    ("r", "p", "changes", "grade"),
    [
        (0.75, 0.001, {}, Grade.GOOD),
        (0.25, 0.001, {}, Grade.MODERATE),
        (0.25, 0.001, {"ceiling": 0.9}, Grade.WEAK),
        (0.25, 0.03, {}, Grade.UNCHECKED),
        (0.25, 0.03, {"ceiling": 0.9}, Grade.WEAK),
        (0.1, 0.2, {"ceiling": 0.9}, Grade.UNPROVEN),
        (0.0, 0.5, {}, Grade.UNCHECKED),
        (0.0, 0.5, {"answers": 2000}, Grade.UNPROVEN),
    ],
)
def test_the_grades(r, p, changes, grade):
    correlation = Correlation(100, Estimate(r, r - 0.15, r + 0.15), p=p)
    check = AnswerCheck(1000, 0, 20, correlation, correlation, 0.6)
    assert assess_answers(replace(check, **changes)).grade == grade


@pytest.fixture
def get(client_of, admin):
    client = client_of(admin)
    return lambda route, *args: client.get(reverse(f"difficulty:{route}", args=args))


@pytest.mark.django_db
def test_a_collection_without_ratings_gets_a_verdict_from_its_trainees(get, capsys):
    collection = study_collection(rated=0)
    page = get("dashboard", collection.pk).text
    assert "uncalibrated" in page
    assert reverse("rounds", args=[collection.pk]) in page
    assert get("figure", collection.pk, "trainees").status_code == 404

    recalibrate(collection, simulated_answers(collection))
    report, page = evaluation(collection), get("dashboard", collection.pk).text
    assert report["trust"] == report["trainees"]["trust"]
    assert report["trust"]["grade"] in ("moderate", "good")
    assert report["trust"]["sentence"] in page
    assert "uncalibrated" not in page
    call_command("evaluate", collection.name)
    assert "Trainees: 720 first answers by 30" in capsys.readouterr().out

    data = get("figure_data", collection.pk, "trainees").content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(data)))
    for name, suffix in (("overall", ""), ("within_class", "_within_class")):
        pairs = [
            [float(row[f"{side}{suffix}"]) for row in rows] for side in ("predicted", "implied")
        ]
        assert np.corrcoef(pairs)[0, 1] == pytest.approx(
            report["trainees"][name]["pearson"]["value"]
        )

    collection.cases.filter(name="case-00").delete()
    assert "case-00" not in get("figure_data", collection.pk, "trainees").text
    assert get("figure", collection.pk, "trainees_within_class").status_code == 200


@pytest.mark.django_db
@pytest.mark.usefixtures("rough_charts")
def test_where_readers_and_trainees_disagree_both_are_shown(get):
    collection = study_collection()
    by_readers = evaluation(collection)["trust"]
    answers = simulated_answers(collection)
    recalibrate(collection, [answer._replace(correct=not answer.correct) for answer in answers])
    report, page = evaluation(collection), get("dashboard", collection.pk).text
    assert report["trust"] == by_readers
    assert report["trainees"]["trust"]["grade"] == "unproven"
    assert by_readers["sentence"] in page
    assert report["trainees"]["trust"]["sentence"] in page


@pytest.mark.django_db
def test_a_rebuild_checks_a_model_that_release_1_left_unchecked(get, trainee, client_of):
    player = Player(client_of(trainee), ready_collection())
    collection = player.collection
    player.play(player.start(length=2))
    collection.difficulty_models.update(answer_check=None, implied=None)
    assert evaluation(collection)["trainees"] is None
    assert "after the next quiz or rebuild" in get("dashboard", collection.pk).text
    collection.cases.filter(items=None).first().delete()
    assert evaluation(rebuild(collection))["trainees"]["answers"] == 2
    assert "too early to tell" in get("dashboard", collection.pk).text
