"""Who is allocated, when and how, and what later events do to that."""

from collections import Counter

import pytest

from cases.models import Collection
from common.errors import Conflict, Refusal
from courses import services as courses
from courses.assignments.recipients import assignments_of
from courses.exams.sittings import open_sitting
from courses.models import Occasion, Participant, Trial
from courses.trials import allocation
from courses.trials.allocation import allocate
from courses.trials.design import Design
from courses.trials.participation import consent, decline, withdraw
from courses.trials.services import end_trial, open_trial
from courses.trials.statuses import standing_of
from courses.trials.strata import import_strata
from endoquiz.erasure.services import erase_collection, erase_person
from quiz.models import FrozenBank, FrozenDifficulty
from quiz.taking.starting import start_quiz
from quiz.visibility import is_confined
from tests.courses.test_course_settings import double_click
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_collection, make_user, rebuild
from tests.support.trials import arm_quiz, make_trial, volunteer


def newcomer(trial):
    person = make_user("trainee")
    courses.enrol(trial.course, person)
    return person


def status(trial, person):
    return standing_of(trial.participants.get(trainee=person)).status


def allocations(trial):
    return list(trial.participants.allocated().order_by("sequence").values_list("pk", "arm"))


def test_only_those_who_consented_and_finished_before_are_allocated(recruited, people):
    silent, refuser, skipper, quitter = others = [newcomer(recruited) for _ in range(4)]
    sit(recruited.exam, silent)
    volunteer(recruited, refuser)
    decline(recruited, refuser)
    volunteer(recruited, skipper, stop_after=1)
    volunteer(recruited, quitter)
    withdraw(recruited, quitter)
    assert allocate(recruited) == 2
    assert [status(recruited, each) for each in people] == ["allocated"] * 2
    expected = ["invited", "declined", "needs_before", "withdrawn"]
    assert [status(recruited, each) for each in others] == expected
    for person in people:
        own = recruited.participants.get(trainee=person).arm.assignment
        assert list(assignments_of(person)) == [own]
    for person in others:
        assert not assignments_of(person)
        assert start_quiz(person, recruited.collection).is_open


def test_latecomers_join_until_after_opens_and_change_no_allocation(running):
    earlier = allocations(running)
    late, later = newcomer(running), newcomer(running)
    volunteer(running, late)
    volunteer(running, later)
    assert consent(running, late).sequence == 3
    assert allocations(running)[:2] == earlier
    open_sitting(running.exam, Occasion.AFTER)
    with pytest.raises(Conflict, match="too late"):
        consent(running, later)
    with pytest.raises(Conflict, match="nobody more"):
        allocate(running)
    assert status(running, later) == "not_allocated"
    assert not running.participants.filter(trainee=newcomer(running))


def test_each_stratum_has_its_own_blocks(exam, people, monkeypatch):
    monkeypatch.setattr("courses.trials.blocks.block_sizes", lambda arms: [2])
    trial = make_trial(exam, stratify_by="before")
    for number, person in enumerate([*people, *(newcomer(trial) for _ in range(6))]):
        volunteer(trial, person, wrong=range(number % 4))
    allocate(trial)
    assert trial.before_cut == 0.625
    cells = Counter(trial.participants.values_list("stratum", "arm__position"))
    assert cells == {(stratum, arm): 2 for stratum in ("lower", "higher") for arm in (0, 1)}
    assert trial.participants.get(trainee=people[0]).stratum == "higher"
    volunteer(trial, late := newcomer(trial), wrong=range(2))
    assert consent(trial, late).stratum == "lower"


def test_strata_come_from_the_roster_and_stand_once_allocated(exam, people):
    trial = make_trial(exam, stratify_by="roster", roster_column="Grade")
    for person in people:
        volunteer(trial, person)
    with pytest.raises(Conflict, match="Upload a roster"):
        allocate(trial)
    with pytest.raises(Refusal, match="no column"):
        import_strata(trial, f"username,site\n{people[0]},x\n".encode(), "r.csv")
    roster = f"username,grade\n{people[0]},Senior\n{people[1]},senior\nstranger,junior\n"
    assert import_strata(trial, roster.encode(), "r.csv") == (2, 0, ["stranger"])
    allocate(trial)
    changed = roster.replace("Senior", "junior")
    assert import_strata(trial, changed.encode(), "r.csv")[:2] == (0, 1)
    assert set(trial.participants.values_list("stratum", flat=True)) == {"Senior"}


def test_a_column_that_makes_too_many_groups_is_refused(exam, people, monkeypatch):
    monkeypatch.setattr("courses.trials.strata.MAX_STRATA", 1)
    trial = make_trial(exam, stratify_by="roster", roster_column="age")
    with pytest.raises(Refusal, match="makes 2 groups"):
        import_strata(trial, f"username,age\n{people[0]},31\n{people[1]},44\n".encode(), "r.csv")
    assert not trial.participants.exclude(stratum="")


def test_an_allocation_that_dies_half_way_leaves_nothing(recruited, people, monkeypatch):
    real = allocation.next_place

    def dying(earlier, arms, rng):
        if earlier:
            raise KeyboardInterrupt
        return real(earlier, arms, rng)

    monkeypatch.setattr(allocation, "next_place", dying)
    with pytest.raises(KeyboardInterrupt):
        allocate(recruited)
    assert Trial.objects.get().locked_at is None
    assert not allocations(recruited)
    assert not FrozenBank.objects.exists()
    assert not any(is_confined(each, recruited.collection) for each in people)


@pytest.mark.django_db(transaction=True)
def test_requests_at_once_allocate_each_person_once(recruited, instructor, client_of):
    url, design = recruited.get_absolute_url(), Design.of(recruited)
    clients = [client_of(instructor), client_of(instructor)]
    assert double_click(clients, f"{url}allocate/", {"version": design.version}) == [url] * 2
    late = [newcomer(recruited), newcomer(recruited)]
    for person in late:
        sit(recruited.exam, person)
    reply = {"reply": "consent", "version": design.consent_version}
    assert double_click([*map(client_of, late)], f"{url}consent/", reply) == ["/"] * 2
    assert sorted(recruited.participants.values_list("sequence", flat=True)) == [1, 2, 3, 4]
    assert FrozenBank.objects.count() == 1


def test_withdrawal_frees_a_person_for_good_and_keeps_their_arm(running, trainee):
    earlier, quiz = allocations(running), arm_quiz(trainee)
    with pytest.raises(Conflict, match="withdraw"):
        decline(running, trainee)
    withdraw(running, trainee)
    quiz.refresh_from_db()
    assert not quiz.is_open
    assert not assignments_of(trainee)
    assert start_quiz(trainee, running.collection).is_open
    with pytest.raises(Conflict, match="cannot rejoin"):
        consent(running, trainee)
    assert (allocate(running), allocations(running)) == (0, earlier)


def test_someone_taken_off_the_course_is_freed_and_returns_to_their_arm(running, trainee):
    [own] = assignments_of(trainee)
    courses.remove_trainee(running.course, trainee)
    assert status(running, trainee) == "left"
    free = start_quiz(trainee, running.collection)
    courses.enrol(running.course, trainee)
    free.refresh_from_db()
    assert not free.is_open
    assert list(assignments_of(trainee)) == [own]
    assert is_confined(trainee, running.collection)


def test_an_erased_person_is_still_counted(running, trainee, admin, client_of):
    earlier = allocations(running)
    erase_person(trainee, admin)
    assert allocations(running) == earlier
    assert "Erased: 1" in client_of(admin).get(running.get_absolute_url()).text
    volunteer(running, late := newcomer(running))
    assert consent(running, late).sequence == 3


def test_those_gone_before_the_invitation_are_not_counted(exam, people, admin):
    trial = make_trial(exam, opened=False)
    courses.remove_trainee(trial.course, people[0])
    erase_person(people[1], admin)
    courses.enrol(trial.course, admin)
    only = newcomer(trial)
    open_trial(trial)
    assert [each.trainee for each in trial.participants.all()] == [only]


def test_erasing_the_collection_takes_its_trial(running, trainee):
    arm_quiz(trainee)
    assert FrozenDifficulty.objects.count() == 24
    erase_collection(Collection.objects.get())
    assert not any(model.objects.exists() for model in (Trial, Participant, FrozenDifficulty))


@pytest.mark.parametrize("on_a_copy", [False, True])
def test_a_person_is_in_one_trial_at_a_time_on_the_same_files(running, trainee, on_a_copy):
    collection = rebuild(make_collection(6)) if on_a_copy else running.collection
    others = [make_user("trainee"), make_user("trainee")]
    course = make_course(trainees=[trainee, *others])
    second = make_trial(make_exam(course, collection, patients=1))
    for person in (trainee, *others):
        volunteer(second, person)
    assert allocate(second) == 2
    assert status(second, trainee) == "in_another_trial"
    withdraw(second, trainee)
    assert is_confined(trainee, running.collection)
    end_trial(running)
    assert is_confined(others[0], running.collection)
    assert consent(second, trainee).arm
