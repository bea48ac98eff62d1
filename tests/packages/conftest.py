from collections import Counter

import pytest

from cases.editing.services import edit_case
from cases.models import Case, Collection, Media, Subtype
from quiz.models import Dispute
from quiz.taking.starting import start_quiz
from ratings.importing.rating_sets import NamedRating, RatingSet, store_rating_set
from ratings.layouts.findings import VoteCount
from tests.packages.packaging import packaged
from tests.support.courses import answer
from tests.support.factories import add_picture, make_collection, make_user, rebuild
from tests.support.snapshots import built_once


@built_once
def make_bank():
    """Three classes with one of everything. All that must stay here has SECRET in it."""
    owner, trainee = make_user("instructor", "SECRET-owner"), make_user("trainee", "SECRET-trainee")
    text = {"description": "Polyps", "criteria": "Crypts\n\nVessels", "credit": "Hôpital Nord"}
    bank = make_collection(8, name="bank", classes=3, owner=owner, synthetic=True, **text)
    answer(start_quiz(trainee, rebuild(bank), length=3))
    cases = list(bank.cases.order_by("name"))
    Subtype.objects.create(label=cases[0].label, name="unused")
    edit_case(cases[1], owner, subtype="tubular", history="Aged 60", explanation="Dark crypts")
    Case.objects.filter(pk=cases[1].pk).update(microns_per_pixel=1.5)
    add_picture(cases[1], 20, shown="feedback", microns_per_pixel=0.25)
    add_picture(cases[1], 21, microns_per_pixel=1.25)
    add_picture(cases[1], 22, shown="context")
    add_picture(cases[1], 23, draft=True)
    Case.objects.filter(pk=cases[2].pk).update(name="SECRET-folder", alias="Case K7")
    Case.objects.filter(pk=cases[6].pk).update(name="SECRET-retired", retired=True)
    Case.objects.filter(pk=cases[7].pk).update(name="SECRET-draft")
    cases[7].media.update(draft=True)
    Media.objects.update(name="SECRET-file.png")
    for patient in bank.patients.all():
        bank.patients.filter(pk=patient.pk).update(pseudonym=f"SECRET-{patient.pk}")
    names = list(bank.cases.values_list("name", flat=True))
    ratings = [NamedRating(name, "SECRET Adams", "expert", "benign") for name in names]
    ratings += [NamedRating(name, "SECRET Brown", "", "neoplastic", "tubular") for name in names]
    counts = [VoteCount(name, "non_expert", Counter(cancer=4, benign=1)) for name in names]
    store_rating_set(bank, "SECRET-ratings.csv", RatingSet(ratings, counts), owner)
    Dispute.objects.create(case=cases[0], trainee=trainee, comment="SECRET doubt")
    return rebuild(bank).pk


@pytest.fixture
def bank(db):
    return Collection.objects.get(pk=make_bank())


@pytest.fixture
def package(bank):
    return packaged(bank)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "shared.zip").write_bytes(content)
        return tmp_path / "shared.zip"

    return save
