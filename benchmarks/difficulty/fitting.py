"""CPU time of the predictions, the statistics and weighing answers, on synthetic banks."""

import time

import numpy as np
import statsmodels.api  # noqa: F401  (so that importing it is not timed)
from scipy.special import expit

from common.arrays import Floats
from difficulty.prediction.attributes import compute_attributes
from difficulty.prediction.evidence import FirstAnswer, combine, observations
from difficulty.prediction.inputs import IndexedCases
from difficulty.prediction.predictor import Predictor
from difficulty.prediction.readings import Readings
from difficulty.prediction.report import build_report
from difficulty.prediction.validation import fit_panels
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.neighbours import lopo_neighbours

# Up to 100 patients have a fold each, so 100 is the slowest number.
SIZES = (100, 100), (1645, 100), (10_000, 2500), (10_000, 100)
READERS, ANSWERS_PER_CASE = 6, 10


def synthetic(cases: int, patients: int) -> tuple[IndexedCases, Readings, Floats]:
    """Cases with embeddings as long as DINOv2's, all read by three experts and three others."""
    generator = np.random.default_rng(0)
    positive, typicality = generator.random(cases) < 0.5, generator.normal(1, 1, cases)
    look = np.outer(np.where(positive, typicality, -typicality), generator.normal(size=1536))
    embeddings = 0.2 * look + generator.normal(size=look.shape)
    signatures = np.exp(embeddings[:, :100])
    signatures /= signatures.sum(axis=1, keepdims=True)
    patient = np.arange(cases) % patients
    lists = lopo_neighbours(signatures, patient, positive, 50)
    bank = IndexedCases(
        patient,
        Diagnoses.binary(positive),
        signatures,
        lists.positions,
        lists.distances,
        embeddings,
    )
    case, reader = np.indices((cases, READERS)).reshape(2, -1)
    chance = expit(-1.5 * typicality)
    votes = positive[case] ^ (generator.random(len(case)) < chance[case])
    return bank, Readings(case, reader, 1 + reader % 2, np.c_[~votes, votes].astype(int)), chance


def main() -> None:
    generator = np.random.default_rng(1)
    for cases, patients in SIZES:
        bank, readings, chance = synthetic(cases, patients)
        answers = [
            FirstAnswer(number // 60, int(case), bool(generator.random() > chance[case]))
            for number, case in enumerate(generator.integers(cases, size=cases * ANSWERS_PER_CASE))
        ]
        started = time.process_time()
        predictor = Predictor.of(bank, seed=0)
        predicted = predictor.predict(readings.tally(bank.classes))
        predicted_at = time.process_time()
        combine(
            predicted, bank.classes, observations(readings, answers, range(cases), bank.classes)
        )
        weighed_at = time.process_time()
        panels = fit_panels(bank, compute_attributes(bank, 10, 1), predictor, readings, seed=0)
        build_report(bank, readings, [str(reader) for reader in range(READERS)], panels)
        parts = np.diff([started, predicted_at, weighed_at, time.process_time()])
        shares = parts / parts.sum()
        print(
            f"{cases:,} cases of {patients:,} patients: {parts.sum():.1f} s. Predictions "
            f"{shares[0]:.1%}, weighing {len(answers):,} answers {shares[1]:.1%}, "
            f"statistics {shares[2]:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
