"""Job handlers that span apps: rebuilding, recalibrating and removing erased files."""

from accounts.mail.letters import WRITERS
from accounts.mail.models import Purpose
from accounts.models import TEACHING_ROLES
from cases.marks.services import request_all_following
from cases.models import Collection
from cases.rebuilds import STATISTICS, request_follow_up
from courses.enrolment.mail import write_roster_letter
from difficulty.fitting import activate_model, fit_model, load_inputs, prune_models, recalibrate
from difficulty.statistics import catch_up_statistics, complete_statistics
from endoquiz.demo import tasks as demo_tasks  # noqa: F401 (registers the demo's jobs)
from endoquiz.erasure import scrubbing
from endoquiz.rounds.mail import write_reader_letter
from jobs.attempt import Attempt
from jobs.hiding import purge_discarded
from jobs.registry import Step, handler
from quiz.abilities import first_answers, replay_abilities
from quiz.models import Answer
from ratings.models import delete_idle_readers
from retrieval.indexing import (
    activate_index,
    build_index,
    description_steps,
    prune_indexes,
    survey_cases,
    warning_summary,
)
from retrieval.mosaic_cache import request_mosaics
from retrieval.radius.choosing import choose_radius

WRITERS.update({Purpose.ROSTER: write_roster_letter, Purpose.READER: write_reader_letter})


@handler("rebuild")
def rebuild(job: Attempt, collection_id: int) -> list[Step] | None:
    """Build an index and a difficulty model beside the live ones, then switch to them."""
    if not (collection := Collection.objects.filter(pk=collection_id).first()):
        return None
    if job.stage == 0:
        choose_radius(job, collection, in_use=lambda: _trainees_have_answered(collection))
        request_all_following(collection)  # such as those that came with a package
    survey = survey_cases(collection)
    if job.stage == 0 and (steps := description_steps(collection, survey)):
        return steps
    if index := build_index(collection, job.report, job.committing, survey):
        job.report(0, 0, "Estimating difficulty")
        inputs, answers = load_inputs(index), first_answers(collection)
        model = fit_model(index, inputs, answers)
        with job.committing():
            activate_index(index)
            activate_model(model)
            request_follow_up(STATISTICS, collection)
        request_mosaics(collection)
        job.warning = warning_summary(index)
        prune_indexes(collection)
    prune_models(collection)
    replay_abilities(collection)
    if index:
        catch_up_statistics(job, model, inputs, answers)
    return None


def _trainees_have_answered(collection: Collection) -> bool:
    answers = Answer.objects.filter(item__quiz__collection=collection)
    return answers.exclude(item__quiz__trainee__role__in=TEACHING_ROLES).exists()


@handler(STATISTICS)
def statistics(job: Attempt, collection_id: int) -> None:
    if collection := Collection.objects.filter(pk=collection_id).first():
        complete_statistics(job, collection, lambda: first_answers(collection))


@handler("recalibrate")
def learn_from_answers(job: Attempt, collection_id: int) -> None:
    if collection := Collection.objects.filter(pk=collection_id).first():
        recalibrate(collection, first_answers(collection))


@handler(scrubbing.JOB_KIND)
def scrub(job: Attempt, names: list[str]) -> None:
    scrubbing.remove_files(names)
    purge_discarded()
    for pk in list(Collection.objects.values_list("pk", flat=True)):
        delete_idle_readers(pk)  # who rated only erased cases
    scrubbing.rewrite_database()
