import csv

import numpy as np

from cases.parameters import Parameters
from retrieval.similarity.neighbours import lopo_neighbours
from retrieval.similarity.signatures import signature
from retrieval.similarity.vocabulary import learn_words, sample_descriptors
from retrieval.vision.extraction import describe_file
from retrieval.vision.recipe import Recipe
from tests.support.real_data import real_data


def test_nine_in_ten_are_classified_by_other_patients_cases():
    manifest = real_data("colon-histology/cases.csv")
    rows = list(csv.DictReader(manifest.read_text().splitlines()))
    patients = np.array([row["patient"] for row in rows])
    classes = np.array([1 if row["diagnosis"] == "malignant" else -1 for row in rows])
    recipe = Recipe.of(Parameters(radius=30))
    descriptions = [describe_file(manifest.parent / row["file"], recipe) for row in rows]
    accuracies = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        descriptors = (description.scales[0].descriptors for description in descriptions)
        words = [learn_words(sample_descriptors(descriptors, len(rows), rng), 100, rng)]
        signatures = np.array([signature(description, words) for description in descriptions])
        lists = lopo_neighbours(signatures, patients, classes > 0, 5)
        assert (patients[lists.positions] != patients[:, None]).all()
        votes = (classes[lists.positions] / lists.distances).sum(axis=1)
        accuracies.append((np.sign(votes) == classes).mean())
    assert np.mean(accuracies) >= 0.90
