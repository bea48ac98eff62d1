"""Short synthetic clips."""

import hashlib

import cv2
import numpy as np

from cases.media.playback import make_playable
from tests.support.factories import make_case
from tests.support.sweeps import probe_frames, write_clip


def tissue(seed=0, width=700):
    """Blobs that grow coarser from left to right, so that it matters where the probe lingers."""
    noise = np.random.default_rng(seed).normal(size=(400, width))
    fine, coarse = (cv2.GaussianBlur(noise, (0, 0), sigma) * sigma for sigma in (3, 9))
    share = np.linspace(0, 1, width)
    mixed = (1 - share) * fine + share * coarse
    return np.clip(128 + 45 * mixed / mixed.std(), 0, 255)


def straight(count=20, speed=15):
    return np.column_stack([150 + speed * np.arange(count), 200 + 0.7 * np.arange(count)])


def sweep(places=None, seed=0):
    return list(probe_frames(tissue(seed), straight() if places is None else places))


def make_clip_case(collection, name, frames, label=None):
    case = make_case(collection, name, name, label or collection.labels.first(), seed=len(frames))
    media = case.lead
    original = write_clip(media.folder / "original.avi", frames)
    facts = make_playable(original, media.folder)
    media.original, media.checksum = (
        original.name,
        hashlib.sha256(original.read_bytes()).hexdigest(),
    )
    for field in ("kind", "playable", "width", "height", "frame_rate", "duration"):
        setattr(media, field, getattr(facts, field))
    media.save()
    return case
