import json
import math
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from quiz.learning.learner import (
    AnswerEvent,
    CaseEstimate,
    LearnerState,
    Offset,
    Skill,
    advance,
    chance,
    target_logit,
)
from quiz.learning.memory import Memory
from quiz.models import Ability
from tests.support.factories import make_collection

DAY = 86_400
challenges = st.builds(CaseEstimate, st.floats(-8, 8), st.floats(0, 3), st.sampled_from([0, 1]))


def observe(skill, challenge, *event, classes=(0, 1), **more):
    state, challenge = advance(LearnerState(skill), AnswerEvent(challenge, classes, *event, **more))
    return state.skill, challenge


def test_one_update_worked_by_hand():
    # Variance 0.64 + 0.1225 + 0.25 = 1.0125 flattens the curve by 0.84588.
    skill, case = observe(Skill(), CaseEstimate(0, 0.5, 1), correct=True)
    assert skill.ability == pytest.approx(0.64 * 0.84588 * 0.5 + 0.1 / 10, abs=1e-4)
    assert skill.ability_sd**2 == pytest.approx(0.64 - 0.64**2 * 0.71551 / 4 + 0.0036, abs=1e-4)
    assert skill.offset(0) == (-skill.offset(1).mean, skill.offset(1).sd)
    assert skill.offset(1).sd ** 2 == pytest.approx(
        0.1225 - 0.1225**2 * 0.71551 / 4 + 0.0004, abs=1e-5
    )
    assert skill.offset(1).mean == pytest.approx(0.1225 * 0.84588 * 0.5, abs=1e-4)
    assert case.logit == pytest.approx(-0.25 * 0.84588 * 0.5, abs=1e-4)


@given(st.lists(st.tuples(challenges, st.booleans(), st.sampled_from([0, 0.5, 1])), max_size=40))
def test_a_wrong_answer_never_raises_ability_nor_a_right_one_lowers_it(history):
    skill = Skill()
    for challenge, correct, weight in history:
        after, _ = observe(skill, challenge, correct, weight)
        assert after.ability >= skill.ability if correct else after.ability <= skill.ability
        assert 0 < after.ability_sd < math.inf
        skill = after


def test_a_miss_weakens_its_own_class_against_each_of_the_others():
    skill, _ = observe(Skill(), CaseEstimate(0, 0.5, 7), False, classes=(3, 7, 8, 12, 20))
    means = {label: offset.mean for label, offset in skill.offsets.items()}
    assert means.pop(7) == pytest.approx(-0.1225 * 0.84588 * 0.5, abs=1e-4)
    assert list(means.values()) == pytest.approx([0.1225 * 0.84588 * 0.5 / 4] * 4, abs=1e-4)
    assert Skill.from_dict(json.loads(json.dumps(skill.to_dict()))) == skill


def test_a_skill_stored_by_release_1_goes_on_as_it_did_there(trainee):
    collection = make_collection()
    negative, positive = classes = [label.pk for label in collection.labels.order_by("positive")]
    stored = {"ability": 0.4, "ability_sd": 0.5, "offset": -0.2, "offset_sd": 0.3, "evidence": 12}
    Ability.objects.create(trainee=trainee, collection=collection, skill=stored)
    migration = import_module("quiz.migrations.0005_offsets_by_label")
    migration.key_offsets_by_label(apps, SimpleNamespace(connection=connection))
    skill = Ability.objects.get().state.skill
    # The expected numbers are from the model that had a single offset.
    assert chance(skill, CaseEstimate(-0.5, 0.7, positive)) == pytest.approx(0.647462868)
    skill, _ = observe(skill, CaseEstimate(-0.5, 0.7, negative), False, classes=classes)
    assert (skill.ability, skill.ability_sd) == pytest.approx((0.247754514, 0.494107942))
    assert skill.offset(positive) == pytest.approx((-0.143555262, 0.298620710))


def test_classes_may_come_and_go():
    skill, _ = observe(Skill(), CaseEstimate(0, 0.5, 1), False, classes=(1, 2, 3))
    assert skill.offset(4) == Offset()
    skill, _ = observe(skill, CaseEstimate(0, 0.5, 4), True, classes=(1, 2, 4))
    assert skill.offset(1).mean < 0 < skill.offset(4).mean
    assert set(skill.offsets) == {1, 2, 4}


def test_the_target_is_where_the_chance_is_three_in_four():
    skill = Skill(ability=0.7, ability_sd=0.5, offsets={0: Offset(0.3), 1: Offset(-0.3)})
    challenge = CaseEstimate(target_logit(skill, 1.1, 0), 1.1, 0)
    assert chance(skill, challenge) == pytest.approx(0.75)


def test_time_away_widens_the_estimate_up_to_a_newcomers():
    state = LearnerState(Skill(ability=1, ability_sd=0.3), answered_at=0)
    assert state.skill_at(64 * DAY) == Skill(ability=1, ability_sd=pytest.approx(0.5))
    assert state.skill_at(9999 * DAY).ability_sd == Skill().ability_sd


def test_remembering_is_not_skill():
    memory = Memory.unpack(Memory().after_answer(7, True, [9, 3], turn=0, now=0).pack())
    assert [memory.weight(case, now=DAY) for case in (1, 3, 7, 8, 9, 10)] == [1, 0.5, 0, 1, 0.5, 1]
    assert memory.weight(7, now=8 * DAY) == 0.5


def test_a_miss_is_due_after_a_gap_until_it_is_put_right():
    memory = Memory().after_answer(7, False, [], turn=4, now=0)
    assert not len(memory.due(turn=10, now=60))
    assert list(memory.due(turn=20, now=60)) == list(memory.due(turn=5, now=2 * DAY)) == [7]
    assert not len(memory.after_answer(7, True, [], turn=21, now=70).due(turn=99, now=9 * DAY))
