"""The learner model on the elbow radiograph log, beside two simple predictors."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from scipy.special import expit

from benchmarks.data import DATA
from quiz.learning.replay import LoggedAnswer, log_loss, predict, read_log


def running_mean(log: Sequence[LoggedAnswer]) -> Iterator[float]:
    right, asked = Counter[str](), Counter[str]()
    for answer in log:
        yield (right[answer.case] + 1) / (asked[answer.case] + 2)
        right[answer.case] += answer.correct
        asked[answer.case] += 1


def elo(log: Sequence[LoggedAnswer]) -> Iterator[float]:
    ratings: dict[tuple[str, int], float] = defaultdict(float)
    games = Counter[tuple[str, int]]()
    for answer in log:
        learner, case = (answer.learner, 1), (answer.case, -1)
        chance = float(expit(ratings[learner] - ratings[case]))
        yield chance
        for player in (learner, case):
            ratings[player] += (
                player[1] * 0.8 / (1 + 0.05 * games[player]) * (answer.correct - chance)
            )
            games[player] += 1


def main() -> None:
    path = DATA / "learners" / "elbow-answers.csv"
    log = read_log(path.read_bytes(), path.name)
    learners = list(dict.fromkeys(answer.learner for answer in log))
    parts = {"whole log": set(learners), "first 30 learners": set(learners[:30])}
    parts["second half of the learners"] = set(learners[len(learners) // 2 :])
    for name, members in parts.items():
        part = [answer for answer in log if answer.learner in members]
        losses = (log_loss(part, list(method(part))) for method in (predict, elo, running_mean))
        print("{}: learner model {:.4f}, Elo {:.4f}, running mean {:.4f}".format(name, *losses))


if __name__ == "__main__":
    main()
