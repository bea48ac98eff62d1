"""Synthetic endoscope pictures whose field of view is known, and pictures that have none."""

import cv2
import numpy as np

SHAPES = "disc", "clipped disc", "disc between bars", "stretched disc", "octagon", "cropped octagon"
FAULTS = "clean", "halo", "grey", "honeycomb", "dark rim", "reflection", "banner", "soft", "dim"
SIZES = (200, 200), (288, 384), (360, 640), (576, 720)
WITHOUT_STOP = "retina scan", "cornea scan", "radial scan", "blob", "cells", "rectangle", "vignette"


def noise(rng: np.random.Generator, size: tuple[int, int], sigma: float) -> np.ndarray:
    small = rng.normal(size=(int(size[0] / sigma) + 2, int(size[1] / sigma) + 2))
    return cv2.resize(small, size[::-1], interpolation=cv2.INTER_CUBIC)


def field_stop(shape: str, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    height, width = size
    y, x = np.mgrid[:height, :width].astype(float)
    half = height / 2 * rng.uniform(0.8, 0.97)
    x -= width / 2 + rng.uniform(-0.3, 0.3) * (width - height)
    y -= height / 2
    if shape == "disc":
        return np.hypot(x, y) <= half
    if shape == "clipped disc":
        return np.hypot(x, y) <= height / 2 * rng.uniform(1.08, 1.22)
    if shape == "disc between bars":
        return (np.hypot(x, y) <= half * 1.05) & (np.abs(y) <= half * 0.85)
    if shape == "stretched disc":
        return np.hypot(x * rng.uniform(1.07, 1.25), y) <= half
    half *= 1 if shape == "octagon" else 1.27
    wide, corner, slope = half * rng.uniform(1, 1.15), rng.uniform(0.3, 0.5), rng.uniform(0.8, 1.25)
    corner += 0.2 * (shape != "octagon")
    inside = (np.abs(x) <= wide) & (np.abs(y) <= half)
    return inside & ((wide - np.abs(x)) + slope * (half - np.abs(y)) >= corner * half)


def endoscope_picture(shape: str, fault: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a grey picture as JPEG leaves it, and the pixels inside its field stop."""
    rng = np.random.default_rng([seed, SHAPES.index(shape), FAULTS.index(fault)])
    height, width = size = SIZES[rng.integers(len(SIZES))]
    inside = field_stop(shape, size, rng)
    y, x = np.mgrid[:height, :width]
    tissue = (120 + 30 * noise(rng, size, 30) + 15 * noise(rng, size, 5)).clip(25, 255)
    margin = np.full(size, float(rng.choice([0, 5, 16])))
    away = cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 5)
    rim = np.argwhere((away > 0) & (away < 2))
    spot_y, spot_x = rim[rng.integers(len(rim))]
    from_spot = np.hypot(x - spot_x, y - spot_y) / height
    if fault == "halo":
        margin += rng.uniform(15, 40) * np.exp(-away / (height * rng.uniform(0.03, 0.1)))
    elif fault == "grey":
        margin[:] = rng.uniform(40, 70)
    elif fault == "honeycomb":
        wave = 2 * np.pi / rng.uniform(4, 8)
        cores = sum(np.cos(wave * (x * np.cos(a) + y * np.sin(a))) for a in (0, 2.094, 4.189))
        tissue = margin + tissue * np.clip(cores / 2 + 0.3, 0, 1)
    elif fault == "dark rim":
        tissue = margin + tissue * ((from_spot - 0.2) * 8).clip(0, 1)
    elif fault == "reflection":
        margin += 150 * np.exp(-np.square(from_spot / 0.06))
        margin += 50 * ((np.abs(away - 0.05 * height) < 2) & (from_spot < 0.4))
    elif fault == "dim":
        tissue = margin + tissue / 6 + 4
    stop = cv2.GaussianBlur(inside.astype(float), (0, 0), height / 200 if fault == "soft" else 0.6)
    picture = tissue * stop + margin * (1 - stop) + rng.normal(0, 1.5, size)
    picture = picture.clip(0, 255).astype(np.uint8)
    if fault == "banner":
        picture[: height // 14] = rng.choice([0, 70, 230])
        inside[: height // 14] = False
        for row in 1, 4, 6, 17:
            cv2.putText(picture, "DOE 1950", (2, row * height // 18), 0, height / 700, 255, 1)
    return np.asarray(
        cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], 0)
    ), inside


def picture_without_stop(kind: str, seed: int) -> np.ndarray:
    rng = np.random.default_rng([seed, WITHOUT_STOP.index(kind)])
    height, width = size = SIZES[rng.integers(len(SIZES))]
    y, x = (np.mgrid[:height, :width] - np.array(size)[:, None, None] / 2) / height
    radius, speckle = np.hypot(x, y), rng.rayleigh(0.8, size)
    below = {
        "retina scan": y + 0.2 + 0.03 * np.sin(6 * x + rng.uniform(0, 6)),
        "cornea scan": rng.uniform(0.5, 0.8) - np.hypot(x, y - 0.4),
        "radial scan": radius - 0.15 - 0.02 * noise(rng, size, 80),
    }
    if kind in below:
        fading = np.exp(-np.abs(below[kind]) / rng.uniform(0.05, 0.15))
        picture = 200 * (below[kind] > 0) * fading * speckle
    elif kind == "blob":
        picture = 120 * speckle * (radius + 0.06 * noise(rng, size, height / 6) < 0.35)
    elif kind == "cells":
        picture = 150 * (noise(rng, size, 25) > 0.3) * speckle
    elif kind == "rectangle":
        picture = 120 * speckle * ((np.abs(x) < 0.4) & (np.abs(y) < 0.38))
    else:
        picture = (150 + 20 * noise(rng, size, 8)) * np.exp(-np.square(radius / 0.3))
    return (picture + rng.uniform(0, 8) * rng.rayleigh(1, size)).clip(0, 255).astype(np.uint8)
