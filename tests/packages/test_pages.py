from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from cases.models import Collection
from tests.packages.packaging import contents
from tests.support.browser import PHONE, assert_accessible
from tests.support.factories import make_collection, make_user, run_jobs


def test_a_collection_goes_from_one_instructor_to_another(transactional_db, open_page, tmp_path):
    sender, receiver = make_user("instructor"), make_user("instructor")
    bank = make_collection(4, name="Côlon", owner=sender, credit="Hôpital Nord")
    bank.patients.filter(pseudonym="patient-000").update(reserved=True)
    page = open_page(sender)
    page.goto(reverse("cases:settings", args=[bank.pk]))
    page.get_by_role("link", name="Share", exact=True).click()
    page.get_by_text("reserved for exams here: 2 cases").wait_for()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the package").click()
    download.value.save_as(tmp_path / "shared.zip")

    page = open_page(receiver, PHONE)
    page.goto(reverse("cases:collections"))
    page.get_by_role("link", name="Import a shared collection").click()
    assert_accessible(page)
    page.get_by_label("The package").set_input_files(tmp_path / "shared.zip")
    page.get_by_label("Name").fill("Copy")
    page.get_by_role("button", name="Import").click()
    page.get_by_text("The collection is created.").wait_for()
    run_jobs()
    assert contents("Copy") == contents("Côlon")
    assert Collection.objects.filter(name="Copy", owner=receiver, restricted=True).exists()


def test_an_import_can_be_open_to_all_and_shows_its_credit(package, client_of):
    client = client_of(make_user("instructor"))

    def send(content=package, **fields):
        file = SimpleUploadedFile("shared.zip", content)
        return client.post(reverse("import_collection"), {"file": file, **fields})

    assert "truncated or damaged" in send(b"no zip").text
    assert "already a collection “bank”" in send().text
    assert "required" in client.post(reverse("import_collection")).text
    assert send(name="copy", open_to_all="on").status_code == 302
    assert "already a collection “copy”" in send(name="copy").text
    run_jobs()
    Collection.objects.filter(name="bank").update(restricted=True)
    assert "Credit: Hôpital Nord" in client_of(make_user("trainee")).get("/").text


def test_a_collection_with_nothing_published_offers_no_download(instructor, client_of):
    empty = make_collection(owner=instructor)
    page = client_of(instructor).get(reverse("download_collection", args=[empty.pk]), follow=True)
    assert "no published cases" in page.text
    assert "Download the package" not in page.text
