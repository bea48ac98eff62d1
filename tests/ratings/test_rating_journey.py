import re

from playwright.sync_api import expect

from ratings.importing.storing import import_ratings
from ratings.models import Rating, Reader
from tests.ratings.rating_files import WIDE, B, N, study
from tests.support.browser import assert_accessible, both_sizes

CODED_TWICE = (
    "Lesion;Ann;Bob;Age;Light\npolyp_1;1;2;1;white\npolyp_2;2;2;2;white\npolyp_10;1;2;1;white\n"
    "polyp_1;2;2;1;narrow\npolyp_2;2;2;2;narrow\npolyp_10;2;1;1;narrow\n"
)


@both_sizes
def test_an_instructor_settles_imports_and_undoes_a_file(open_page, instructor, device):
    page = open_page(instructor, device)
    page.goto(f"/collections/{study().pk}/ratings/")
    assert_accessible(page)
    file = {"name": "study.csv", "mimeType": "text/csv", "buffer": CODED_TWICE.encode()}
    page.get_by_label("Rating file").set_input_files(file)
    page.get_by_role("button", name="Preview").click()

    expect(page.get_by_text("Cases are repeated")).to_be_visible()
    expect(page.get_by_role("button", name="Import")).to_have_count(0)
    assert_accessible(page)
    page.get_by_label("Meaning of 1").select_option(label=B)
    page.get_by_label("Meaning of 2").select_option(label=N)
    page.get_by_label("Column D holds").select_option(label="Not used")
    page.get_by_label("narrow", exact=True).uncheck()
    page.get_by_label("Expertise of Ann").select_option(label="Expert")
    page.get_by_role("button", name="Update preview").click()
    page.get_by_role("button", name="Import 6 ratings").click()

    expect(page.get_by_text("Imported 6 ratings")).to_be_visible()
    assert Rating.objects.get(reader__name="Ann", case__name="polyp_10").label.name == B
    page.get_by_label("Expertise of Bob").select_option(label="Non-expert")
    expect(page.get_by_text("Saved")).to_be_visible()
    assert list(Reader.objects.values_list("expertise", flat=True)) == ["expert", "non_expert"]
    assert_accessible(page)

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("No ratings yet")).to_be_visible()
    assert not Rating.objects.exists()


def test_a_failed_change_of_expertise_is_not_shown_as_saved(open_page, instructor):
    collection = study()
    import_ratings(collection, WIDE.encode(), "study.csv")
    page = open_page(instructor)
    page.goto(f"/collections/{collection.pk}/ratings/readers/")
    select, status = page.get_by_label("Expertise of Ann"), page.locator("output").first
    failures = (lambda route: route.abort(), lambda route: route.fulfill(status=503))
    for level, failure in zip(("expert", "non_expert"), failures, strict=True):
        select.select_option(level)
        expect(status).to_have_text("Saved")
        page.route("**/expertise/", failure, times=1)
        select.select_option("")
        expect(status).to_have_text(re.compile("[Nn]ot (be )?saved"))
        expect(select).to_have_value(level)
        assert Reader.objects.get(name="Ann").expertise == level
    page.errors.clear()

    page.get_by_text("Rename Ann").click()
    page.get_by_label("New name of Ann").fill("Dr Lee")
    assert_accessible(page)
    page.get_by_label("New name of Ann").press("Enter")
    expect(page.get_by_label("Expertise of Dr Lee")).to_have_value("non_expert")
