"""DINOv2's patch tokens as local descriptors. PyTorch is optional, and imported only here."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.images import Image, Mask
from cases.parameters import require_dinov2
from common.errors import Refusal
from retrieval.vision.grid import Grid

DEFAULT_MODEL = "facebook/dinov2-small"
PATCH = 14
PATCHES = 256  # in a picture, as in the model's training
# Shares of the width and height over which patches are averaged: the subject is often central.
WINDOWS = 1, 3 / 8, 1 / 8
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


@cache
def load_model(name_or_folder: str) -> Any:
    require_dinov2()
    from transformers import Dinov2Model
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        return Dinov2Model.from_pretrained(name_or_folder, use_safetensors=True).eval()
    except (OSError, ValueError) as error:
        raise Refusal(
            f"The DINOv2 model “{name_or_folder}” could not be loaded. Without internet access, "
            "set ENDOQUIZ_DINOV2 to a folder that holds its config.json and model.safetensors."
        ) from error


def check_model(name_or_folder: str) -> None:
    """Refuse a model that cannot be loaded. Returns nothing, so that a child sends none back."""
    load_model(name_or_folder)


class Dinov2:
    """Describes the patches inside one field of view, in any number of RGB frames."""

    def __init__(self, field: Mask, name_or_folder: str) -> None:
        self.model = load_model(name_or_folder)
        x, y, width, height = cv2.boundingRect(field.astype(np.uint8))
        self.box = np.s_[y : y + height, x : x + width]
        self.field = field[self.box]
        columns = int(np.clip(round(np.sqrt(PATCHES * width / height)), 1, PATCHES))
        rows = round(PATCHES / columns)
        self.size = columns * PATCH, rows * PATCH
        cover = cv2.resize(self.field * 1.0, (columns, rows), interpolation=cv2.INTER_AREA)
        self.inside = cover >= 0.9 * cover.max()
        cells = np.argwhere(self.inside)[:, ::-1]
        places = (cells + 0.5) / (columns, rows)
        off_centre = np.abs(places - 0.5).max(axis=1)
        self.windows = [off_centre <= max(share / 2, off_centre.min()) for share in WINDOWS]
        centres = places * (width, height) + (x, y) - 0.5
        self.grid = Grid(centres.astype(np.float32), cells.astype(np.int32), field)

    def __call__(self, rgb: Image) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """Return (n, d) descriptors of length 256, and the class token with each window's mean."""
        import torch

        picture = rgb[self.box] * self.field[..., None]  # no logo or scale bar to learn from
        method = cv2.INTER_AREA if picture.shape[1] > self.size[0] else cv2.INTER_CUBIC
        pixels = cv2.resize(picture, self.size, interpolation=method) / np.float32(255)
        batch = torch.from_numpy((pixels - MEAN) / DEVIATION).permute(2, 0, 1)[None]
        with torch.inference_mode():
            tokens = self.model(pixel_values=batch).last_hidden_state[0].numpy()
        patches = tokens[1:][self.inside.ravel()]
        summary = [tokens[0], *(patches[window].mean(axis=0) for window in self.windows)]
        scaled = 256 * patches / np.linalg.norm(patches, axis=1, keepdims=True)
        return np.rint(scaled).clip(-127, 127).astype(np.int8), np.concatenate(summary)
