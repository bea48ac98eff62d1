"""Extracting a description from a clip or a still."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.decoding import open_recording
from cases.media.field_of_view import diameter
from cases.media.images import Image, Mask, resized, to_jpeg
from cases.parameters import Parameters
from common.limits import MAX_SEARCH_SECONDS
from retrieval.vision.description import UNSTABLE, Description, Regions, WordPreview
from retrieval.vision.dinov2 import Dinov2
from retrieval.vision.footage import Footage
from retrieval.vision.grid import Grid, disk_grid
from retrieval.vision.mosaics import build_mosaics
from retrieval.vision.overlap import Views, choose_views, overlap_weights
from retrieval.vision.recipe import Recipe, zoom
from retrieval.vision.sift import RADIUS, DenseSift

SPACING = 0.08  # of the field's diameter: a frame nearer than this to another adds no new tissue
MOST_VIEWS = {"sift": 120, "dinov2": 24}
MOST_REGIONS = 150_000
MOST_WORKING_PIXELS = 16_000_000
FEW_DISKS = 20
PREVIEW_SIDE = 800


class Describer:
    """The recipe's descriptor, set up for one field of view."""

    def __init__(self, field: Mask, recipe: Recipe, scale: float = 1) -> None:
        self.network = Dinov2(field, recipe.model) if recipe.descriptor == "dinov2" else None
        # SIFT enlarges a picture to describe small disks. The bounds keep that within memory.
        smallest = max(4, RADIUS * np.sqrt(field.size / MOST_WORKING_PIXELS))
        radii = np.clip(np.multiply(recipe.radii, scale), smallest, max(smallest, *field.shape))
        disks = [disk_grid(field, radius, max(1, recipe.step * scale)) for radius in radii]
        self.sifts = [DenseSift(field, g.centres, r) for g, r in zip(disks, radii, strict=True)]
        self.grids = [self.network.grid] if self.network else disks

    def __call__(self, picture: Image) -> tuple[list[NDArray[Any]], NDArray[np.float32]]:
        """Return the descriptors on each grid, and the embedding of the whole picture."""
        if self.network:
            descriptors, embedding = self.network(picture)
            return [descriptors], embedding
        return [sift(picture) for sift in self.sifts], np.zeros(0, np.float32)


@dataclass(frozen=True)
class DescribedPicture:
    picture: Image
    grids: Sequence[Grid]
    scales: list[Regions]
    embedding: NDArray[np.float32]


def describe_file(
    path: Path, recipe: Recipe, start: float | None = None, end: float | None = None
) -> Description:
    return describe(Footage(path, start, end), recipe)


def describe(footage: Footage, recipe: Recipe) -> Description:
    stable = bool((footage.track.segment != UNSTABLE).any())
    on_mosaics = recipe.mosaics and stable and not footage.is_still
    parts, embeddings, shown, most_detail = [], [], None, -1.0
    for described in (_mosaics if on_mosaics else _frames)(footage, recipe):
        parts.append(described.scales)
        embeddings.append(described.embedding)
        detail = len(described.scales[0]) * float(described.picture[::4, ::4].std())
        if detail > most_detail:
            shown, most_detail = described, detail
    assert shown is not None
    scales = tuple(_joined(regions) for regions in zip(*parts, strict=True))
    embedding = np.mean(embeddings, axis=0)
    warnings = tuple(_warnings(shown, stable))
    return Description(scales, footage.track, embedding, warnings, _preview(shown))


def _frames(footage: Footage, recipe: Recipe) -> Iterator[DescribedPicture]:
    describer = Describer(footage.field, recipe)
    disks = sum(len(grid.centres) for grid in describer.grids)
    most = min(MOST_VIEWS[recipe.descriptor], max(1, MOST_REGIONS // disks))
    views = choose_views(footage.track, SPACING * diameter(footage.field), most)
    for view, picture in enumerate(footage.frames(views.frame, describer.network is not None)):
        yield _describe_view(picture, describer, views, view)


def _mosaics(footage: Footage, recipe: Recipe) -> Iterator[DescribedPicture]:
    for mosaic in build_mosaics(footage, colour=recipe.descriptor == "dinov2"):
        alone = Views(
            np.array([mosaic.first_frame], np.int32),
            np.array([mosaic.segment], np.int32),
            offset=np.zeros((1, 2), np.float32),
            dwell=np.ones(1, np.float32),
            registered=True,
        )
        describer = Describer(mosaic.field, recipe, mosaic.scale)
        yield _describe_view(mosaic.picture, describer, alone, 0)


def _describe_view(
    picture: Image, describer: Describer, views: Views, view: int
) -> DescribedPicture:
    descriptors, embedding = describer(picture)
    scales = [
        Regions(
            rows,
            frame=np.full(len(rows), views.frame[view]),
            segment=np.full(len(rows), views.segment[view]),
            cell=grid.cells,
            weight=overlap_weights(views, view, grid.centres, grid.reach),
            dwell=np.full(len(rows), views.dwell[view]),
        )
        for rows, grid in zip(descriptors, describer.grids, strict=True)
    ]
    return DescribedPicture(picture, describer.grids, scales, embedding)


def _joined(parts: Sequence[Regions]) -> Regions:
    return Regions(
        *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Regions))
    )


def _preview(shown: DescribedPicture) -> WordPreview:
    picture = shown.picture
    grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    scale = min(1, PREVIEW_SIDE / max(grey.shape))
    frame = int(shown.scales[0].frame[0])
    return WordPreview(to_jpeg(resized(grey, scale)), frame, shown.grids[0].centres * scale)


def _warnings(shown: DescribedPicture, stable: bool) -> Iterator[str]:
    if not stable:
        yield (
            "The probe never moves steadily in this clip, so its frames were described one by "
            "one. Its similar cases are less reliable."
        )
    if (disks := min(len(regions) for regions in shown.scales)) < FEW_DISKS:
        yield (
            f"The picture has room for only {disks} disk{'s' * (disks > 1)}, too few for a "
            "reliable signature. A smaller radius or step would fit more."
        )
    if shown.scales[0].descriptors.any(axis=1).mean() < 0.5:
        yield "Most of the picture is blank, so there is little to compare."


def describe_query(
    path: Path, parameters: Parameters, pixel_size: float | None, usual: float | None, model: str
) -> Description:
    """Describe a search clip. `pixel_size` is its own, if given; `usual` is the collection's."""
    pixel_size = pixel_size or open_recording(path).microns_per_pixel
    recipe = Recipe.of(parameters, zoom(pixel_size, usual), model)
    return describe_file(path, recipe, end=MAX_SEARCH_SECONDS)
