"""When a collection's radius is chosen, and what its pages then say. Pictures are synthetic."""

from functools import partial
from io import StringIO

import pytest
from django.core.management import call_command
from django.db.models import F

from cases.collections.services import set_parameters
from cases.editing.services import revise_case
from cases.models import Collection, Label
from cases.rebuilds import request_rebuild
from endoquiz.erasure.services import erase_patient
from quiz.taking.starting import start_quiz
from retrieval.lookup import live_index
from retrieval.radius import choosing
from retrieval.radius.outcome import RadiusSearch
from tests.support import factories
from tests.support.courses import answer
from tests.support.factories import make_case, make_collection, rebuild, run_jobs
from tests.support.forms import form_data

pytestmark = pytest.mark.one_database

OPTIMISTIC, NONE_DOES = "a little optimistic", "do not rely on the similar cases"


@pytest.fixture(autouse=True)
def searches(monkeypatch):
    """Make pictures small, and list the searches that run."""
    monkeypatch.setattr(factories, "texture", partial(factories.texture, size=64))
    ran, search = [], choosing._search
    monkeypatch.setattr(choosing, "_search", lambda *given: ran.append(1) or search(*given))
    return ran


@pytest.fixture
def collection(instructor):
    fields = {"parameters": {"words": 12}, "radius_choice": "automatic", "owner": instructor}
    return make_collection(**fields)


def grow(collection, cases):
    labels = list(collection.labels.all())
    for n in range(collection.cases.count(), cases):
        make_case(collection, f"case-{n:03}", f"patient-{n:03}", labels[n % 2], seed=n)
    return collection


def rebuilt(collection):
    rebuild(collection).refresh_from_db()
    return RadiusSearch.of(collection)


def pages(collection, client_of):
    """The Retrieval tab, the dashboard and the overview."""
    client, url = client_of(collection.owner), collection.get_absolute_url()
    return [client.get(url + tab).text for tab in ("retrieval/", "dashboard/", "")]


def evaluated(collection):
    call_command("evaluate", collection.name, stdout=(printed := StringIO()))
    return printed.getvalue()


def test_only_the_web_form_without_a_preset_leaves_the_radius_open(instructor, client_of):
    client = client_of(instructor)
    client.post("/collections/", {"name": "web"})
    client.post("/collections/", {"name": "preset", "preset": "colon"})
    client.post("/api/v1/collections/", {"name": "api", "negative": "a", "positive": "b"})
    choices = dict(Collection.objects.values_list("name", "radius_choice"))
    assert choices == {"web": "automatic", "preset": "fixed", "api": "fixed"}


@pytest.mark.usefixtures("rough_charts")
def test_the_best_radius_is_kept_and_its_accuracy_called_optimistic(collection, client_of):
    search = rebuilt(grow(collection, 20))
    radius, step, _ = max(search.tried, key=lambda each: each[2])
    method = live_index(collection).method
    assert [each[0] for each in search.tried] == [4, 8, 15]
    assert (method.radius, method.step) == (radius, step)
    assert len(list(collection.cases.first().lead.folder.glob("description-*"))) == 1
    shown = pages(collection, client_of)
    assert [OPTIMISTIC in page for page in shown] == [True, True, False]
    assert not any(NONE_DOES in page for page in shown)
    assert OPTIMISTIC in evaluated(collection)


def diagnose(collection, rightly):
    """Give the cases the diagnoses that their pictures show, or as many that mean nothing."""
    labels = list(Label.objects.all())
    for n, case in enumerate(collection.cases.order_by("name")):
        revise_case(case, {"label": labels[(n if rightly else n // 2) % 2]}, None, "Histology")
    return collection


@pytest.mark.usefixtures("rough_charts")
def test_where_no_radius_beats_chance_the_pages_point_to_dinov2(collection, client_of):
    assert not rebuilt(diagnose(grow(collection, 20), rightly=False)).beats_chance
    assert collection.method.radius == 15  # the nearest to the default that fits
    for page in pages(collection, client_of):
        assert NONE_DOES in page
        assert "DINOv2 neural network may do better" in page
        assert OPTIMISTIC not in page
    set_parameters(collection, {"radius": 8})  # which was tried too
    rebuilt(collection)
    assert NONE_DOES in client_of(collection.owner).get(collection.get_absolute_url()).text


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.parametrize("succeeds", [False, True])
def test_after_a_switch_to_dinov2_a_warning_stays_if_it_fails_too(collection, client_of, succeeds):
    rebuilt(diagnose(grow(collection, 20), rightly=False))
    Collection.objects.update(radius_choice="fixed")  # which keeps the failed search
    rebuilt(diagnose(collection, rightly=succeeds))
    index = live_index(collection)  # SIFT's neighbours stand in for the network's
    index.parameters["descriptor"] = "dinov2"
    index.save()
    index.signatures.update(embedding=F("histogram"))
    for page in pages(collection, client_of):
        assert ("DINOv2 does not tell these diagnoses apart" in page) != succeeds
        assert (NONE_DOES in page) != succeeds
        assert "may do better" not in page


def test_corrected_diagnoses_call_for_another_search(collection, searches):
    rebuilt(diagnose(grow(collection, 20), rightly=False))
    assert rebuilt(diagnose(collection, rightly=True)).beats_chance
    case = collection.cases.first()
    revise_case(case, {"label": Label.objects.exclude(pk=case.label_id).get()}, None, "Histology")
    rebuilt(collection)
    assert len(searches) == 2


def test_as_many_other_cases_call_for_another_search(collection, searches):
    rebuilt(grow(collection, 4))
    collection.cases.update(retired=True)
    rebuilt(grow(collection, 8))
    assert len(searches) == 2


def test_a_warning_that_is_out_of_date_says_so(collection, trainee, client_of):
    rebuilt(diagnose(grow(collection, 12), rightly=False))
    answer(start_quiz(trainee, collection), stop_after=1)
    assert not rebuilt(diagnose(collection, rightly=True)).beats_chance
    overview = client_of(collection.owner).get(collection.get_absolute_url()).text
    assert "may no longer hold" in overview
    assert NONE_DOES not in overview


def test_a_growing_collection_is_searched_again_only_now_and_then(collection, searches, client_of):
    assert not rebuilt(grow(collection, 6)).tried
    assert collection.method.radius == 15
    assert "there were too few" in pages(collection, client_of)[0]
    counts = []
    for cases in (9, 10, 19, 20):
        rebuilt(grow(collection, cases))
        counts.append(len(searches))
    assert counts == [1, 2, 2, 3]


def test_another_pixel_size_calls_for_another_search(collection, searches):
    for size, count in ((1, 1), (1, 1), (2, 2)):
        grow(collection, 4).cases.update(microns_per_pixel=size)
        rebuilt(collection)
        assert len(searches) == count


def test_once_a_trainee_has_answered_a_search_needs_a_request(collection, trainee, client_of):
    rebuilt(grow(collection, 4))
    answer(start_quiz(collection.owner, collection), stop_after=1)  # only trying it out
    assert rebuilt(grow(collection, 10)).cases == 10
    answer(start_quiz(trainee, collection), stop_after=1)
    assert rebuilt(grow(collection, 20)).cases == 10
    assert "changed a good deal" in pages(collection, client_of)[0]
    client_of(collection.owner).post(f"{collection.get_absolute_url()}retrieval/radius/")
    assert rebuilt(collection).cases == 20


def test_a_radius_that_is_set_stays(collection, searches, client_of):
    rebuilt(grow(collection, 10))
    client, url = client_of(collection.owner), f"{collection.get_absolute_url()}settings/"
    for typed, choice in (({"words": "10"}, "automatic"), ({"radius": "11"}, "fixed")):
        client.post(url, form_data(client.get(url).text, "words", rebuild="", **typed))
        assert Collection.objects.get().radius_choice == choice
    rebuilt(grow(collection, 20))
    assert (collection.method.radius, len(searches)) == (11, 1)
    assert OPTIMISTIC not in client.get(f"{collection.get_absolute_url()}retrieval/").text
    assert OPTIMISTIC not in evaluated(collection)


def test_a_command_can_fix_the_radius_at_its_default(collection, searches):
    call_command("rebuild", grow(collection, 2).name, "--set", "Radius=30")
    assert (live_index(collection).method.radius, searches) == (30, [])


def during_the_search(monkeypatch, action):
    actions, scored = [action], choosing._scored

    def interrupted(*given):
        while actions:
            actions.pop()()
        return scored(*given)

    monkeypatch.setattr(choosing, "_scored", interrupted)


def test_a_radius_set_during_the_search_wins(collection, monkeypatch):
    during_the_search(monkeypatch, lambda: set_parameters(collection, {"radius": 11}))
    assert rebuilt(grow(collection, 10)) is None
    assert live_index(collection).method.radius == 11


def test_a_search_is_repeated_without_a_patient_erased_meanwhile(collection, monkeypatch):
    grow(collection, 12)
    during_the_search(monkeypatch, lambda: erase_patient(collection.patients.first()))
    assert rebuilt(collection).cases == 11


def test_drafts_and_unreadable_files_are_passed_over(collection):
    draft, broken, missing = grow(collection, 14).media.order_by("pk")[:3]
    collection.media.filter(pk=draft.pk).update(draft=True)
    broken.original_path.write_bytes(b"no picture")
    missing.original_path.unlink()
    request_rebuild(collection)
    run_jobs(allow_failure=True)
    assert RadiusSearch.of(Collection.objects.get()).cases == 11
    assert live_index(collection).signatures.count() == 11


def test_supplied_features_have_no_radius(collection, client_of):
    grow(collection, 2).cases.update(features=[1, 2])
    assert rebuilt(collection) is None
    assert "disk radius" not in pages(collection, client_of)[0]
