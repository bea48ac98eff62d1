"""Turning a decoded picture into opaque sRGB, which is what browsers assume of an untagged one."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from cases.media.recording import Frame

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))


def as_frame(picture: Image.Image, profile: bytes | None, colour: bool) -> Frame:
    """Return RGB or grey pixels in sRGB, given the picture's ICC profile if it has one.

    What is transparent becomes black, as around a probe's disc: it may hide any colour.
    """
    alpha = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
    mode = "CMYK" if picture.mode == "CMYK" else "L" if picture.mode in ("L", "LA") else "RGB"
    picture = picture.convert(mode)
    if isinstance(profile, bytes) and (transform := _to_srgb(profile, mode)):
        picture = transform.apply(picture)
    if alpha:
        picture = picture.convert("RGBA")
        picture.putalpha(alpha)
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture)
    return np.array(picture.convert("RGB" if colour else "L"))


@lru_cache(maxsize=2)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return None for a profile that is sRGB in effect, or unusable. Browsers ignore those too."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), SRGB, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes(mode, (64, 64), np.random.default_rng(0).bytes(64 * 64 * len(mode)))
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None
