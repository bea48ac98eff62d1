"""Turning a decoded picture into opaque sRGB, which is what browsers assume of an untagged one."""

import io
import re
import struct
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from cases.media.recording import Frame

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
# An ICC profile's tags for primaries, curves, white and black, adaptation and look-up tables.
COLOUR_TAGS = re.compile(rb"[rgb]XYZ|[rgbk]TRC|wtpt|bkpt|chad|A2B[012]")
ICC_HEADER_BYTES, MOST_ICC_TAGS = 128, 100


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


def bare_profile(profile: bytes) -> bytes:
    """Return an ICC profile with only what converts its colours: no text, maker or date."""
    count = int.from_bytes(profile[ICC_HEADER_BYTES : ICC_HEADER_BYTES + 4])
    directory = profile[ICC_HEADER_BYTES + 4 :][: 12 * count]
    if profile[36:40] != b"acsp" or count > MOST_ICC_TAGS or len(directory) < 12 * count:
        return b""
    tags = {
        name: profile[offset : offset + length]
        for name, offset, length in struct.iter_unpack(">4sII", directory)
        if COLOUR_TAGS.fullmatch(name)
    }
    start = ICC_HEADER_BYTES + 4 + 12 * len(tags)
    table, body = struct.pack(">I", len(tags)), b""
    for name, content in tags.items():
        table += struct.pack(">4sII", name, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    # The version, class and colour spaces; then the rendering intent and the illuminant.
    kept = profile[8:24], b"acsp", profile[64:80]
    return struct.pack(">I4x16s12x4s24x16s48x", start + len(body), *kept) + table + body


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
