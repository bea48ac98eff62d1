import pytest

from accounts.models import User
from cases.collections.services import set_parameters
from cases.models import Collection
from tests.support.factories import make_collection
from tests.support.forms import form_data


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
