"""Fitting a difficulty model beside the live one, switching to it, and recalibrating it."""

from collections.abc import Sequence

import numpy as np
from django.db.models import F
from django.utils import timezone

from cases.models import Collection
from common.progress import Report, no_report
from difficulty.core.bank import Bank
from difficulty.core.evidence import FirstAnswer
from difficulty.core.predictor import compute_attributes
from difficulty.core.report import build_report
from difficulty.core.validation import fit_panels
from difficulty.models import CaseDifficulty, DifficultyModel
from difficulty.services.lookup import live_model
from difficulty.services.readings import load_readings
from difficulty.services.working import store, weigh_evidence
from jobs.batches import delete_in_batches
from retrieval.models import Index
from retrieval.services.evaluation import retrieval_figures
from retrieval.services.lookup import load_index


def fit_model(
    index: Index, answers: Sequence[FirstAnswer] = (), report: Report = no_report
) -> DifficultyModel:
    """A new model, with all its statistics, that is not yet live."""
    report(0, 0, "Estimating difficulty")
    case_ids, bank = load_bank(index)
    readings, reader_names = load_readings(index.collection, case_ids)
    method = index.method
    attributes = compute_attributes(bank, method.alpha_k, method.positive_weight)
    panels = fit_panels(bank, attributes, readings, method.seed, report)
    model = DifficultyModel(
        collection=index.collection,
        index=index,
        calibrated=panels["all"].validation.calibrated,
        report=build_report(bank, readings, reader_names, panels)
        | {"retrieval": retrieval_figures(index)},
    )
    rows = [
        CaseDifficulty(
            model=model,
            case_id=case_id,
            alpha=float(attributes.alpha[case]),
            beta=float(attributes.beta[case]),
            predicted=float(panels["all"].predicted[case]),
            panels={
                name: fit.point(case) for name, fit in panels.items() if fit.tally.readers[case]
            },
        )
        for case, case_id in enumerate(case_ids)
    ]
    weigh_evidence(rows, bank.positive, readings, answers)
    model.save()
    store(rows)
    return model


def load_bank(index: Index) -> tuple[list[int], Bank]:
    """The ids of the index's cases, in name order, and their arrays."""
    arrays = load_index(index)
    return arrays.case_ids.tolist(), Bank(
        np.unique(arrays.patients, return_inverse=True)[1],
        arrays.positive,
        arrays.signatures,
        arrays.neighbours.positions,
        arrays.neighbours.distances,
        arrays.embeddings,
    )


def activate_model(model: DifficultyModel) -> None:
    """Call inside the transaction that also switches the index."""
    models = DifficultyModel.objects.filter(collection=model.collection_id)
    models.exclude(pk=model.pk).update(live=False)
    models.filter(pk=model.pk).update(live=True)
    model.live = True


def prune_models(collection: Collection) -> None:
    replaced = collection.difficulty_models.filter(live=False)
    delete_in_batches(CaseDifficulty.objects.filter(model__in=replaced))
    replaced.delete()


def recalibrate(collection: Collection, answers: Sequence[FirstAnswer]) -> None:
    """Bring the live working difficulties up to date with the answers. Predictions stay."""
    if not (model := live_model(collection)):
        return
    stored = model.cases.values_list(
        "case__name", "case__label__positive", "case", "alpha", "beta", "predicted"
    )
    if not (found := sorted(stored)):
        return
    rows = [
        CaseDifficulty(model=model, case_id=case, alpha=alpha, beta=beta, predicted=predicted)
        for _, _, case, alpha, beta, predicted in found
    ]
    readings, _ = load_readings(collection, [row.case_id for row in rows])
    weigh_evidence(rows, np.array([row[1] for row in found]), readings, answers)
    store(rows)
    collection.difficulty_models.filter(pk=model.pk).update(
        revision=F("revision") + 1, recalibrated_at=timezone.now()
    )
