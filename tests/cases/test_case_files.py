import pytest

from cases.models import Case, Media
from quiz.taking.next_item import next_item
from tests.support.factories import add_picture, make_collection, run_jobs
from tests.support.forms import form_data
from tests.support.practice import Player, add_files, ready_collection
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db


@pytest.fixture
def client(admin, client_of):
    return client_of(admin)


def edit(client, media, **asked):
    return client.post(f"/files/{media.pk}/edit/", asked, follow=True).text


def test_files_are_ordered_and_shown_as_asked(client):
    case = make_collection(2).cases.first()
    files = add_files(case)
    for _ in range(2):
        edit(client, files["second"], before=files["first"].pk)
    edit(client, files["feedback"], shown="context")
    edit(client, files["context"], draft="on")
    assert case.published_media == [files[name] for name in ("second", "first", "feedback")]


def test_two_cases_cannot_ask_the_same_file(client):
    first, second = make_collection(3).cases.filter(label__name="benign")
    copy = add_picture(second, 0, shown="context")
    assert f"question of the case “{first.name}”" in edit(client, copy, shown="question")
    assert not Media.objects.get(pk=copy.pk).is_question


@pytest.mark.parametrize("change", [{"shown": "feedback"}, {"draft": "on"}, None])
def test_a_case_leaves_practice_with_its_last_question(client, trainee, client_of, change):
    collection = ready_collection(classes=2)
    player = Player(client_of(trainee), collection)
    case = player.case_of(question := player.next(quiz := player.start(length=3)))
    files = [case.lead, add_picture(case, 999)]
    for media in files:
        assert player.next(quiz)["item"] == question["item"]
        if change:
            edit(client, media, **change)
        else:
            client.post(f"/files/{media.pk}/remove/")
    assert "in no quiz" in client.get(case.get_absolute_url()).text
    assert case not in Case.objects.for_practice()
    assert len(played := player.play(quiz)) == 3
    assert case not in [each for each, _ in played]
    run_jobs()
    assert [media.folder.exists() for media in files] == [bool(change)] * 2


def test_an_answer_on_its_way_outlasts_the_removal_of_the_file(client, trainee, client_of):
    player = Player(client_of(trainee), ready_collection(classes=2))
    case = player.case_of(question := player.next(quiz := player.start(length=2)))
    client.post(f"/files/{case.lead.pk}/remove/")
    assert player.send(question, case.label.name).json()["correct"]
    assert player.client.get(f"/items/{question['item']}/").status_code == 200
    assert next_item(trainee, quiz["id"]).position == 2


@pytest.mark.usefixtures("rough_charts")
def test_removing_files_breaks_no_page(client_of):
    world = make_world()
    clients = client_of(world.owner), client_of(world.trainee)
    urls = [world.url(route) for route in routes() if "case_id" in route or "item_id" in route]
    urls += [world.url("quizzes/<quiz_id>/"), world.url("collections/<collection_id>/dashboard/")]
    add_picture(world.case, 999)
    gone = {case.lead for case in (world.case, world.item.case, world.paper.items.first().case)}
    for media in gone:
        clients[0].post(f"/files/{media.pk}/remove/")
    for _ in ("before the rebuild", "after it"):
        assert max(each.get(url).status_code for each in clients for url in urls) < 500
        run_jobs()
        assert not any(media.folder.exists() for media in gone)


def test_a_page_whose_file_was_removed_still_saves_its_text(client):
    case = make_collection(2).cases.first()
    url = f"{case.get_absolute_url()}?file={(media := add_picture(case, 9)).pk}"
    page = client.get(url).text
    client.post(f"/files/{media.pk}/remove/")
    client.post(url, form_data(page, "history", history="Aged 60", alias="Polyp 1"))
    case.refresh_from_db()
    assert (case.history, case.public_name) == ("Aged 60", "Polyp 1")
    assert "has been removed" in client.get(url, follow=True).text
    assert "another case" in client.post(url, form_data(page, "alias", alias="CASE-001")).text


def test_the_list_filters_by_class_and_by_drafts(client):
    collection = make_collection(6, classes=3)
    for name in ("case-001", "case-002"):
        add_picture(collection.cases.get(name=name), 9 + int(name[-1]), draft=True)

    def listed(**query):
        page = client.get(f"/collections/{collection.pk}/cases/", query).context["page"]
        return [int(case.name[-1]) for case in page]

    cancer = collection.labels.last().pk
    assert listed(diagnosis=cancer) == [2, 5]
    assert listed(show="drafts") == [1, 2]
    assert listed(show="drafts", diagnosis=cancer) == [2]
    assert listed(show="negative", diagnosis="nonsense") == [0, 3]
