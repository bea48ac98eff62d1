"""Simulated trainees' quizzes on real pictures, through the services that pages and API use."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np

from benchmarks.quiz.levels import imported

QUIZZES, QUIZZES_EACH, ALWAYS_RIGHT = 200, 10, 20
KINDS: list[dict[str, Any]] = [
    *({"level": level} for level in range(1, 6)),
    {"level": 1},
    {"level": 5},
    *({"policy": policy} for policy in ("adaptive", "random", "easy_to_hard")),
]
_numbers = count()


def newcomer() -> Any:
    from accounts.models import User

    return User.objects.create(username=f"simulated-{next(_numbers)}")


def play(trainee: Any, collection: Any, choose: Callable[[Any], str], **options: Any) -> Iterator:
    """Take a quiz, and yield the feedback on each answer."""
    from quiz.feedback.services import Feedback
    from quiz.taking.answering import record_answer
    from quiz.taking.next_item import next_item
    from quiz.taking.starting import start_quiz

    quiz = start_quiz(trainee, collection, **options)
    while item := next_item(trainee, quiz.pk):
        yield Feedback(record_answer(trainee, item.pk, choose(item.case.label)))


def report_feedback(collection: Any) -> None:
    rng, labels = np.random.default_rng(0), list(collection.labels.all())

    def choose(truth: Any) -> str:
        others = [label for label in labels if label != truth]
        return str(truth if rng.random() < 0.6 else others[rng.integers(len(others))])

    by_level, checks = defaultdict(list), []
    for number in range(QUIZZES):
        if number % QUIZZES_EACH == 0:
            trainee, kinds = newcomer(), rng.permutation(len(KINDS))
        options = KINDS[kinds[number % QUIZZES_EACH]]
        for each in play(trainee, collection, choose, **options):
            shown = {example.case.label_id for example in each.examples}
            wanted = each.case.label_id, each.answer.choice_id
            checks.append((each.answer.correct, *(label in shown for label in wanted)))
            if level := options.get("level"):
                row = each.item.quiz.target_difficulty, each.item.difficulty, each.level.number
                by_level[level].append((*row, each.case.label == labels[0]))
    correct, has_truth, has_choice = np.array(checks).T
    print(f"{QUIZZES} quizzes. A case of the true diagnosis: {has_truth.sum()} of {len(checks)}.")
    print(f"After a miss, of the chosen one: {has_choice[~correct].sum()} of {(~correct).sum()}.")
    print("Level, cases, target, mean, first class, named within a level, ", end="")
    print("no harder than level 1's median")
    median = np.median([row[1] for row in by_level[1]])
    for level, rows in sorted(by_level.items()):
        target, difficulty, named, first = np.array(rows).T
        print(
            f"{level}  {len(rows)}  {target.mean():.3f}  {difficulty.mean():.3f}  "
            f"{first.mean():.1%}  {np.mean(abs(named - level) <= 1):.1%}  "
            f"{np.mean(difficulty <= median):.1%}"
        )


def report_always_right(collection: Any, length: int) -> None:
    runs = []
    for _ in range(ALWAYS_RIGHT):
        trainee = newcomer()
        quizzes = (play(trainee, collection, str, length=length) for _ in range(40 // length))
        runs.append([(each.item.difficulty, each.level.number) for q in quizzes for each in q])
    print(f"Always right, in quizzes of {length}. Each ten of 40; last no easier than first:")
    means = np.reshape(runs, (ALWAYS_RIGHT, 4, 10, 2)).mean(axis=2)
    for name, tens in (("difficulty", means[..., 0]), ("level in its class", means[..., 1])):
        rising = (tens[:, 3] >= tens[:, 0]).sum()
        print(f"  {name} {tens.mean(axis=0).round(2)}; {rising} of {len(tens)}")


def report_one_class(collection: Any) -> None:
    from quiz.progress.services import progress

    for label in collection.labels.all():
        shown = []
        for _ in range(5):
            trainee = newcomer()
            list(play(trainee, collection, lambda _, name=label.name: name))  # type: ignore[misc]
            expected = progress(trainee, collection).curve[-1].expected_accuracy
            shown.append(f"{expected and expected.value:.0%}")
        share = label.cases.count() / collection.cases.count()
        print(f"Ten times {label}, which is {share:.0%} of the cases: expected", *shown)


def main() -> None:
    with imported(__doc__) as name:
        from cases.collections.services import collection_named

        collection = collection_named(name)
        for length in (40, 10):
            report_always_right(collection, length)
        report_one_class(collection)
        report_feedback(collection)


if __name__ == "__main__":
    main()
