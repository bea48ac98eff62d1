from cases.models import Case, Collection, Media
from cases.rebuilds import MOSAICS
from jobs.attempt import Attempt
from jobs.models import State
from jobs.registry import Step, handler
from retrieval.comparison import stages
from retrieval.comparison.families import family_results
from retrieval.comparison.features import extract_all
from retrieval.description_cache import describe_cases
from retrieval.marks import store_paths
from retrieval.models import Comparison, MethodResult
from retrieval.mosaic_cache import make_mosaics, mosaic_steps


@handler("describe")
def describe(job: Attempt, cases: list[int]) -> None:
    describe_cases(cases)


@handler(MOSAICS)
def mosaics(job: Attempt, collection_id: int) -> list[Step] | None:
    collection = Collection.objects.filter(pk=collection_id).first()
    return mosaic_steps(collection) if collection and job.stage == 0 else None


@handler("mosaic")
def mosaic(job: Attempt, media_id: int) -> None:
    if media := Media.objects.filter(pk=media_id).first():
        make_mosaics(media)


@handler("compare")
def compare(job: Attempt, collection_id: int) -> list[Step] | None:
    if job.stage == 0:
        collection = Collection.objects.filter(pk=collection_id).first()
        if not (planned := collection and stages.plan_comparison(collection)):
            return None
        with job.committing():
            stages.begin_comparison(planned)
        return stages.feature_steps(planned)
    comparison = Comparison.objects.filter(collection=collection_id, finished_at=None).first()
    if not comparison:
        return None
    if job.stage == 1:
        return stages.family_steps(comparison)
    for path in stages.superseded_files(comparison):
        path.unlink(missing_ok=True)
    with job.committing():
        stages.finish_comparison(comparison, job.job.steps.filter(state=State.FAILED))
    return None


@handler("compare_cases")
def compare_cases(job: Attempt, comparison_id: int, cases: list[int]) -> None:
    if comparison := Comparison.objects.filter(pk=comparison_id).first():
        extract_all(comparison, list(Case.objects.filter(pk__in=cases)))


@handler("compare_family")
def compare_family(job: Attempt, comparison_id: int, family: str) -> None:
    if comparison := Comparison.objects.filter(pk=comparison_id).first():
        results = family_results(comparison, family, job.report)
        with job.committing():
            MethodResult.objects.bulk_create(results, ignore_conflicts=True)


@handler("follow_marks")
def follow_marks(job: Attempt, media_id: int) -> None:
    if media := Media.objects.filter(pk=media_id).first():
        store_paths(job, media)
