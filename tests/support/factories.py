"""Small synthetic collections for tests."""

import hashlib
import itertools
import shutil

import cv2
import numpy as np

from accounts.models import User
from cases.models import Case, Collection, Label, Patient
from cases.rebuilds import request_rebuild
from jobs.models import Job, State
from jobs.running import run_next

_numbers = itertools.count(1)


def make_user(role, name=None):
    return User.objects.create_user(name or f"{role}{next(_numbers)}", role=role)


def texture(positive, seed, size=160):
    """Wavy stripes for the positive class and blobs for the other, blended to a random degree."""
    random = np.random.default_rng([seed, int(positive)])
    noise = cv2.GaussianBlur(random.normal(size=(size, size)), (0, 0), 4)
    noise /= noise.std()
    stripes = np.sin(np.arange(size) / 3 + 0.3 * noise) * 1.4
    own, other = (stripes, noise) if positive else (noise, stripes)
    blend = random.uniform(0, 0.6)
    return np.clip(128 + 45 * ((1 - blend) * own + blend * other), 0, 255).astype(np.uint8)


CLASSES = ("benign", "neoplastic", "cancer", "inflamed", "serrated")


def make_collection(cases=0, *, per_patient=2, name=None, classes=2, **fields):
    """Pictures `case-000`… that take the first few `CLASSES` in turn. Not yet indexed."""
    fields.setdefault("parameters", {"radius": 16, "step": 12, "words": 12})
    collection = Collection.objects.create(name=name or f"collection{next(_numbers)}", **fields)
    labels = [
        Label.objects.create(collection=collection, name=label, position=n, positive=n in (1, 2))
        for n, label in enumerate(CLASSES[:classes])
    ]
    for number in range(cases):
        patient = f"patient-{number // per_patient:03}"
        make_case(collection, f"case-{number:03}", patient, labels[number % classes], seed=number)
    return collection


def make_case(collection, name, patient, label, seed=0, **fields):
    case = Case.objects.create(
        collection=collection,
        name=name,
        patient=Patient.objects.get_or_create(collection=collection, pseudonym=patient)[0],
        label=label,
        **fields,
    )
    add_picture(case, seed)
    return case


def add_picture(case, seed, **fields):
    """A further still of the case. `fields` are those of `Media`, such as `shown` or `draft`."""
    picture = texture(case.label.positive, seed)
    original = cv2.imencode(".png", picture)[1].tobytes()
    media = case.media.create(
        collection=case.collection,
        position=case.media.count() + 1,
        kind="image",
        checksum=hashlib.sha256(original).hexdigest(),
        original="original.png",
        playable="playable.jpg",
        poster="poster.jpg",
        width=picture.shape[1],
        height=picture.shape[0],
        **fields,
    )
    media.folder.mkdir(parents=True)
    media.original_path.write_bytes(original)
    cv2.imwrite(str(media.playable_path), picture)
    shutil.copy(media.playable_path, media.poster_path)
    return media


def run_jobs(allow_failure=False):
    """Do in this thread what a worker would."""
    while run_next():
        pass
    if not allow_failure:
        assert not list(Job.objects.filter(state=State.FAILED).values_list("title", "error"))


def rebuild(collection):
    request_rebuild(collection)
    run_jobs()
    return collection
