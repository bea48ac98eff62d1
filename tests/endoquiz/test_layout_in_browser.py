import io

import numpy as np
import pytest
from django.urls import reverse
from PIL import Image
from playwright.sync_api import expect

from cases.models import Upload
from tests.support.browser import PHONE, assert_accessible, faults
from tests.support.factories import make_collection
from tests.support.world import make_world, pages


def test_a_phones_header_is_one_row_with_a_menu(open_page, admin):
    page = open_page(admin, PHONE | {"color_scheme": "dark"})
    page.goto("/")
    assert page.get_by_role("banner").bounding_box()["height"] == 48
    people = page.get_by_role("link", name="Admin", exact=True)
    menu = page.get_by_role("button", name="Menu")
    expect(people).to_be_hidden()
    menu.tap()
    expect(page.get_by_role("button", name="Sign out")).to_be_in_viewport()
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(people).to_be_hidden()
    menu.press("Enter")
    people.tap()
    expect(page.get_by_role("heading", name="People")).to_be_visible()

    page.set_viewport_size({"width": 820, "height": 740})
    expect(menu).to_be_hidden()
    expect(people).to_be_visible()
    assert page.get_by_role("banner").bounding_box()["height"] < 60


def test_a_table_is_stacked_only_while_it_does_not_fit(open_page, instructor):
    upload = Upload.objects.create(collection=make_collection(owner=instructor), name="clips.zip")
    file = "neoplastic/patient_0012/sequence_2024_03_11_0001.mpeg"
    upload.entries.create(row=1, name="sequence_0001", file=file, outcome="failed", message="Empty")
    page = open_page(instructor, PHONE)
    page.goto(upload.get_absolute_url())
    status = page.get_by_role("cell", name="Failed")
    expect(status).to_be_in_viewport(ratio=1)
    expect(status).to_have_attribute("data-label", "Status")
    assert_accessible(page)

    page.set_viewport_size({"width": 890, "height": 360})
    expect(page.locator(".is-stacked")).to_have_count(0)


@pytest.mark.usefixtures("rough_charts")
def test_every_page_fits_a_phone_and_is_legible_in_the_dark(open_page, client_of):
    world, tabs, found = make_world(), {}, {}
    device = PHONE | {"viewport": {"width": 390, "height": 720}, "color_scheme": "dark"}
    for user, route in pages(world, client_of):
        page = tabs[user] = tabs.get(user) or open_page(user, device)
        page.goto(world.url(route))
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        found[str(user), route] = faults(page)
    assert len(found) > 40
    assert not {route: each for route, each in found.items() if each}


@pytest.mark.usefixtures("rough_charts")
def test_charts_are_dark_on_a_dark_screen_and_light_in_print(open_page, admin):
    page = open_page(admin)
    page.goto(reverse("difficulty:dashboard", args=[make_world().collection.pk]))

    def brightness(media, scheme):
        page.emulate_media(media=media, color_scheme=scheme)
        shots = (page.locator(f"{tag}.chart").first.screenshot() for tag in ("svg", "img"))
        return [np.median(Image.open(io.BytesIO(shot)).convert("L")) for shot in shots]

    assert max(brightness("screen", "dark")) < 50
    assert min(brightness("print", "dark") + brightness("screen", "light")) == 255
