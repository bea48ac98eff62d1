import pytest

from cases.models import Case, Patient
from common import limits
from common.errors import Refusal
from difficulty.models import CaseDifficulty
from endoquiz.erasure.services import erase_collection, erase_patient, erase_person
from endoquiz.packages.importing import import_package
from quiz.lessons.editing import make_editable
from quiz.lessons.markdown import render_markdown
from quiz.lessons.services import add_page, first_lesson
from quiz.models import Lesson, LessonProgress
from tests.packages.packaging import altered, packaged
from tests.quiz.lessons.walking import cases_in, url, walk, written
from tests.support.factories import make_collection
from tests.support.forms import form_data


@pytest.fixture
def editor(instructor, client_of):
    return client_of(instructor)


def contents(lesson):
    names = dict(lesson.collection.cases.values_list("pk", "name"))
    return [(p.title, p.text, [names[pk] for pk in p.case_ids]) for p in lesson.pages.all()]


def test_the_first_lesson_stays_as_edited_until_it_is_reset(collection, editor):
    lesson = first_lesson(collection)
    before = walk(editor, lesson)
    for _ in range(2):
        editor.post(url("make_lesson_editable", lesson))
    CaseDifficulty.objects.filter(case__in=cases_in(before[1])).update(difficulty=1)
    after = walk(editor, lesson)
    assert [*map(cases_in, after)] == [*map(cases_in, before)]
    assert "Look at the crypts." in after[0].text
    editor.post(url("delete_lesson", lesson))
    editor.post(url("reset_lesson", lesson))
    assert not lesson.pages.exists()
    assert cases_in(walk(editor, lesson)[1]) != cases_in(before[1])


def test_writing_ordering_publishing_and_deleting(collection, cases, editor):
    editor.post(url("new_lesson", collection), {"title": "Vessels"})
    lesson = collection.lessons.get(title="Vessels", published=False)
    editor.post(url("new_lesson_page", lesson), {"text": "One"})
    editor.post(url("new_lesson_page", lesson), {"cases": f"{cases[1].pk},{cases[0].pk}"})
    one, two = lesson.pages.all()
    for _ in range(2):
        editor.post(url("arrange_lesson_page", lesson, two), {"action": "up"})
    assert contents(lesson) == [("", "", [cases[1].name, cases[0].name]), ("", "One", [])]
    for _ in range(2):
        assert editor.post(url("arrange_lesson_page", lesson, two), {"action": "delete"}).url
    assert [*lesson.pages.all()] == [one]
    editor.post(url("edit_lesson", lesson), {"title": "Vessels", "published": "on"})
    editor.post(url("reset_lesson", lesson))
    assert collection.lessons.get(pk=lesson.pk).published
    assert lesson.pages.exists()
    editor.post(url("delete_lesson", lesson))
    assert not collection.lessons.filter(pk=lesson.pk).exists()


def test_a_refused_page_keeps_what_was_typed(collection, cases, editor):
    lesson, foreign = written(collection), make_collection(1).cases.get()
    Patient.objects.filter(cases=cases[0]).update(reserved=True)
    too_many = ",".join(str(case.pk) for case in cases[1 : limits.MAX_CASES_ON_PAGE + 2])
    for chosen in cases[0].pk, foreign.pk, "9" * 30, too_many:
        reply = editor.post(url("new_lesson_page", lesson), {"text": "Typed", "cases": chosen})
        assert reply.context["form"].errors["cases"]
        assert "Typed" in reply.text
        assert not {cases[0], foreign} & set(cases_in(reply))
    assert "Write something" in editor.post(url("new_lesson_page", lesson), {"text": " "}).text
    assert not lesson.pages.exists()
    assert cases[0] not in cases_in(
        editor.get(url("find_lesson_cases", lesson), {"text": cases[0].name})
    )


def test_an_older_tab_overwrites_nothing(collection, cases, editor):
    lesson = written(collection, cases[:1])
    address = url("edit_lesson_page", lesson, lesson.pages.get())
    old = editor.get(address).text
    editor.post(address, form_data(old, "shows_criteria", text="Newer", cases=str(cases[1].pk)))
    editor.post(address, form_data(old, "shows_criteria", title="Older"))
    assert "Meanwhile" in editor.post(address, form_data(old, "shows_criteria", text="Old")).text
    assert contents(lesson) == [("Older", "Newer", [cases[1].name])]


def test_text_for_a_page_deleted_meanwhile_can_be_saved_as_a_new_one(collection, cases, editor):
    lesson = written(collection, cases[:1])
    address = url("edit_lesson_page", lesson, lesson.pages.get())
    typed = form_data(editor.get(address).text, "shows_criteria", text="Typed")
    lesson.pages.all().delete()
    refused = editor.post(address, typed).text
    assert not lesson.pages.exists()
    editor.post(url("new_lesson_page", lesson), form_data(refused, "shows_criteria"))
    assert contents(lesson) == [("", "Typed", [])]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
        ("![<b>a](https://example.org/a.png)", "<p>&lt;b&gt;a</p>"),
        ("![a](/api/v1/atlas/1/poster/)", "<p>a</p>"),
        ("[a](javascript:alert(1))", "<p>[a](javascript:alert(1))</p>"),
        ("[a](data:image/png;base64,AA)", "<p>[a](data:image/png;base64,AA)</p>"),
        ("[a](https://example.org)", '<a href="https://example.org" rel="noopener noreferrer">'),
        ("# **A**", "<h2><strong>A</strong></h2>"),
        ("| a |\n|--:|\n| 1 |", '<td class="align-right">1</td>'),
    ],
)
def test_markdown(text, html):
    assert html in render_markdown(text)


def test_erasure_takes_the_words_about_a_patient(collection, cases, trainee, admin, client_of):
    gone, stays, other = cases[:3]
    lesson = written(collection, [gone], [gone, stays], [other])
    add_page(lesson, f"Of {gone.patient}", f"Unlike {gone.name}, **this**")
    Lesson.objects.filter(pk=lesson.pk).update(title=f"On {gone.name}")
    walk(client_of(trainee), lesson, most=1)
    erase_patient(gone.patient)
    assert contents(lesson) == [
        ("", "", [stays.name]),
        ("Title 3", "Words 3", [other.name]),
        ("Of [erased]", "Unlike [erased], **this**", []),
    ]
    assert Lesson.objects.get(pk=lesson.pk).title == "On [erased]"
    assert len(walk(client_of(trainee), lesson)) == 3
    erase_person(trainee, admin)
    assert not LessonProgress.objects.exists()
    erase_collection(collection)
    assert not Lesson.objects.exists()


@pytest.fixture
def receive(tmp_path):
    def receive(package):
        (tmp_path / "package.zip").write_bytes(package)
        return import_package(tmp_path / "package.zip", "copy").collection

    return receive


def test_published_lessons_travel_without_words_on_cases_that_stay(collection, cases, receive):
    make_editable(first := first_lesson(collection))
    unused = [c for c in cases if all(c.pk not in page.case_ids for page in first.pages.all())]
    retired, second, third = unused[:3]
    written(collection, [retired], [retired, second], [third, second])
    written(collection, [second], published=False)
    Case.objects.filter(pk=retired.pk).update(retired=True)
    edited, own = receive(packaged(collection)).lessons.all()
    assert (edited.is_first, edited.automatic, contents(edited)) == (True, False, contents(first))
    assert edited.pages.first().shows_criteria
    assert contents(own) == [
        ("", "", [second.name]),
        ("Title 3", "Words 3", [third.name, second.name]),
    ]


def test_a_package_with_a_faulty_lesson_is_refused(collection, cases, receive):
    first_lesson(collection)
    written(collection, cases[:1])
    package = packaged(collection)
    faults = {
        "unknown case": {"lessons.1.pages.0.cases": ["nobody"]},
        "listed twice": {"lessons.1.pages.0.cases": [cases[0].name] * 2},
        "More than one": {"lessons.1.first": True},
        "can be automatic": {"lessons.1.automatic": True},
    }
    for message, changes in faults.items():
        with pytest.raises(Refusal, match=message):
            receive(altered(package, changes))
    assert first_lesson(receive(package)).automatic


def test_a_heading_names_the_diagnoses_in_the_order_shown(collection, cases, editor):
    pair = [collection.cases.filter(label__name=name).first() for name in ("neoplastic", "benign")]
    lesson = written(collection, pair)
    lesson.pages.update(title="")
    assert "Neoplastic and benign" in editor.get(url("edit_lesson", lesson)).text


def test_the_outline_shows_a_pages_words_without_their_markdown(collection, cases, editor):
    lesson = written(collection, cases[:1])
    lesson.pages.update(text="Wide **crypts** <img src=x>")
    assert "Wide crypts &lt;img src=x&gt;" in editor.get(url("edit_lesson", lesson)).text
