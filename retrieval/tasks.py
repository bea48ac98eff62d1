from jobs.attempt import Attempt
from jobs.registry import handler
from retrieval.services.descriptions import describe_cases


@handler("describe")
def describe(job: Attempt, cases: list[int]) -> None:
    describe_cases(cases)
