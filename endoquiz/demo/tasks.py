from cases.models import Collection
from endoquiz.demo import building
from jobs.attempt import Attempt
from jobs.registry import Step, handler


@handler("demo")
def demo(job: Attempt, collection_id: int) -> list[Step] | None:
    if job.stage == 0:
        return building.clip_steps()
    building.import_clips(job, Collection.objects.get(pk=collection_id))
    return None


@handler("demo_clip")
def demo_clip(job: Attempt, number: int) -> None:
    building.draw_clip(number)


@handler("demo_ratings")
def demo_ratings(job: Attempt, collection_id: int) -> None:
    building.import_simulated_ratings(Collection.objects.get(pk=collection_id))
