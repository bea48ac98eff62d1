"""Descriptions on disk and arrays in the database, in NumPy's formats and without pickles."""

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.files import write_atomically
from retrieval.vision.description import Description, Regions, Track, WordPreview

VECTOR = np.dtype("<f4")
NEIGHBOUR = np.dtype([("position", "<i4"), ("distance", "<f8")])


def digest(*inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def vector_bytes(vector: NDArray[Any]) -> bytes:
    return vector.astype(VECTOR).tobytes()


def vectors(rows: Sequence[bytes | memoryview]) -> NDArray[np.float32]:
    """Return an (n, d) array from stored vectors of equal length, which may be 0."""
    width = len(rows[0]) // VECTOR.itemsize if rows else 0
    return np.frombuffer(bytearray().join(rows), VECTOR).reshape(len(rows), width)


def neighbour_bytes(positions: NDArray[Any], distances: NDArray[Any]) -> bytes:
    """Serialise a neighbour list without its padding."""
    records = np.empty(len(positions), NEIGHBOUR)
    records["position"], records["distance"] = positions, distances
    return records[np.isfinite(distances)].tobytes()


def neighbour_pairs(content: bytes | memoryview) -> list[tuple[int, float]]:
    return list(np.frombuffer(content, NEIGHBOUR).tolist())


def pack(*unnamed: Any, **arrays: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, *unnamed, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes | memoryview) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(content)) as arrays:
        return dict(arrays)


def save_description(description: Description, path: Path) -> None:
    arrays = {f"track_{f.name}": getattr(description.track, f.name) for f in fields(Track)}
    for scale, regions in enumerate(description.scales):
        arrays |= {f"{f.name}_{scale}": getattr(regions, f.name) for f in fields(Regions)}
    content = pack(
        **arrays,
        scales=len(description.scales),
        embedding=description.embedding,
        warnings=np.array(description.warnings, str),
        preview_jpeg=np.frombuffer(description.preview.jpeg, np.uint8),
        preview_frame=description.preview.frame,
        preview_centres=description.preview.centres,
    )
    write_atomically(path, content)


def load_description(path: Path) -> Description:
    arrays = unpack(path.read_bytes())
    return Description(
        tuple(
            Regions(*(arrays[f"{f.name}_{scale}"] for f in fields(Regions)))
            for scale in range(arrays["scales"])
        ),
        Track(*(arrays[f"track_{f.name}"] for f in fields(Track))),
        arrays["embedding"],
        tuple(arrays["warnings"].tolist()),
        WordPreview(
            arrays["preview_jpeg"].tobytes(),
            int(arrays["preview_frame"]),
            arrays["preview_centres"],
        ),
    )


def load_track(path: Path) -> Track:
    with np.load(path) as arrays:
        return Track(*(arrays[f"track_{f.name}"] for f in fields(Track)))


def load_descriptors(path: Path, scale: int) -> NDArray[Any]:
    with np.load(path) as arrays:
        return np.asarray(arrays[f"descriptors_{scale}"])
