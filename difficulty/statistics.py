"""The job that adds the dashboard's statistics to the live model, after its levels are in use.

It ends well only once the model that is then live has them. Until then it gives way to every
rebuild, so a run of changes is evaluated once. If the run has no end, a rebuild steps in.
"""

import time
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from cases.models import Collection
from cases.rebuilds import (
    FOLLOW_UPS,
    STATISTICS,
    follow_ups,
    request_follow_up,
    unfinished_rebuilds,
)
from common.errors import Refusal
from common.progress import ProgressReporter
from difficulty.checking import check_against_answers
from difficulty.fitting import FitInputs, delete_models, indexed_cases, load_inputs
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
OVERDUE_AFTER = timedelta(minutes=5)


def complete_statistics(
    job: Attempt, collection: Collection, answers: Callable[[], Sequence[FirstAnswer]]
) -> None:
    if not ((model := live_model(collection)) and collection.cases.active().exists()):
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


def catch_up_statistics(
    rebuild: Attempt, model: DifficultyModel, inputs: FitInputs, answers: Sequence[FirstAnswer]
) -> None:
    """Evaluate a rebuild's model while it keeps the next rebuild out, if the job is overdue."""
    jobs = follow_ups(STATISTICS, model.collection.subject).unfinished()

    def progress(done: int, total: int, note: str = "") -> None:
        rebuild.report(done, total, FOLLOW_UPS[STATISTICS])

    if jobs.filter(created_at__lt=timezone.now() - OVERDUE_AFTER).exists():
        _add_statistics(rebuild, model, inputs, lambda: answers, progress)
        request_follow_up(STATISTICS, model.collection)  # so that it ends before the next switch


def _evaluate(
    job: Attempt, model: DifficultyModel, answers: Callable[[], Sequence[FirstAnswer]]
) -> None:
    index, progress = model.index, _giving_way(job, model)
    progress(0, 0)
    inputs = load_inputs(index) if index and index.signatures.exists() else None
    if not inputs or inputs.ratings_digest != model.ratings_digest:
        raise _changed(model.collection)
    _add_statistics(job, model, inputs, answers, progress)


def _add_statistics(
    job: Attempt,
    model: DifficultyModel,
    inputs: FitInputs,
    answers: Callable[[], Sequence[FirstAnswer]],
    progress: ProgressReporter,
) -> None:
    index, basis, readings = model.index, inputs.basis, inputs.readings
    assert index
    arrays = load_index(index)
    case_ids, indexed = arrays.case_ids.tolist(), indexed_cases(arrays)
    if (case_ids, arrays.classes) != (basis.case_ids, basis.classes):
        raise Postponed  # they changed just now
    seed = index.method.seed
    panels = fit_panels(indexed, basis.attributes, basis.predictor, readings, seed, progress)
    report = build_report(indexed, readings, inputs.reader_names, panels)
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
