"""The files that are derived from a case's original, named by all that they depend on."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from cases.media.decoding import noted_decoder
from cases.media.images import to_jpeg
from cases.media.masks import MaskJson, named, remove_outdated
from common.files import write_atomically
from retrieval.vision.extraction import describe
from retrieval.vision.footage import Footage
from retrieval.vision.mosaics import build_mosaics
from retrieval.vision.recipe import Recipe
from retrieval.vision.storage import digest, load_track, save_description

# Raise this when the same file and recipe would be described differently.
VERSION = 2


@dataclass(frozen=True)
class StoredMosaic:
    file: str
    first_frame: int
    width: int
    height: int


@dataclass(frozen=True)
class Source:
    original: Path
    checksum: str
    start: float | None
    end: float | None
    mask: MaskJson | None = None

    def footage(self) -> Footage:
        return Footage(self.original, self.start, self.end, self.mask)

    def description_path(self, recipe: Recipe) -> Path:
        return self.original.with_name(
            named(f"description-{self._key(asdict(recipe))}.npz", self.mask)
        )

    def failure_path(self, recipe: Recipe) -> Path:
        return self.description_path(recipe).with_suffix(".failed")

    @property
    def mosaics_path(self) -> Path:
        return self.original.with_name(named(f"mosaic-{self._key()}.json", self.mask))

    def mosaics(self) -> list[StoredMosaic]:
        """Return the stored mosaics: none for a still, or until they are made for this trim."""
        if not self.mosaics_path.exists():
            return []
        return [StoredMosaic(**entry) for entry in json.loads(self.mosaics_path.read_bytes())]

    def _key(self, *more: object) -> str:
        if decoder := noted_decoder(self.original.parent):
            more = (*more, decoder)
        return digest(VERSION, self.checksum, self.start, self.end, *more)[:20]


def derive(source: Source, recipe: Recipe) -> None:
    """Store the description."""
    # A step that began before the mask was changed may have written one since.
    remove_outdated(source.original.parent.glob("description-*"), source.mask)
    save_description(describe(source.footage(), recipe), source.description_path(recipe))


def store_mosaics(source: Source, description: Path) -> None:
    """Store the mosaics, then their listing, so that its presence implies theirs."""
    footage, listing, stored = source.footage(), source.mosaics_path, []
    with suppress(FileNotFoundError):  # a rebuild has just replaced it, so follow the probe again
        footage.track = load_track(description)
    for mosaic in () if footage.is_still else build_mosaics(footage):
        file = f"{listing.stem}-{mosaic.segment}.jpg"
        write_atomically(listing.with_name(file), to_jpeg(mosaic.picture))
        height, width = mosaic.picture.shape
        stored.append(StoredMosaic(file, mosaic.first_frame, width, height))
    write_atomically(listing, json.dumps([asdict(entry) for entry in stored]).encode())


def remove_other_mosaics(source: Source) -> None:
    """Remove the mosaics of another trim or mask: listings first, so that none names a gap."""
    own = source.mosaics_path
    for other in sorted(own.parent.glob("mosaic-*"), key=lambda path: path.suffix != ".json"):
        if not (other == own or other.name.rpartition("-")[0] == own.stem):
            other.unlink(missing_ok=True)
