"""Simulated trainees under the quizzes' own policies, whose answers recalibrate the bank."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.special import expit

from common.arrays import Floats, Integers
from difficulty.prediction.evidence import NO_READINGS, FirstAnswer, combine, observations
from difficulty.prediction.rasch import Observations
from quiz.learning.bank import Bank
from quiz.learning.learner import AnswerEvent, CaseEstimate, LearnerState, advance
from quiz.learning.memory import Memory
from quiz.learning.policies import POLICIES, QuizRequest, QuizState

QUIZZES, LENGTH, TRAINEES_PER_RECALIBRATION = 4, 10, 5
EXAMPLES, LESSON_CASES_PER_CLASS = 5, 3
LEARNING, RECALL = 0.7, 1.0  # logits: gained over all quizzes, and on a case that has been shown

# Whether one trainee is right, given the case, their earlier answers, and whether it was shown.
Trainee = Callable[[int, int, bool], bool]


@dataclass(frozen=True)
class World:
    predicted: Floats
    classes: Integers
    # Gives a numbered trainee, and the level that they choose if they do.
    trainee: Callable[[int], tuple[Trainee, int]]


def prediction(truth: Floats, classes: Integers, r: float, rng: np.random.Generator) -> Floats:
    """Predict each class's mean logit, and within the classes follow the truth by exactly `r`."""
    means = np.bincount(classes, truth) / np.bincount(classes)
    signal = truth - means[classes]
    known = np.column_stack([signal, np.eye(len(means))[classes]])
    noise = rng.normal(size=len(truth))
    noise -= known @ np.linalg.lstsq(known, noise)[0]
    guess = r * signal / signal.std() + np.sqrt(1 - r**2) * noise / noise.std()
    return expit(means[classes] + 0.8 * guess)


def simulated_world(cases: int, r: float, rng: np.random.Generator, rash: bool = False) -> World:
    """One class is a logit harder than the other. Strong trainees choose high levels.

    If `rash`, weak ones do, and cases differ little: high levels then fail with any prediction.
    """
    classes = np.arange(cases) % 2
    truth = rng.normal(-1.6, 0.3 if rash else 1.2, cases) + classes

    def trainee(_: int) -> tuple[Trainee, int]:
        ability, lean = rng.normal(0, 0.8), rng.normal(0, 0.4)

        def answer(case: int, earlier: int, shown: bool) -> bool:
            gain = LEARNING * earlier / (QUIZZES * LENGTH) + RECALL * shown
            margin = ability + lean * (2 * classes[case] - 1) + gain - truth[case]
            return bool(rng.random() < expit(margin))

        return answer, int(np.clip(round(3 + (-1.5 if rash else 1.5) * ability), 1, 5))

    return World(prediction(truth, classes, r, rng), classes, trainee)


def practise(world: World, rng: np.random.Generator, mode: str) -> Iterator[Observations]:
    """Yield everything answered so far, at each recalibration.

    Everyone first reads a lesson of the cases predicted to be easiest. Feedback shows the nearest
    cases in a plane of looks, one of whose axes is the prediction.
    """
    predicted, classes = world.predicted, world.classes
    ids = np.arange(len(predicted))
    looks = np.column_stack([predicted / predicted.std(), rng.normal(size=len(ids))])
    nearest = np.linalg.norm(looks[:, None] - looks, axis=2).argsort(axis=1)[:, 1:30]
    easiest = predicted.argsort()
    lesson = [easiest[classes[easiest] == c][:LESSON_CASES_PER_CLASS] for c in np.unique(classes)]
    taught = Memory().after_seeing(np.concatenate(lesson), -1)
    answers: list[FirstAnswer] = []
    for number in count():
        if number % TRAINEES_PER_RECALIBRATION == 0:
            observed = observations(NO_READINGS, answers, ids.tolist(), classes)
            if answers:
                yield observed
            working = combine(predicted, classes, observed)
            bank = Bank(ids, classes, working.difficulty, working.logit, working.logit_sd)
        given = _quizzes(bank, nearest, taught, *world.trainee(number), mode, rng)
        answers += [FirstAnswer(number, *each) for each in given]


def _quizzes(
    bank: Bank,
    nearest: Integers,
    memory: Memory,
    trainee: Trainee,
    level: int,
    mode: str,
    rng: np.random.Generator,
) -> Iterator[tuple[int, bool, float, int]]:
    """Yield each of one trainee's first answers, as in a FirstAnswer."""
    policy, state, classes = POLICIES[mode], LearnerState(), bank.classes
    for started in range(0, QUIZZES * LENGTH, LENGTH):
        request = QuizRequest(
            bank, bank, state.skill, LENGTH, level, [], memory=memory, now=started
        )
        plan = policy.plan(request, rng)
        allowed, later, target = np.ones(len(bank), bool), plan.case_ids, plan.target_difficulty
        for turn in range(started, started + LENGTH):
            clock = turn, started + LENGTH - turn, started, turn
            now = QuizState(bank, allowed, state.skill, memory, later, target or 0, *clock)
            case, later = policy.choose(now, rng)
            weight = memory.weight(case, turn)
            correct = trainee(case, turn, weight < 1)
            challenge = CaseEstimate(bank.logit[case], bank.logit_sd[case], bank.label[case])
            state, _ = advance(state, AnswerEvent(challenge, classes, correct, weight, turn))
            shown = [each for each in nearest[case].tolist() if each not in later][:EXAMPLES]
            memory = memory.after_answer(case, correct, shown, turn, turn)
            allowed[[case, *shown]] = False
            if weight:
                yield case, correct, weight, level - 3 if mode == "level" else 0
