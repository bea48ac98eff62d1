"""Fitting a difficulty model beside the live one, switching to it, and recalibrating it."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.utils import timezone

from cases.models import Case, Collection
from common.arrays import Floats, Integers
from common.progress import ProgressReporter, no_report
from difficulty.checking import check_against_answers
from difficulty.lists import live_model
from difficulty.models import CaseDifficulty, DifficultyModel
from difficulty.prediction.attributes import compute_attributes
from difficulty.prediction.evidence import FirstAnswer, combine, observations, rating_value
from difficulty.prediction.inputs import IndexedCases
from difficulty.prediction.predictor import Predictor
from difficulty.prediction.readings import ANONYMOUS, EXPERTISES, Readings
from difficulty.prediction.regression import can_calibrate
from difficulty.prediction.report import build_report
from difficulty.prediction.validation import fit_panels
from jobs.batches import delete_in_batches, in_batches
from ratings.models import Rating
from ratings.votes import anonymous_votes
from retrieval.classes import StoredClass, current_classes, diagnoses_of
from retrieval.evaluation import retrieval_figures
from retrieval.lookup import IndexArrays, load_index
from retrieval.models import Index

_WORKING_FIELDS = [
    *("difficulty", "logit", "logit_sd", "rating_value", "expert_ratings", "expert_wrong"),
    *("ratings", "ratings_wrong", "ratings_share", "answers", "answers_wrong", "answers_share"),
]


def fit_model(
    index: Index, answers: Sequence[FirstAnswer] = (), report: ProgressReporter = no_report
) -> DifficultyModel:
    """Fit and store a model, with all its statistics, without making it live."""
    report(0, 0, "Estimating difficulty")
    arrays = load_index(index)
    case_ids, indexed = arrays.case_ids.tolist(), indexed_cases(arrays)
    readings, reader_names = load_readings(index.collection, case_ids, arrays.classes)
    method = index.method
    attributes = compute_attributes(indexed, method.alpha_k, method.positive_weight)
    predictor, counts = Predictor.of(indexed, method.seed), readings.tally(indexed.classes)
    predicted = predictor.predict(counts)
    model = DifficultyModel(
        collection=index.collection, index=index, calibrated=can_calibrate(counts)
    )
    rows = [
        CaseDifficulty(
            model=model,
            case_id=case_id,
            alpha=float(attributes.alpha[case]),
            beta=None if attributes.beta is None else float(attributes.beta[case]),
            predicted=float(predicted[case]),
        )
        for case, case_id in enumerate(case_ids)
    ]
    set_working_difficulty(rows, indexed.classes, readings, answers)

    # The levels are complete. The rest is for the dashboard, and takes most of the time.
    panels = fit_panels(indexed, attributes, predictor, readings, method.seed, report)
    model.report = build_report(indexed, readings, reader_names, panels)
    model.report |= {"retrieval": retrieval_figures(index, arrays), "classes": arrays.classes}
    for case, row in enumerate(rows):
        row.panels = {
            name: fit.point(case) for name, fit in panels.items() if fit.tally.readers[case]
        }
    model.save()
    store(rows)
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
    replaced = collection.difficulty_models.filter(live=False)
    delete_in_batches(CaseDifficulty.objects.filter(model__in=replaced))
    replaced.delete()


def recalibrate(collection: Collection, answers: Sequence[FirstAnswer]) -> None:
    """Bring the live working difficulties and their check up to date. Predictions stay."""
    if not (model := live_model(collection)):
        return
    stored = model.cases.values_list(
        "case__name", "case__label", "case", "alpha", "beta", "predicted"
    )
    if not (found := sorted(stored)):
        return
    rows = [
        CaseDifficulty(model=model, case_id=case, alpha=alpha, beta=beta, predicted=predicted)
        for _, _, case, alpha, beta, predicted in found
    ]
    classes = current_classes(collection.pk)
    readings, _ = load_readings(collection, [row.case_id for row in rows], classes)
    diagnoses = diagnoses_of(classes, (row[1] for row in found))
    set_working_difficulty(rows, diagnoses.classes, readings, answers)
    store(rows)
    check_against_answers(model, answers)
    collection.difficulty_models.filter(pk=model.pk).update(recalibrated_at=timezone.now())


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


def set_working_difficulty(
    rows: list[CaseDifficulty],
    classes: Integers,
    readings: Readings,
    answers: Sequence[FirstAnswer],
) -> None:
    """Set each row's working difficulty from its prediction and from everyone's answers."""
    observed = observations(readings, answers, [row.case_id for row in rows], classes)
    working = combine(np.array([row.predicted for row in rows]), classes, observed)
    columns: dict[str, Floats | Integers] = {
        "difficulty": working.difficulty,
        "logit": working.logit,
        "logit_sd": working.logit_sd,
        "rating_value": rating_value(working),
    }
    for source, chosen in (("ratings", ~observed.by_trainees), ("answers", observed.by_trainees)):
        count, wrong, information = (
            np.bincount(observed.case[chosen], values[chosen], len(rows))
            for values in (observed.answers, observed.wrong, working.information)
        )
        columns[source], columns[f"{source}_wrong"] = count.astype(int), wrong.astype(int)
        columns[f"{source}_share"] = information * working.logit_sd**2
    experts = readings.panel("expert").tally(classes)
    columns["expert_ratings"], columns["expert_wrong"] = experts.readers, experts.wrong
    for name, values in columns.items():
        for row, value in zip(rows, values.tolist(), strict=True):
            setattr(row, name, value)


def store(rows: list[CaseDifficulty]) -> None:
    """Upsert the rows in batches, so that no trainee's answer waits for the database."""
    for some in in_batches(rows):
        batch = {row.case_id: row for row in some}
        with transaction.atomic():
            if (model := some[0].model).live:
                model.collection.bump_bank_version()
            # A case may have been erased during the computation.
            remaining = Case.objects.filter(pk__in=batch).values_list("pk", flat=True)
            CaseDifficulty.objects.bulk_create(
                [batch[case] for case in remaining],
                update_conflicts=True,
                unique_fields=["model", "case"],
                update_fields=_WORKING_FIELDS,
            )
