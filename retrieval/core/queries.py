"""Describing a clip from outside the collection."""

from pathlib import Path

from cases.media.decoding import open_recording
from cases.parameters import Parameters
from common.limits import MAX_SEARCH_SECONDS
from retrieval.core.describing import describe_file
from retrieval.core.description import Description
from retrieval.core.recipe import Recipe, zoom


def describe_query(
    path: Path, parameters: Parameters, pixel_size: float | None, usual: float | None, model: str
) -> Description:
    """`pixel_size` is the clip's, if the user gave it; `usual` is the collection's."""
    pixel_size = pixel_size or open_recording(path).microns_per_pixel
    recipe = Recipe.of(parameters, zoom(pixel_size, usual), model)
    return describe_file(path, recipe, end=MAX_SEARCH_SECONDS)
