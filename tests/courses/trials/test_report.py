"""Trials of simulated people: their reports, exports and sample sizes."""

import io
import math
from collections import Counter

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from django.urls import reverse
from scipy.stats import studentized_range

from cases.editing.services import edit_case
from courses import services as courses
from courses.exams import sittings
from courses.models import Occasion
from courses.records.exports import answer_rows
from courses.statistics.sample_size import Assumptions, people_needed
from courses.trials.design import ArmPolicy
from courses.trials.participation import consent, decline, withdraw
from courses.trials.report.results import trial_report
from courses.trials.services import end_trial
from endoquiz.erasure.services import erase_patient, erase_person
from quiz.models import Item
from quiz.taking.starting import start_quiz
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_user
from tests.support.simulated_trial import SimulatedTrial
from tests.support.trials import make_trial

pytestmark = pytest.mark.usefixtures("rough_charts")
THREE_ARMS = (ArmPolicy("adaptive"), ArmPolicy("easy_to_hard"), ArmPolicy("level", 2))


@pytest.fixture
def teacher(client_of, instructor):
    return client_of(instructor)


@pytest.fixture
def small(instructor):
    return SimulatedTrial(instructor, people=4, exam_patients=2, cases=3)


def report_page(client, trial):
    return client.get(reverse("courses:trial_report", args=[trial.pk]))


def exported(client, trial, query=""):
    response = client.get(f"{reverse('courses:trial_export', args=[trial.pk])}?{query}")
    return pd.read_csv(io.BytesIO(response.content))


def table(rows):
    header, *rest = rows
    return pd.DataFrame(rest, columns=header)


@pytest.mark.one_database
def test_the_report_equals_statsmodels_on_the_export(teacher, instructor):
    run = SimulatedTrial(instructor, 18, policies=THREE_ARMS, cases=3, stratify_by="before")
    idle, partial, quitter, leaver, erased, unfinished, absent, *others = run.people
    for person in (quitter, erased, *others):
        run.train(person)
    run.train(partial, most=1)
    withdraw(run.trial, quitter)
    courses.remove_trainee(run.course, leaver)
    for name, reply in (("decliner", decline), ("willing", consent), ("silent", None)):
        courses.enrol(run.course, newcomer := make_user("trainee", name))
        if reply:
            reply(run.trial, newcomer)
    sittings.open_sitting(run.exam, Occasion.AFTER)
    run.sit(unfinished, most=2)
    sit(run.exam, run.course.trainees.get(username="decliner"))
    run.hold(Occasion.AFTER, [idle, partial, quitter, erased, *others])
    run.hold(Occasion.LATER, [absent, *others])
    erase_person(erased, instructor)
    run.exam.cases.filter(name="case-000").update(retired=True)

    page = report_page(teacher, run.trial)
    answers = exported(teacher, run.trial)
    people = exported(teacher, run.trial, "participants").dropna(subset="learner")
    scores = answers.query("analysed == 1").pivot_table(
        "correct", ["learner", "arm", "stratum"], "sitting"
    )
    for name, analysed in (("after", 13), ("later", 12)):
        fit = smf.ols(f"{name} ~ 0 + arm + before + stratum", scores.reset_index()).fit()
        by_person = smf.ols(f"{name} ~ 0 + arm + before + stratum", people).fit()
        assert list(by_person.params) == pytest.approx(list(fit.params))
        outcome = page.context[name]
        assert sum(each.analysed for each in outcome.arms) == fit.nobs == analysed
        assert len(outcome.differences) == 3
        for arm, other, found in outcome.differences:
            test = fit.t_test(f"arm[{arm.letter}] - arm[{other.letter}]")
            value, error = test.effect.item(), test.sd.item() / math.sqrt(2)
            margin = studentized_range.ppf(0.95, 3, fit.df_resid) * error
            p = studentized_range.sf(abs(value) / error, 3, fit.df_resid)
            expected = value, value - margin, value + margin, p
            assert (found.value, *found.interval, found.p) == pytest.approx(expected)
            printed = f"{100 * (value - margin):+.1f} to {100 * (value + margin):+.1f}"
            assert printed.replace("-", "−") in page.text

    report = page.context["report"]
    assert (report.invited, report.allocated) == (21, 18)
    assert sorted(count for _, count in report.not_allocated) == [1, 1, 1]
    absences = sum((Counter(dict(each.absences)) for each in page.context["after"].arms), Counter())
    reasons = "Withdrew", "Left the course", "Account erased", "Began, did not finish"
    assert absences == dict.fromkeys([*reasons, "Did not sit"], 1)
    training = sum((Counter(dict(each.training)) for each in report.arms), Counter())
    assert training == {
        "Did all the cases": 12,
        "Did some cases": 1,
        "Did no cases": 4,
        "Account erased": 1,
    }
    practice = answers[answers.sitting.isna()]
    minutes = practice.groupby(["arm", "learner"]).seconds.sum().groupby("arm").median() / 60
    assert [each.minutes.median for each in report.arms] == pytest.approx(list(minutes), abs=0.01)
    assert all(report.curves.values())
    assert "decliner" not in set(answers.learner)
    assert set(answers[answers.learner == quitter.username].sitting.dropna()) == {"before"}
    assert (
        answers[["course", "arm", "policy", "patient", "difficulty_when_asked"]]
        .notna()
        .all(axis=None)
    )
    assert "simulated" not in exported(teacher, run.trial, "pseudonymise=on").to_csv()
    assert "simulated" not in exported(teacher, run.trial, "pseudonymise=on&participants").to_csv()


def test_arms_are_concealed_until_after_is_begun_and_compared_once_it_closes(teacher, small):
    for person in small.people:
        small.train(person)
    sittings.open_sitting(small.exam, Occasion.AFTER)
    text = report_page(teacher, small.trial).text
    assert "Randomised: 4" in text and "Easy to hard" not in text
    assert teacher.get(reverse("courses:trial_export", args=[small.trial.pk])).status_code == 409
    rows = table(answer_rows(small.trial.collection))
    training = rows[rows.sitting.isna()]
    assert rows[["arm", "policy"]].isna().all(axis=None)
    assert set(training["mode"]) == {"assigned"} and training.difficulty_when_asked.isna().all()
    for person in small.people:
        small.sit(person)
    end_trial(small.trial)
    text = report_page(teacher, small.trial).text
    assert "Finished After so far: 2" in text
    assert "Adjusted difference" not in text and "Expected accuracy" not in text
    sittings.close_sitting(small.exam)
    text = report_page(teacher, small.trial).text
    assert "Adjusted difference" in text and "Expected accuracy" in text


def test_a_paper_finished_before_withdrawing_stays(small):
    small.hold_after()
    withdraw(small.trial, small.people[0])
    small.hold(Occasion.LATER, small.people)
    outcomes = trial_report(small.trial).outcomes
    assert [each.missing for each in outcomes.values()] == [0, 1]


def test_leaving_later_does_not_explain_an_earlier_absence(small):
    small.hold(Occasion.AFTER, small.people[2:])
    withdraw(small.trial, small.people[0])
    courses.remove_trainee(small.course, small.people[1])
    small.hold(Occasion.LATER, small.people[2:])
    reasons = [
        {why for arm in outcome.arms for why, _ in arm.absences}
        for outcome in trial_report(small.trial).outcomes.values()
    ]
    assert reasons == [{"Did not sit"}, {"Withdrew", "Left the course"}]


def test_the_report_owns_up_to_changes_of_the_exam(teacher, instructor):
    run = SimulatedTrial(instructor, people=2)
    run.hold_after()
    text = report_page(teacher, run.trial).text
    assert "6 cases of 3 patients" in text and "The exam has changed" not in text
    corrected, earlier, retired, *_, erased = run.exam.cases.order_by("name")
    for case in (corrected, earlier):
        other = case.collection.labels.exclude(pk=case.label_id).get()
        edit_case(case, instructor, "Histology", diagnosis=other.name)
    earlier.corrections.update(created_at=run.trial.created_at)
    edit_case(retired, instructor, retired=True)
    erase_patient(erased.patient)
    text = report_page(teacher, run.trial).text
    assert "3 cases of 2 patients" in text and "The diagnosis of 1 of its cases" in text
    assert "3 cases that had been answered were retired or erased" in text


def test_empty_and_constant_arms_give_no_conclusion(teacher, small):
    sittings.open_sitting(small.exam, Occasion.AFTER)
    small.sit(small.people[0], most=0)
    sittings.close_sitting(small.exam)
    text = report_page(teacher, small.trial).text
    assert "Too few people have a score" in text and "Too few people trained" in text
    sittings.open_sitting(small.exam, Occasion.AFTER)
    for person in small.people:
        sit(small.exam, person)
    sittings.close_sitting(small.exam)
    assert "no interval, and no conclusion" in report_page(teacher, small.trial).text
    small.exam.cases.update(retired=True)
    assert "Their cases were removed: 2" in report_page(teacher, small.trial).text


def test_a_finding_names_the_higher_arm(teacher, instructor):
    run = SimulatedTrial(instructor, people=8)
    sittings.open_sitting(run.exam, Occasion.AFTER)
    for at, person in enumerate(run.trial.participants.order_by("arm__position")):
        sit(run.exam, person.trainee, wrong=range(at % 2 + 4 * person.arm.position))
    sittings.close_sitting(run.exam)
    assert "Arm A scored higher than arm B." in report_page(teacher, run.trial).text


def test_practice_outside_the_arm_is_counted_and_an_erased_patient_undoes_no_training(small):
    first, second = small.people[:2]
    small.train(first)
    erase_patient(Item.objects.filter(quiz__assigned__isnull=False).first().case.patient)
    end_trial(small.trial)
    small.answer(start_quiz(first, small.trial.collection, length=1))
    small.hold_after()
    small.answer(start_quiz(second, small.trial.collection, length=1))
    report = trial_report(small.trial)
    assert report.outcomes[Occasion.AFTER].other_practice == 1
    assert sum(dict(each.training).get("Did all the cases", 0) for each in report.arms) == 1


def test_the_answers_table_ends_with_course_arm_policy_patient_and_difficulty(small):
    person, collection = small.people[0], small.trial.collection
    arm = small.trial.participants.get(trainee=person).arm
    small.train(person, most=1)
    withdraw(small.trial, person)
    small.answer(start_quiz(person, collection, length=1, policy="random"))
    small.hold(Occasion.AFTER, [person])
    rows = table(answer_rows(collection)).query("learner == @person.username").fillna("")
    assert list(rows)[-5:] == ["course", "arm", "policy", "patient", "difficulty_when_asked"]
    in_arm = [small.course.name, arm.letter, arm.assignment.policy]
    expected = [*[in_arm] * 5, ["", "", "random"], *[[small.course.name, "", ""]] * 4]
    assert rows[["course", "arm", "policy"]].to_numpy().tolist() == expected
    items = Item.objects.filter(quiz__trainee=person, answer__isnull=False).order_by("answer")
    assert list(rows.patient) == [each.case.patient.pseudonym for each in items]
    assert list(rows.difficulty_when_asked) == [round(each.difficulty, 4) for each in items]

    other = make_course(None, [person], collection, "Another course")
    for viewer in (other, other.owner):
        seen = table(answer_rows(collection, viewer=viewer))
        assert len(seen) == 2 and seen[["course", "arm"]].isna().all(axis=None)


def test_the_sample_size_follows_the_assumptions(teacher, instructor):
    course = make_course(instructor, [make_user("trainee") for _ in range(10)])
    trial = make_trial(make_exam(course, patients=5))
    address = trial.get_absolute_url()
    assert "guesses for an exam of 10 cases" in teacher.get(address).text
    assert "Nobody has been allocated" in report_page(teacher, trial).text

    for at, person in enumerate(course.trainees):
        sit(trial.exam, person, wrong=range(1 + at % 2 * 4))
    decline(trial, person)
    text = teacher.get(address, {"gain": 15}).text
    needed = people_needed(0.15, 2, Assumptions(0.7, 0.21, 0.5))
    assert f"{needed} people, {needed // 2} in each arm" in text
    assert "10 Before scores" in text and "9 people on this course" in text
    for bad in ({"gain": 0}, {"gain": "nan"}, {"gain": 31}, {"correlation": 1}, {"power": "x"}):
        text = teacher.get(address, bad).text
        assert "errorlist" in text and "in each arm," not in text
