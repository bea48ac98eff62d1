"""A trial of simulated people, through the real services."""

from random import Random

import numpy as np
from scipy.special import expit

from courses.exams import sittings
from courses.models import Occasion
from courses.trials.allocation import allocate
from courses.trials.participation import consent
from quiz.taking.answering import record_answer
from quiz.taking.next_item import next_item
from tests.support.courses import make_course, make_exam
from tests.support.factories import make_user
from tests.support.practice import ready_collection
from tests.support.trials import arm_quiz, make_trial


class SimulatedTrial:
    """Everyone has consented, sat Before and been allocated."""

    def __init__(self, instructor, people, exam_patients=3, practice_cases=12, **design):
        self.rng = np.random.default_rng(0)
        collection = ready_collection(2 * exam_patients + practice_cases, name="Simulated")
        self.people = [make_user("trainee", f"simulated{number:02}") for number in range(people)]
        self.ability = {each: self.rng.normal(0, 0.8) for each in self.people}
        self.course = make_course(instructor, self.people, collection)
        self.exam = make_exam(self.course, collection, exam_patients, opened=False)
        self.trial = make_trial(self.exam, **design)
        for person in self.people:
            consent(self.trial, person)
            self.sit(person)
        allocate(self.trial, rng=Random(0))

    def answer(self, quiz, most=None):
        person, done = quiz.trainee, 0
        while done != most and (item := next_item(person, quiz.pk)):
            right = self.rng.random() < expit(self.ability[person] + 0.5)
            truth = item.case.label.name
            other = "benign" if truth == "neoplastic" else "neoplastic"
            seconds = self.rng.uniform(5, 40)
            record_answer(person, item.pk, truth if right else other, seconds=seconds)
            self.ability[person] += 0.03 * quiz.is_practice
            done += 1

    def sit(self, person, most=None):
        self.answer(sittings.sit(self.exam, person), most)

    def train(self, person, most=None):
        self.answer(arm_quiz(person), most)

    def hold(self, occasion, people):
        sittings.open_sitting(self.exam, occasion)
        for person in people:
            self.sit(person)
        sittings.close_sitting(self.exam)

    def hold_after(self):
        self.hold(Occasion.AFTER, self.people)
