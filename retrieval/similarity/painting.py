"""Visual words as colours. Words that look alike get colours that look alike."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.images import Image, to_jpeg
from retrieval.similarity.vocabulary import assign_words
from retrieval.vision.description import Description

OPACITY = 0.45


def word_colours(vocabulary: NDArray[np.float32]) -> Image:
    """Return (k, 3) RGB: each word's rank along the vocabulary's three main axes."""
    centred = vocabulary - vocabulary.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:3]
    coordinates = np.pad(centred @ axes.T, ((0, 0), (0, 3 - len(axes))))
    ranks = coordinates.argsort(axis=0).argsort(axis=0)
    return np.asarray(255 * (ranks + 0.5) / len(vocabulary), np.uint8)


def paint_words(description: Description, vocabulary: NDArray[np.float32]) -> bytes:
    """Return a JPEG of the preview, with the tissue around each disk in its word's colour."""
    preview, regions = description.preview, description.scales[0]
    picture = np.asarray(cv2.imdecode(np.frombuffer(preview.jpeg, np.uint8), cv2.IMREAD_COLOR))
    shown = regions.take(regions.frame == preview.frame)
    colours = word_colours(vocabulary)[assign_words(shown.descriptors, vocabulary)]
    spans = np.ptp(shown.cell, axis=0)
    steps = np.ptp(preview.centres, axis=0)[spans > 0] / spans[spans > 0]
    half = (steps.max() if steps.size else min(picture.shape[:2]) / 4) / 2
    paint = picture.copy()
    for centre, colour in zip(preview.centres, colours, strict=True):
        first, last = np.rint([centre - half, centre + half]).astype(int).tolist()
        cv2.rectangle(paint, first, last, colour[::-1].tolist(), cv2.FILLED)
    return to_jpeg(np.asarray(cv2.addWeighted(paint, OPACITY, picture, 1 - OPACITY, 0)))
