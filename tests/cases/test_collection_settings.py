import pytest
from django.core.management import call_command

from accounts.models import User
from cases.collections.services import set_parameters
from cases.models import Collection
from common.errors import Refusal
from jobs import queue
from jobs.models import Job
from quiz.taking.starting import start_quiz
from tests.support.courses import answer, make_course, make_exam
from tests.support.factories import make_collection, make_user, run_jobs
from tests.support.forms import form_data
from tests.support.practice import ready_collection


@pytest.fixture
def collection(instructor):
    return make_collection(owner=instructor, name="Polyps")


@pytest.fixture
def older_tab(collection, admin, client_of):
    """`older_tab(page)` opens a page, and gives a function that saves one of its forms."""

    def opened(page):
        client, url = client_of(admin), f"/collections/{collection.pk}/{page}/"
        html = client.get(url).text
        return lambda having, **typed: client.post(url, form_data(html, having, **typed))

    return opened


def test_an_older_tab_keeps_a_newer_description_and_owner(older_tab, admin):
    save = older_tab("settings")
    Collection.objects.update(description="Newer", owner=admin)
    save("name", name="Colon")
    assert "“Newer”" in save("name", description="Mine").text
    stored = Collection.objects.values_list("name", "description", "owner").get()
    assert stored == ("Colon", "Newer", admin.pk)


def test_an_older_tab_keeps_newer_parameters(older_tab, collection):
    save = older_tab("settings")
    set_parameters(Collection.objects.get(), {"words": 30})
    save("words", radius="20", rebuild="")
    assert "“30”" in save("words", words="40", rebuild="").text
    set_parameters(collection, {"step": 10})  # read before both
    method = Collection.objects.get().method
    assert (method.radius, method.words, method.step) == (20, 30, 10)


def test_criteria_written_in_two_tabs_are_both_shown(older_tab):
    save = older_tab("criteria")
    Collection.objects.update(criteria="Newer")
    refused = save("criteria", criteria="Mine").text
    assert "<p>Newer</p>" in refused
    assert form_data(refused, "criteria")["criteria"] == "Mine"
    assert Collection.objects.get().criteria == "Newer"


def test_a_rename_keeps_an_owner_who_no_longer_teaches(older_tab, instructor):
    User.objects.filter(pk=instructor.pk).update(role="trainee")
    older_tab("settings")("name", name="Colon")
    assert Collection.objects.values_list("name", "owner").get() == ("Colon", instructor.pk)


@pytest.mark.parametrize(
    ("negative", "positive", "result"),
    [
        ("", "", []),
        ("normal\r\n\r\n polyp ", "adenoma\r\ncancer", ["normal", "polyp", "adenoma!", "cancer!"]),
        ("cat\ndog", "", ["cat", "dog"]),
        ("", "cancer", "at least two"),
        ("a\nb", "A", "different names"),
        ("\n".join("abcdefghi"), "j", "at most 9"),
    ],
)
def test_a_new_collection_needs_only_a_name(instructor, client_of, negative, positive, result):
    client = client_of(instructor)
    reply = client.post("/collections/", {"name": "N", "negative": negative, "positive": positive})
    listed = client.get("/api/v1/collections/").json()["results"]
    if isinstance(result, str):
        assert result in reply.text
        assert not listed
    else:
        assert [each["name"] + "!" * each["positive"] for each in listed[0]["labels"]] == result


def test_dinov2_is_neither_offered_nor_stored_without_its_extra(collection, client_of, monkeypatch):
    def is_offered():
        page = client_of(collection.owner).get(f"/collections/{collection.pk}/settings/")
        return 'name="descriptor"' in page.text

    monkeypatch.setattr("cases.parameters.find_spec", lambda name: None)
    assert not is_offered()
    with pytest.raises(Refusal, match=r"endoquiz\[dinov2\]"):
        call_command("rebuild", "Polyps", "--set", "descriptor=dinov2")
    assert Collection.objects.get().method.descriptor == "sift"
    monkeypatch.setattr("cases.parameters.find_spec", lambda name: True)
    assert is_offered()
    set_parameters(collection, {"descriptor": "dinov2"})
    monkeypatch.setattr("cases.parameters.find_spec", lambda name: None)
    assert is_offered()  # so that it can be left


def test_a_collection_is_restricted_and_assigned_from_its_settings(collection, trainee, client_of):
    client, url = client_of(collection.owner), f"/collections/{collection.pk}"
    own, other = make_course(collection.owner, [trainee]), make_course()
    assert "No trainee" in client.post(f"{url}/restrict/", {"restricted": ""}, follow=True).text
    assert not Collection.objects.open_to(trainee)
    assert client.post(f"{url}/assign/", {"course": other.pk}).status_code == 409
    assert "1 trainee" in client.post(f"{url}/assign/", {"course": own.pk}, follow=True).text
    assert Collection.objects.open_to(trainee)
    assert not Collection.objects.open_to(outsider := make_user("trainee"))
    client.post(f"{url}/restrict/")
    assert Collection.objects.open_to(outsider)


@pytest.mark.parametrize("obstacle", [None, "a first answer", "no owner"])
def test_an_owner_deletes_a_collection_without_answers(db, client_of, settings, obstacle):
    collection = ready_collection(classes=2)
    owner, trainee = make_user("instructor"), make_user("trainee")
    Collection.objects.update(owner=owner)
    make_exam(make_course(owner, [trainee], collection), collection)
    quiz = start_quiz(trainee, collection)
    client, url = client_of(owner), f"/collections/{collection.pk}"
    assert "Delete this collection" in client.get(f"{url}/settings/").text
    answer(start_quiz(owner, collection), stop_after=1)  # trying it out is no obstacle
    if obstacle == "a first answer":
        answer(quiz, stop_after=1)
    elif obstacle:
        Collection.objects.update(owner=None)
    reply = client.post(f"{url}/delete/")
    run_jobs()
    assert ("only an admin" in reply.text) == bool(obstacle)
    assert Collection.objects.exists() == any(settings.MEDIA_ROOT.glob("cases/*")) == bool(obstacle)
    assert "Delete this collection" not in client.get(f"{url}/settings/").text


def test_a_dismissed_failure_stays_listed_and_shows_again_if_a_retry_fails(collection, client_of):
    client, url = client_of(collection.owner), collection.get_absolute_url()
    job = Job.objects.create(title="Trimming c1", state="failed", subject=collection.subject)
    assert "Trimming c1" in client.get(url).text
    client.post(f"/jobs/{job.pk}/dismiss/")
    assert "Trimming c1" not in client.get(url).text
    assert "Trimming c1" in client.get("/jobs/").text
    queue.retry(job)
    client.post(f"/jobs/{job.pk}/dismiss/")  # from an older tab
    Job.objects.update(state="failed")
    assert "Trimming c1" in client.get(url).text
