"""Small videos, pictures and .mkt files, written for a test."""

import struct

import av
import numpy as np


def moving_bar(count=12, width=96, height=64):
    """Grey frames whose bright bar tells their number. The top left corner is marked."""
    frames = np.full((count, height, width), 60, np.uint8)
    for number, frame in enumerate(frames):
        frame[height // 2 :, 3 * number : 3 * number + 3] = 220
        frame[:12, :12] = 250
    return frames


def bar_number(frame):
    return int(frame[-12:-4].mean(axis=0).argmax()) // 3


def noisy_frames(count=24, width=96, height=64):
    return np.random.default_rng(0).integers(0, 256, (count, height, width), np.uint8)


def write_video(
    path, frames, codec="libx264", rate=25, pix_fmt="yuv420p", prepare=None, times=None, **opening
):
    with av.open(str(path), "w", **opening) as container:
        stream = container.add_stream(codec, rate=rate)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pix_fmt
        if prepare:
            prepare(stream)
        for number, pixels in enumerate(frames):
            layout = "rgb24" if pixels.ndim == 3 else "gray16le" if pixels.itemsize == 2 else "gray"
            frame = av.VideoFrame.from_ndarray(pixels, format=layout)
            frame.pts = times[number] if times else number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def linear_profile(grey=False):
    """An ICC profile with sRGB's primaries, whose values are proportional to light."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(v * 65536) for v in values))

    white, line = xyz(0.9642, 1, 0.8249), b"curv" + bytes(8)
    tags = {b"wtpt": white, b"kTRC": line}
    if not grey:
        tags = {b"wtpt": white, b"rTRC": line, b"gTRC": line, b"bTRC": line}
        tags[b"rXYZ"] = xyz(0.4361, 0.2225, 0.0139)
        tags[b"gXYZ"] = xyz(0.3851, 0.7169, 0.0971)
        tags[b"bXYZ"] = xyz(0.1431, 0.0606, 0.7141)
    table, offset = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name, offset, len(content))
        offset += len(content)
    space = b"GRAY" if grey else b"RGB "
    header = struct.pack(">I4xI4s4s4s12x4s28x", offset, 2 << 24, b"mntr", space, b"XYZ ", b"acsp")
    return (header + white[8:]).ljust(128, b"\0") + table + b"".join(tags.values())


def mkt_chunk(kind, payload):
    header = b"\n<CSTA\0\0" + struct.pack(">HI", kind, len(payload)) + b">\n"
    return header + payload + b"\n<CEND".ljust(16, b"\0")


def mkt_bytes(frames, newline="\n", extra_chunks=b"", **changes):
    """A Cellvizio file as its open-source readers describe it. A setting of None is left out."""
    count, height, width = frames.shape
    settings = {"width": width, "height": height, "framerate": 12, "patient_id": "DOE-JANE-1957"}
    settings |= {"fovx": width / 2, "fovy": height / 2} | changes
    text = "".join(
        f"{key}={value}{newline}" for key, value in settings.items() if value is not None
    )
    index = struct.pack("<I", count) + b"\n=\0\xff" * 3 * count
    return (
        extra_chunks
        + b"".join(mkt_chunk(2, frame.astype("<i2").tobytes()) for frame in frames)
        + mkt_chunk(5, index + text.encode() + b"\0" * 40)
    )
