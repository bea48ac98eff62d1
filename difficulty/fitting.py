"""Fitting a difficulty model beside the live one, switching to it, and recalibrating it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cases.models import Case, Collection
from common.arrays import Floats, Integers
from difficulty.checking import check_against_answers
from difficulty.lists import evaluated_models, live_model
from difficulty.models import CaseDifficulty, DifficultyModel
from difficulty.prediction.attributes import Attributes, compute_attributes
from difficulty.prediction.evidence import FirstAnswer, combine, observations, rating_value
from difficulty.prediction.inputs import IndexedCases
from difficulty.prediction.names import PANELS
from difficulty.prediction.predictor import Predictor
from difficulty.prediction.readings import ANONYMOUS, EXPERTISES, Readings
from difficulty.prediction.regression import can_calibrate
from jobs.batches import delete_in_batches, in_batches, insert_rows
from ratings.models import Rating, Reader
from ratings.votes import anonymous_votes
from retrieval.classes import StoredClass, current_classes, diagnoses_of
from retrieval.lookup import IndexArrays, indexed_classes, load_index
from retrieval.models import Index
from retrieval.vision.storage import digest

Columns = dict[str, Sequence[Any]]  # fields of CaseDifficulty, each with a value for every case


@dataclass(frozen=True)
class Basis:
    """The part of a fit that no rating or answer changes."""

    case_ids: list[int]
    classes: list[StoredClass]
    attributes: Attributes
    predictor: Predictor


@dataclass(frozen=True)
class FitInputs:
    """The cases and ratings behind a prediction, as they were read at one moment."""

    basis: Basis
    readings: Readings
    reader_names: list[str]

    @property
    def ratings_digest(self) -> str:
        classes = self.basis.predictor.diagnoses.classes
        tallies = (self.readings.panel(name).tally(classes) for name in PANELS)
        counts = [(each.readers.tolist(), each.wrong.tolist()) for each in tallies]
        return digest(self.basis.case_ids, counts)


def load_inputs(index: Index) -> FitInputs:
    basis = basis_of(index)
    return FitInputs(basis, *load_readings(index.collection, basis.case_ids, basis.classes))


def basis_of(index: Index) -> Basis:
    """Return an index's basis, which the process keeps for the next rating."""
    # Cases can be erased from an index, and classes added to its collection.
    return _basis(index, digest(index.digest, index.signatures.count(), indexed_classes(index)))


@lru_cache(maxsize=4)
def _basis(index: Index, version: str) -> Basis:
    arrays, method = load_index(index), index.method
    indexed = indexed_cases(arrays)
    attributes = compute_attributes(indexed, method.alpha_k, method.positive_weight)
    predictor = Predictor.of(indexed, method.seed)
    return Basis(arrays.case_ids.tolist(), arrays.classes, attributes, predictor)


def fit_model(
    index: Index, inputs: FitInputs, answers: Sequence[FirstAnswer] = ()
) -> DifficultyModel:
    """Fit and store a model's levels, without making it live. statistics.py adds the rest."""
    basis, readings = inputs.basis, inputs.readings
    case_ids, classes = basis.case_ids, basis.predictor.diagnoses.classes
    counts = readings.tally(classes)
    predicted, beta = basis.predictor.predict(counts), basis.attributes.beta
    fixed: Columns = {
        "case": case_ids,
        "alpha": basis.attributes.alpha.tolist(),
        "beta": [None] * len(case_ids) if beta is None else beta.tolist(),
        "predicted": predicted.tolist(),
    }
    working = working_columns(case_ids, predicted, classes, readings, answers)
    model = DifficultyModel.objects.create(
        collection=index.collection,
        index=index,
        calibrated=can_calibrate(counts),
        ratings_digest=inputs.ratings_digest,
    )
    store(model, fixed, working)
    return model


def indexed_cases(arrays: IndexArrays) -> IndexedCases:
    return IndexedCases(
        np.unique(arrays.patients, return_inverse=True)[1],
        arrays.diagnoses,
        arrays.signatures,
        arrays.neighbours.positions,
        arrays.neighbours.distances,
        arrays.embeddings,
    )


def activate_model(model: DifficultyModel) -> None:
    """Make the model live. Call inside the transaction that also switches the index."""
    model.collection.bump_bank_version()
    models = DifficultyModel.objects.filter(collection=model.collection_id)
    models.exclude(pk=model.pk).update(live=False)
    models.filter(pk=model.pk).update(live=True)
    model.live = True


def prune_models(collection: Collection) -> None:
    """Delete all but the live model, and the one whose statistics stand in for its own.

    Only a rebuild may call this, since any other could delete the model that a rebuild is storing.
    """
    models = collection.difficulty_models.all()
    kept = evaluated_models(collection).first()
    if kept and _covers_removed(kept):
        kept = None
    delete_models(models.filter(live=False).exclude(pk=kept.pk if kept else 0))
    delete_models(models.filter(cases=None))  # the last patient was erased


def _covers_removed(model: DifficultyModel) -> bool:
    """Whether its statistics count a case or name a reader that is gone, perhaps by erasure."""
    readers = Reader.objects.filter(collection=model.collection_id).values_list("name", flat=True)
    named = {reader["name"] for reader in model.report["readers"]}
    return model.cases.count() < model.report["cases"] or not named.issubset(readers)


def delete_models(models: QuerySet[DifficultyModel]) -> None:
    if ids := list(models.values_list("pk", flat=True)):
        doomed = DifficultyModel.objects.filter(pk__in=ids)
        doomed.update(report={})  # so that the dashboard never finds one half deleted
        delete_in_batches(CaseDifficulty.objects.filter(model__in=ids))
        doomed.delete()


def recalibrate(collection: Collection, answers: Sequence[FirstAnswer]) -> None:
    """Bring the live working difficulties and their check up to date. Predictions stay."""
    if not (model := live_model(collection)):
        return
    names = "case", "alpha", "beta", "predicted"
    if not (found := sorted(model.cases.values_list("case__name", "case__label", *names))):
        return
    _, labels, *values = zip(*found, strict=True)
    fixed: Columns = dict(zip(names, values, strict=True))
    case_ids, predicted = fixed["case"], np.array(fixed["predicted"])
    classes = current_classes(collection.pk)
    readings, _ = load_readings(collection, case_ids, classes)
    numbers = diagnoses_of(classes, labels).classes
    store(model, fixed, working_columns(case_ids, predicted, numbers, readings, answers))
    checked = check_against_answers(model, answers)
    row = collection.difficulty_models.filter(pk=model.pk)
    row.update(recalibrated_at=timezone.now(), **checked)


def load_readings(
    collection: Collection, case_ids: Sequence[int], classes: Sequence[StoredClass]
) -> tuple[Readings, list[str]]:
    """Load those cases' readings, by position, and the names of the numbered readers.

    Votes for a class that was added meanwhile wait for the rebuild that their import asks for.
    """
    position = {case: number for number, case in enumerate(case_ids)}
    labels = [each["id"] for each in classes]
    one_vote = {label: [int(label == other) for other in labels] for label in labels}
    ratings = Rating.objects.filter(case__collection=collection).values_list(
        "case", "reader__name", "reader__expertise", "label"
    )
    named = [rating for rating in ratings if rating[0] in position and rating[3] in one_vote]
    names = sorted({name for _, name, _, _ in named})
    reader = {name: number for number, name in enumerate(names)}
    rows = [
        (position[case], reader[name], EXPERTISES.index(expertise), *one_vote[label])
        for case, name, expertise, label in named
    ]
    for count in anonymous_votes(collection.cases.all()):
        votes = [count.by_label.get(label, 0) for label in labels]
        if count.case_id in position and any(votes):
            rows += [
                (position[count.case_id], ANONYMOUS, EXPERTISES.index(count.expertise), *votes)
            ]
    # Sorted, so that not even the rounding of a sum depends on the order of import.
    table = np.array(sorted(rows), int).reshape(-1, 3 + len(labels))
    return Readings(table[:, 0], table[:, 1], table[:, 2], table[:, 3:]), names


def working_columns(
    case_ids: Sequence[int],
    predicted: Floats,
    classes: Integers,
    readings: Readings,
    answers: Sequence[FirstAnswer],
) -> Columns:
    """Return each case's working difficulty, from its prediction and from everyone's answers."""
    observed = observations(readings, answers, case_ids, classes)
    working = combine(predicted, classes, observed)
    columns: dict[str, Floats | Integers] = {
        "difficulty": working.difficulty,
        "logit": working.logit,
        "logit_sd": working.logit_sd,
        "rating_value": rating_value(working),
    }
    for source, chosen in (("ratings", ~observed.by_trainees), ("answers", observed.by_trainees)):
        count, wrong, information = (
            np.bincount(observed.case[chosen], values[chosen], len(case_ids))
            for values in (observed.answers, observed.wrong, working.information)
        )
        columns[source], columns[f"{source}_wrong"] = count.astype(int), wrong.astype(int)
        columns[f"{source}_share"] = information * working.logit_sd**2
    experts = readings.panel("expert").tally(classes)
    columns["expert_ratings"], columns["expert_wrong"] = experts.readers, experts.wrong
    return {name: values.tolist() for name, values in columns.items()}


def store(model: DifficultyModel, fixed: Columns, working: Columns) -> None:
    """Insert a model's rows, or update their `working` columns. `fixed` begins with the case.

    They go in batches, so that no trainee's answer waits for the database.
    """
    columns = fixed | working
    rows = [(*values, model.pk, "{}") for values in zip(*columns.values(), strict=True)]
    for some in in_batches(rows):
        batch = {row[0]: row for row in some}
        with transaction.atomic():
            if model.live:
                model.collection.bump_bank_version()
            # A case may have been erased during the computation.
            cases = Case.objects.filter(pk__in=batch).values_list("pk", "collection")
            insert_rows(
                CaseDifficulty,
                [*columns, "model", "panels"],
                [batch[case] for case, owner in cases if owner == model.collection_id],
                unique=["model", "case"],
                update=list(working),
            )
