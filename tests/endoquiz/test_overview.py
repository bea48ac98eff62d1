import re

from cases.models import Collection, Media
from ratings.importing.storing import import_ratings
from tests.support.courses import make_course
from tests.support.factories import make_case, make_collection


def test_the_next_step_leads_from_an_empty_collection_to_a_course(instructor, client_of):
    collection, client = make_collection(owner=instructor), client_of(instructor)

    def upcoming():
        steps = client.get(collection.get_absolute_url()).context["steps"]
        assert all(client.get(step.status.url).status_code == 200 for step in steps)
        return [step.title for step in steps if step.is_next]

    for number, label in enumerate(collection.labels.all()):
        assert upcoming() == ["Add cases"]
        make_case(collection, f"c{number}", f"p{number}", label)
    Media.objects.update(draft=True)
    assert upcoming() == ["Check the pictures"]
    Media.objects.update(draft=False)
    assert upcoming() == ["Write the lesson"]
    Collection.objects.update(criteria="Round crypts")
    assert upcoming() == ["Have the cases read"]
    import_ratings(collection, b"case,reader,diagnosis\nc0,Ann,benign\nc1,Ann,benign", "r.csv")
    assert upcoming() == ["Run a course"]
    make_course(instructor, collection=collection)
    assert upcoming() == []
    Media.objects.all().delete()
    collection.cases.update(features=[1.0])
    assert upcoming() == []
    collection.drops.create(user=instructor).files.create(path="a.png", size=1)
    assert upcoming() == ["Add cases"]


def test_the_tabs_mark_where_a_page_belongs(instructor, trainee, client_of):
    collection = make_collection(1, owner=instructor)

    def marked(user, url):
        html = client_of(user).get(url).text.partition("<main")[2]
        return re.findall(r'aria-current="(?:true|page)"\s*>([^<]+)', html)

    base = collection.get_absolute_url()
    assert marked(instructor, base) == ["Overview"]
    assert marked(instructor, f"{base}ratings/readers/") == ["Calibration", "Ratings"]
    assert marked(instructor, collection.cases.get().get_absolute_url()) == ["Cases", "All cases"]
    mask_page = f"/files/{collection.media.get().pk}/mask/"
    assert marked(instructor, mask_page)[:2] == ["Cases", "Check and publish"]
    assert marked(trainee, f"{base}criteria/") == ["Criteria"]


def test_it_does_not_say_that_nobody_answered_to_one_who_sees_only_some(instructor, client_of):
    collection, client = make_collection(1, owner=instructor), client_of(instructor)
    assert "from your trainees" not in client.get(collection.get_absolute_url()).text
    Collection.objects.update(owner=None)
    assert "None yet from your trainees" in client.get(collection.get_absolute_url()).text
