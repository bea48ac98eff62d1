import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from cases.classes import removal, services
from cases.editing.services import edit_case
from cases.models import Case, Collection, Correction, Label, Subtype
from jobs.models import Job
from quiz.models import Answer
from ratings.importing.storing import import_ratings
from ratings.models import Rating
from tests.cases.importing.manifest_files import HEADER, bank, saved
from tests.support.browser import PHONE, assert_accessible
from tests.support.factories import make_collection, run_jobs
from tests.support.forms import form_data
from tests.support.practice import Player, ready_collection

pytestmark = pytest.mark.django_db


@pytest.fixture
def tab(admin, client_of):
    """`tab(collection)` opens the page, and gives a function that sends its form."""

    def opened(collection):
        client, url = client_of(admin), f"/collections/{collection.pk}/classes/"
        html = client.get(url).text

        def send(typed=None, **more):
            data = form_data(html, f"class-{first}", **(typed or {}), **more)
            return client.post(url, data, follow=True).text

        first = collection.labels.first().pk
        return send

    return opened


def names(collection):
    return [(label.name, label.positive) for label in collection.labels.all()]


def test_classes_are_added_renamed_marked_and_ordered(tab):
    collection = make_collection(2)
    benign, neoplastic = collection.labels.all()
    tab(collection)({f"class-{neoplastic.pk}": " adenoma "}, new_class="cancer", new_positive="on")
    cancer = collection.labels.last()
    send = tab(collection)
    for _ in range(2):
        send({f"positive-{benign.pk}": "on"}, move=f"{cancer.pk}-{neoplastic.pk}")
    assert names(collection) == [("benign", True), ("cancer", True), ("adenoma", True)]
    assert Collection.objects.get().bank_version > collection.bank_version
    assert Job.objects.filter(kind="rebuild").count() == 1


def test_two_classes_can_swap_names_but_not_share_one(tab):
    collection = make_collection()
    first, second = (f"class-{label.pk}" for label in collection.labels.all())
    assert "cannot both be called" in tab(collection)({first: "NEOPLASTIC"}, new_class="cancer")
    assert "already" in tab(collection)(new_class="Benign")
    assert "needs a name" in tab(collection)({first: "\u200b"})
    tab(collection)({first: "neoplastic", second: "benign"})
    assert names(collection) == [("neoplastic", False), ("benign", True)]


def test_an_older_tab_leaves_newer_classes_alone_and_makes_no_tenth(tab):
    collection = make_collection(classes=3)
    benign, _, cancer = collection.labels.all()
    send = tab(collection)
    for number in range(6):
        services.add_subtype(services.add_class(collection, f"new {number}", True), "kind")
    assert "at most 9" in send(new_class="tenth")
    removal.remove_class(Label.objects.get(pk=cancer.pk))
    assert "has been removed" in send({f"class-{cancer.pk}": "carcinoma"})
    assert "removed already" in send({f"class-{benign.pk}": "normal"}, remove=f"class-{cancer.pk}")
    assert names(collection)[::7] == [("normal", False), ("new 5", True)]


def test_what_is_in_use_stays_and_its_uses_are_named(tab, trainee, client_of):
    collection = ready_collection(classes=2)
    cancer = services.add_class(collection, "cancer", True)
    player = Player(client_of(trainee), collection)
    player.send(player.next(player.start()), "cancer")
    rows = "case,reader,diagnosis\ncase-000,Ann,cancer\ncase-001,Ann,cancer\ncase-002,Ann,benign"
    import_ratings(collection, rows.encode(), "r.csv")
    page = tab(collection)(remove=f"class-{cancer.pk}")
    assert "“cancer” cannot be removed" in page
    assert sorted(removal.uses(Label, [cancer])[cancer.pk]) == ["1 answer", "2 ratings"]
    assert (collection.labels.count(), Rating.objects.count()) == (3, 3)


def test_a_class_that_only_logs_mention_is_no_longer_offered(tab, admin, trainee, client_of):
    collection = ready_collection(classes=2)
    player = Player(client_of(trainee), collection)
    quiz = player.start()
    case = player.case_of(question := player.next(quiz))
    truth, typo = case.label.name, services.add_class(collection, "bengin")
    edit_case(case, admin, "Slip", diagnosis="bengin", subtype="odd")
    case.items.update(label=typo)
    run_jobs()
    edit_case(case, admin, "Mistyped", diagnosis=truth)
    assert "is removed" in tab(collection)(remove=f"class-{typo.pk}")
    assert player.next(quiz)["choices"] == ["benign", "neoplastic"]
    assert player.answer(question)["correct"]
    run_jobs()
    assert not Subtype.objects.exists()
    assert "bengin odd →" in client_of(admin).get(case.get_absolute_url()).text
    assert "bengin" in client_of(admin).get(f"/collections/{collection.pk}/answers/").text
    tab(collection)(new_class="bengin")
    assert collection.labels.count() == 3
    client_of(admin).post(f"/collections/{collection.pk}/erase/")
    assert not Label.with_removed.exists()


def test_an_answer_by_the_name_that_was_offered_outlasts_a_rename(tab, trainee, client_of):
    collection = ready_collection(classes=2)
    player = Player(client_of(trainee), collection)
    question = player.next(quiz := player.start())
    benign = collection.labels.first()
    tab(collection)({f"class-{benign.pk}": "harmless"})
    assert player.send(question, "benign").status_code == 200
    assert Answer.objects.get().choice == benign
    assert player.next(quiz)["choices"] == ["harmless", "neoplastic"]


def test_renaming_a_subtype_to_another_merges_them(tab, admin, trainee, client_of):
    collection = ready_collection(classes=2)
    for name, subtype in (("case-000", "hyperplstic"), ("case-002", "hyperplastic")):
        edit_case(collection.cases.get(name=name), admin, subtype=subtype)
    player = Player(client_of(trainee), collection)
    player.send(player.next(player.start(ask_subtype=True)), "benign", subtype="hyperplstic")
    import_ratings(collection, b"case,reader,diagnosis\ncase-000,Ann,hyperplstic", "r.csv")
    right, typo = (Subtype.objects.get(name=name) for name in ("hyperplastic", "hyperplstic"))
    assert "is merged into" in tab(collection)({f"subtype-{typo.pk}": "hyperplastic"})
    assert Subtype.with_removed.get() == Answer.objects.get().subtype == right
    assert Rating.objects.get().subtype == right
    assert Case.objects.filter(subtype=right).count() == 2
    assert not Correction.objects.exists()


@pytest.fixture
def import_again(tmp_path, monkeypatch):
    """Imports four cases, of which c0 and c2 have a mistyped subtype, and can do so again."""
    monkeypatch.setattr("endoquiz.tasks.description_steps", lambda *arguments: [])
    monkeypatch.setattr("endoquiz.tasks.build_index", lambda *arguments: None)
    rows = [f"c{n},{n}.png,p{n},{('benign,hyperplstic', 'neoplastic,')[n % 2]}" for n in range(4)]
    text = "\n".join([f"{HEADER},subtype", *rows])
    manifest = saved(bank(4) | {"cases.csv": text.encode()}, tmp_path)

    def run(*options):
        call_command("import_cases", "Polyps", manifest, *options)
        return Collection.objects.get()

    return run


def diagnoses():
    return list(Case.objects.order_by("name").values_list("label__name", "subtype__name"))


def test_a_class_is_shown_with_its_key_only_where_each_has_one(instructor, client_of):
    collection = make_collection(owner=instructor)
    client, url = client_of(instructor), f"/collections/{collection.pk}/classes/"
    assert "Its key" not in client.get(url).text  # with two, 2 is the first with low confidence
    collection.labels.create(name="third", positive=False, position=2)
    assert client.get(url).text.count("Its key") == 3


def test_a_manifest_may_go_on_using_former_names(tab, import_again):
    options = "--class", "benign", "--class", "neoplastic", "--positive", "neoplastic"
    collection = import_again(*options)
    label, subtype = collection.labels.last(), Subtype.objects.get()
    tab(collection)({f"class-{label.pk}": "adenoma", f"subtype-{subtype.pk}": "hyperplastic"})
    import_again()
    import_again(*options)
    assert diagnoses() == [("benign", "hyperplastic"), ("adenoma", None)] * 2
    assert (Label.objects.count(), Subtype.objects.count()) == (2, 1)
    assert not Correction.objects.exists()


@pytest.mark.parametrize("merged", [False, True])
def test_the_same_manifest_brings_back_no_corrected_subtype(tab, import_again, admin, merged):
    collection = import_again()
    typo = f"subtype-{Subtype.objects.get().pk}"
    edit_case(collection.cases.get(name="c0"), admin, "Reread", subtype="normal")
    edit_case(collection.cases.get(name="c2"), admin, "Mistyped", subtype="hyperplastic")
    tab(collection)({typo: "hyperplastic"} if merged else {"remove": typo})
    import_again()
    assert diagnoses()[::2] == [("benign", "normal"), ("benign", "hyperplastic")]
    assert [each.name for each in Subtype.objects.all()] == ["hyperplastic", "normal"]
    assert {each.old_subtype.name for each in Correction.objects.all()} == {"hyperplstic"}


def test_the_page_works_on_a_phone(transactional_db, open_page, admin):
    collection = make_collection(2, classes=3)
    Job.objects.create(title="Trimming c1", state="failed", subject=collection.subject)
    page = open_page(admin, PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(collection.get_absolute_url())
    assert_accessible(page)
    assert len({tab.bounding_box()["y"] for tab in page.locator(".tabs a").all()}) == 1
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("Trimming c1")).to_have_count(0)
    page.get_by_role("link", name="Edit the classes").click()
    page.get_by_label("New subtype of benign").fill("hyperplastic")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Subtype hyperplastic")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Class neoplastic").fill("adenoma")
    page.get_by_role("button", name="Remove cancer").click()
    page.get_by_role("button", name="Move adenoma up").click()
    expect(page.get_by_role("button", name="Move adenoma up")).to_be_disabled()
    assert names(collection) == [("adenoma", True), ("benign", False)]
