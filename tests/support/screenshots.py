"""Contact sheets of every page, at three sizes in both modes, for a person to look at.

    SHEETS=/tmp/sheets ./run test tests/support/screenshots.py

ROUTES, a regular expression, narrows the pages.
"""

import io
import os
import re
from pathlib import Path

from PIL import Image, ImageDraw

from tests.support.browser import DESKTOP, PHONE, TABLET
from tests.support.world import World, pages

# The device, then the height that is kept of a page, and the columns and rows of a sheet.
SIZES = {
    "phone": (PHONE | {"viewport": {"width": 390, "height": 720}}, 1900, 6, 1),
    "tablet": (TABLET, 1300, 4, 2),
    "desktop": (DESKTOP, 1100, 3, 3),
}
MODES = ("light", "dark")
MARGIN = 24


def test_draw_contact_sheets(open_page, client_of, monkeypatch):
    folder = Path(os.environ["SHEETS"])
    folder.mkdir(parents=True, exist_ok=True)
    monkeypatch.setattr("tests.support.world.MARKUP", "Sigmoid_colon_")
    world = World(cases=24, classmates=3)
    wanted = re.compile(os.environ.get("ROUTES", ""))
    chosen = [(user, route) for user, route in pages(world, client_of) if wanted.search(route)]
    for size, (device, height, columns, rows) in SIZES.items():
        tabs = {user: open_page(user, device) for user in {user for user, _ in chosen}}
        box = {"x": 0, "y": 0, "width": device["viewport"]["width"], "height": height}
        for number, start in enumerate(range(0, len(chosen), columns * rows), 1):
            shots = {mode: {} for mode in MODES}
            for user, route in chosen[start : start + columns * rows]:
                page = tabs[user]
                page.goto(world.url(route), wait_until="networkidle")
                for mode in MODES:
                    page.emulate_media(color_scheme=mode)
                    shots[mode][f"{user or 'visitor'}: /{route}"] = page.screenshot(
                        full_page=True, clip=box
                    )
            for mode in MODES:
                tile(shots[mode], columns).save(folder / f"{size}-{mode}-{number:02}.png")


def tile(shots, columns):
    pictures = {title: Image.open(io.BytesIO(shot)) for title, shot in shots.items()}
    width = max(picture.width for picture in pictures.values()) + MARGIN
    height = max(picture.height for picture in pictures.values()) + MARGIN
    sheet = Image.new("RGB", (columns * width, -(-len(shots) // columns) * height), "gray")
    for place, (title, picture) in enumerate(pictures.items()):
        left, top = place % columns * width, place // columns * height
        ImageDraw.Draw(sheet).text((left, top + 3), title, "white", font_size=15)
        sheet.paste(picture, (left, top + MARGIN))
    return sheet
