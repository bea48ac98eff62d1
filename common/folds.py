"""Cross-validation folds that keep each patient whole."""

import numpy as np

from common.arrays import Integers


def patient_folds(
    patients: np.ndarray, folds: int, generator: np.random.Generator | None = None
) -> Integers:
    """Return each case's fold. Patients are dealt at random, or else in order of appearance.

    scikit-learn's GroupKFold deals them by size or by sorted id, which would tie the folds, and
    so the results, to database ids and to the other patients' numbers of cases.
    """
    _, first, patient = np.unique(patients, return_index=True, return_inverse=True)
    order = generator.permutation(len(first)) if generator else first.argsort().argsort()
    return order[patient] % folds
