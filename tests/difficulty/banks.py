"""Small synthetic banks and simulated readers for the tests of difficulty.core."""

import numpy as np
from scipy.special import expit

from difficulty.prediction.inputs import ErrorCounts, IndexedCases
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.neighbours import lopo_neighbours


def make_bank(signatures, classes, patients=None, embeddings=None, positive=(False, True)):
    signatures, classes = np.array(signatures, float), np.array(classes, int)
    patients = np.arange(len(classes)) if patients is None else np.array(patients)
    lists = lopo_neighbours(signatures, patients, classes, 30)
    diagnoses = Diagnoses(classes, np.array(positive, bool))
    return IndexedCases(
        patients, diagnoses, signatures, lists.positions, lists.distances, embeddings
    )


def synthetic_study(cases=60, per_patient=3, readers=9, seed=0):
    """Tissue on a scale from benign to neoplastic, misread most where the classes overlap."""
    generator = np.random.default_rng(seed)
    positive = generator.random(cases) < 0.5
    typicality = generator.normal(1, 1, cases)
    look = np.where(positive, 1, -1) * typicality
    counts = np.exp(0.3 * (np.outer(look, np.linspace(-1, 1, 12)) + generator.random((cases, 12))))
    signatures = counts / counts.sum(axis=1, keepdims=True)
    bank = make_bank(signatures, positive, np.arange(cases) // per_patient)
    wrong = generator.binomial(readers, expit(-1.5 * typicality))
    return bank, ErrorCounts(np.full(cases, readers), wrong)
