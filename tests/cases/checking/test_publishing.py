import json
import re

import pytest
from django.core.management import call_command
from django.urls import reverse

from cases.checking.masking import MaskEdit, change_masks
from cases.checking.publishing import publish, unpublish
from cases.editing import converting
from cases.models import Media, Upload
from common.errors import Refusal
from courses.exams import sittings
from jobs.running import run_next
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_quiz
from tests.cases.checking.banners import BOX, MARGIN, TISSUE, brightest, make_named_case
from tests.support.courses import answer, make_course, make_exam
from tests.support.factories import add_picture, make_collection, rebuild, run_jobs
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db
SMALL_BOX = [0.1, 0.1, 0.2, 0.2]


@pytest.fixture
def drafts(instructor):
    collection = make_collection(4, owner=instructor)
    collection.media.update(draft=True)
    return collection


@pytest.fixture
def client(client_of, instructor):
    return client_of(instructor)


def sheet(client, collection, query=""):
    """Return the sheet's address, and what its form sends for each case."""
    url = reverse("cases:check", args=[collection.pk]) + query
    return url, re.findall(r'name="shown" value="(.*?)"', client.get(url).text)


def draw(client, media, scope="file", query="", **drawing):
    url = reverse("cases:mask", args=[media.pk]) + query
    return client.post(url, {"drawing": json.dumps({"boxes": []} | drawing), "scope": scope})


def published(collection):
    return sorted(collection.cases.servable().values_list("name", flat=True))


def test_ticked_cases_are_published_then_all_and_one_is_taken_back(drafts, client):
    url, shown = sheet(client, drafts)
    client.post(url, {"action": "publish", "shown": shown, "chosen": shown[1]})
    assert published(drafts) == ["case-001"]
    for _ in range(2):
        client.post(url, {"action": "publish-all", "shown": shown})
    url, shown = sheet(client, drafts, "?show=published")
    client.post(url, {"action": "unpublish", "chosen": shown[0]})
    assert published(drafts) == ["case-001", "case-002", "case-003"]
    run_jobs()
    assert drafts.indexes.get(live=True).signatures.count() == 3


def test_only_what_the_page_showed_is_published(drafts, client):
    url, shown = sheet(client, drafts)
    first, second, third, _ = drafts.cases.order_by("name")
    late = add_picture(first, 99, draft=True)
    draw(client, second.cover, boxes=[BOX])
    run_jobs()
    draw(client, third.cover, boxes=[BOX])
    reply = client.post(url, {"action": "publish-all", "shown": shown}, follow=True)
    assert published(drafts) == ["case-000", "case-003"]
    assert Media.objects.get(pk=late.pk).draft
    assert "2 cases stayed in draft" in reply.text
    _, shown = sheet(client, drafts)  # with the third still waiting
    run_jobs()
    client.post(url, {"action": "publish-all", "shown": shown})
    assert published(drafts) == ["case-000", "case-001", "case-003"]


def test_another_collections_cases_are_out_of_reach(drafts, client, instructor):
    other = make_collection(1, owner=instructor)
    url, _ = sheet(client, drafts)
    client.post(url, {"action": "unpublish", "chosen": sheet(client, other, "?show=published")[1]})
    assert published(other) == ["case-000"]
    upload = Upload.objects.create(collection=other)
    assert {client.get(url, {"upload": v}).status_code for v in (upload.pk, "x", "9" * 30)} == {404}


def test_the_command_applies_waiting_masks_and_names_what_stays(drafts, capsys):
    change_masks(drafts, drafts.media.all(), MaskEdit(boxes=[BOX]))
    drafts.cases.get(name="case-002").cover.original_path.unlink()
    with pytest.raises(Refusal, match=r"1 case stayed in draft.*case-002"):
        call_command("publish", drafts.name)
    assert "Published 3 cases." in capsys.readouterr().out
    assert drafts.indexes.get(live=True).signatures.count() == 3


def test_a_drawing_goes_to_the_batchs_files_of_that_shape_which_keep_their_own_boxes(
    drafts, client
):
    one, same, wide, elsewhere = drafts.media.order_by("pk")
    Media.objects.filter(pk=wide.pk).update(width=320)
    Media.objects.filter(pk=same.pk).update(width=320, height=321)
    upload = Upload.objects.create(collection=drafts)
    for media in one, same, wide:
        upload.entries.create(case=media.case)
    query = f"?upload={upload.pk}"
    assert len(sheet(client, drafts, query)[1]) == 3

    def boxes():
        return [media.newest_mask["boxes"] for media in drafts.media.order_by("pk")]

    draw(client, same, boxes=[SMALL_BOX])
    draw(client, one, "alike", query, boxes=[BOX])
    assert boxes() == [[BOX], [SMALL_BOX, BOX], [], []]
    run_jobs()
    draw(client, one, "all", removed=[BOX])
    assert boxes() == [[], [SMALL_BOX], [], []]
    assert not Media.objects.get(pk=elsewhere.pk).pending_mask


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        ({"boxes": [[0, 0, 1, 1]]}, "leaves nothing"),
        ({"field": [[2, 2], [3, 2], [3, 3]]}, "leaves nothing"),
        ({"boxes": [[0.5, 0.5, 0.5, 0.9]]}, "no area"),
        ({"boxes": [SMALL_BOX] * 51}, "at most 50"),
        ({"boxes": [[0, 0, float("nan"), 1]]}, "could not be read"),
        ({"field": "round"}, "could not be read"),
        ({"field": [[0, 0], [1, "1"], [0, 1]]}, "could not be read"),
    ],
)
def test_a_bad_drawing_is_refused(drafts, client, drawing, message):
    assert message in draw(client, drafts.media.first(), "all", **drawing).text
    assert not drafts.media.filter(pending_mask__isnull=False).exists()


def test_nothing_under_the_old_mask_is_served_or_kept(client, instructor, client_of, trainee):
    collection = make_collection(4, owner=instructor)
    case = make_named_case(collection)
    rebuild(collection)
    media, viewer = case.lead, client_of(trainee)
    before = {path.name for path in media.folder.iterdir()}

    def served():
        names = "media", "poster", "words", "mosaics/1"
        replies = [viewer.get(f"/api/v1/atlas/{case.pk}/{name}/") for name in names]
        assert all("no-store" in reply["Cache-Control"] for reply in replies)
        return [reply.status_code for reply in replies], [reply.getvalue() for reply in replies]

    statuses, old = served()
    assert statuses == [200] * 4
    draw(client, media, field="find", boxes=[BOX])
    assert served()[0] == [503, 503, 404, 404]
    while Media.objects.get(pk=media.pk).pending_mask:
        run_next()
    assert served()[0] == [200, 200, 404, 404]
    run_jobs()
    statuses, new = served()
    assert statuses == [200] * 4
    assert new[3] != old[3]
    for content in new[:3]:
        assert max(brightest(content, MARGIN), brightest(content, TISSUE)) <= 12
    kept = before & {path.name for path in media.folder.iterdir()}
    assert kept == {"original.avi", "original.png", "decoder-version"}
    assert brightest(client.get(reverse("cases:unmasked", args=[media.pk])).content, TISSUE) > 240

    draw(client, media, field=None, removed=[BOX])
    run_jobs()
    assert brightest(served()[1][0], MARGIN) > 240


def test_a_mask_changed_during_a_trim_is_the_one_applied(monkeypatch):
    collection = make_collection()
    media = make_named_case(collection).lead
    convert = converting.isolated

    def interrupted(*arguments):
        monkeypatch.undo()
        change_masks(collection, collection.media.all(), MaskEdit(boxes=[BOX]))
        return convert(*arguments)

    converting.request_trim(media, 0.25, None)
    monkeypatch.setattr(converting, "isolated", interrupted)
    run_jobs()
    media.refresh_from_db()
    assert (media.trim_start, media.mask["boxes"]) == (0.25, [BOX])
    assert list(media.folder.glob("playable*")) == [media.playable_path]
    assert brightest(media.playable_path.read_bytes(), TISSUE) <= 12


def test_an_exam_keeps_its_cases_under_a_new_mask_and_passes_over_one_that_fails(
    trainee, client_of, instructor, client
):
    collection = rebuild(make_collection(6, owner=instructor))
    exam = make_exam(make_course(instructor, [trainee]), collection, patients=2)
    quiz = sittings.sit(exam, trainee)
    item = next_item(trainee, quiz.pk)
    url = reverse("api_item_media", args=[item.pk])
    broken = exam.cases.exclude(pk=item.case_id).first().lead
    original = broken.original_path.read_bytes()
    broken.original_path.write_bytes(b"damaged")
    change_masks(collection, collection.media.all(), MaskEdit(boxes=[BOX]))
    assert next_item(trainee, quiz.pk) == item
    assert client_of(trainee).get(url).status_code == 503  # which the viewer tries again
    run_jobs(allow_failure=True)
    assert client_of(trainee).get(url).status_code == 200
    assert len(answer(quiz)) == 3
    assert publish(collection).held_back == [broken.case.name]

    page = reverse("cases:check", args=[collection.pk])
    assert "could not be applied to 1 file" in client.get(page).text
    broken.original_path.write_bytes(original)
    client.post(page, {"action": "retry"})
    run_jobs(allow_failure=True)
    assert publish(collection) == (1, [])


def test_a_quiz_goes_on_when_its_case_is_taken_back(trainee):
    collection = rebuild(make_collection(8))
    quiz = start_quiz(trainee, collection, length=2)
    taken = next_item(trainee, quiz.pk).case_id
    unpublish(collection, [taken])
    items = answer(quiz)
    assert items
    assert taken not in {pk for item in items for pk in (item.case_id, *item.quiz.revealed)}


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_no_route_gives_a_trainee_a_picture_of_a_draft(client_of):
    world = make_world()
    trainee, cases = client_of(world.trainee), world.collection.cases.all()
    world.case = world.item.case

    def pictures():
        replies = {route: trainee.get(world.url(route)) for route in routes()}
        kinds = {route: reply.get("Content-Type", "") for route, reply in replies.items()}
        return {route for route, kind in kinds.items() if re.match("image/(?!svg)|video/", kind)}

    before = pictures()
    assert len(before) >= 8
    unpublish(world.collection, [case.pk for case in cases])
    assert not pictures()
    publish(world.collection)
    assert pictures() == before
