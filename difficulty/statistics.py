"""The job that adds the dashboard's statistics to the live model, after its levels are in use.

It ends well only once the model that is then live has them. Until then it gives way to every
rebuild, so a run of changes is evaluated once.
"""

import time
from collections.abc import Callable, Sequence

from django.db.models import Q

from cases.models import Collection
from cases.rebuilds import unfinished_rebuilds
from common.errors import Refusal
from common.progress import ProgressReporter
from difficulty.checking import check_against_answers
from difficulty.fitting import basis_of, delete_models, indexed_cases, load_readings, ratings_digest
from difficulty.lists import evaluated_models, live_model
from difficulty.models import CaseDifficulty, DifficultyModel
from difficulty.prediction.evidence import FirstAnswer
from difficulty.prediction.report import build_report
from difficulty.prediction.validation import PanelFit, fit_panels
from jobs.attempt import Attempt, Postponed
from jobs.batches import in_batches, update_column
from jobs.models import State
from retrieval.evaluation import retrieval_figures
from retrieval.lookup import load_index

LOOK_UP_SECONDS = 0.25  # between looks for a rebuild


def complete_statistics(
    job: Attempt, collection: Collection, answers: Callable[[], Sequence[FirstAnswer]]
) -> None:
    if not (model := live_model(collection)):
        return
    if not evaluated_models(collection).filter(live=True).exists():
        try:
            _evaluate(job, model, answers)
        except Exception:
            # A switch deletes the model and its index under us, and anything may fail of that.
            if live_model(collection) != model:
                raise Postponed from None
            raise
    delete_models(collection.difficulty_models.filter(pk__lt=model.pk))


def _evaluate(
    job: Attempt, model: DifficultyModel, answers: Callable[[], Sequence[FirstAnswer]]
) -> None:
    collection, index, progress = model.collection, model.index, _giving_way(job, model)
    progress(0, 0)
    if not index or not index.signatures.exists():
        raise _changed(collection)
    arrays = load_index(index)
    case_ids, indexed = arrays.case_ids.tolist(), indexed_cases(arrays)
    readings, reader_names = load_readings(collection, case_ids, arrays.classes)
    basis = basis_of(index)
    if ratings_digest(case_ids, indexed.classes, readings) != model.ratings_digest:
        raise _changed(collection)
    seed = index.method.seed
    panels = fit_panels(indexed, basis.attributes, basis.predictor, readings, seed, progress)
    report = build_report(indexed, readings, reader_names, panels)
    report |= {"retrieval": retrieval_figures(index, arrays), "classes": arrays.classes}
    checked = check_against_answers(model, answers())
    _store_panels(model, case_ids, panels)
    live = DifficultyModel.objects.filter(pk=model.pk, live=True)
    with job.committing():
        if not live.update(report=report):
            raise Postponed
        live.filter(answer_check__isnull=True).update(**checked)  # a recalibration's is newer


def _changed(collection: Collection) -> Exception:
    if unfinished_rebuilds(collection).exists():
        return Postponed()
    return Refusal("The cases or ratings have changed since the levels were set. Rebuild first.")


def _giving_way(job: Attempt, model: DifficultyModel) -> ProgressReporter:
    """Return a progress reporter that postpones the job once newer levels are live or near."""
    # Neither the rebuild that made the model, nor one that will be describing clips for minutes.
    near = Q(state=State.QUEUED) | Q(state=State.RUNNING, created_at__gt=model.created_at)
    due = 0.0

    def report(done: int, total: int, note: str = "") -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LOOK_UP_SECONDS
            collection = model.collection
            if unfinished_rebuilds(collection).filter(near) or live_model(collection) != model:
                raise Postponed
            job.report(done, total, note)

    return report


def _store_panels(model: DifficultyModel, case_ids: list[int], panels: dict[str, PanelFit]) -> None:
    """Store each rated case's points. Nothing reads them until the model has its report."""
    row_of = dict(model.cases.values_list("case", "pk"))
    rows = [
        (row_of[case_id], points)
        for case, case_id in enumerate(case_ids)
        if case_id in row_of
        and (points := {n: fit.point(case) for n, fit in panels.items() if fit.tally.readers[case]})
    ]
    for batch in in_batches(rows):
        update_column(CaseDifficulty, "panels", dict(batch))
