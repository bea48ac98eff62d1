"""Validation folds that keep each patient whole."""

import numpy as np

from common.arrays import Integers

MOST_SINGLE_FOLDS = 100
GROUPED_FOLDS = 10


def patient_folds(patients: Integers, generator: np.random.Generator) -> Integers:
    """Each case's fold: one for each patient, or ten at random when patients are many.

    Ratings play no part, so changing a patient's ratings cannot change who is left out with them.
    """
    count = int(patients.max()) + 1
    if count <= MOST_SINGLE_FOLDS:
        return patients
    return np.asarray(generator.permutation(count)[patients] % GROUPED_FOLDS)
