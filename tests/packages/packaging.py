"""Writing, altering and comparing packages."""

import io
import json
import zipfile

from django.core.management import call_command

from cases.models import Collection
from endoquiz.packages.exporting import Export
from ratings.importing.rating_sets import current_ratings

OF_A_FILE = ("kind", "shown", "width", "height", "frame_rate", "duration", "key_time", "pixel_size")
OF_A_FILE += ("mask",)


def command(*arguments):
    """Run a command, and return what it wrote to both streams."""
    said = io.StringIO()
    call_command(*map(str, arguments), stdout=said, stderr=said)
    return said.getvalue()


def packaged(collection):
    return b"".join(Export(collection).chunks())


def members(package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def index_of(package):
    return json.loads(members(package)["collection.json"])


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def altered(package, changes):
    """The package with other values at places in its index, such as `cases.0.name`."""
    index = index_of(package)
    for place, value in changes.items():
        *parents, last = (int(key) if key.isdigit() else key for key in place.split("."))
        parent = index
        for key in parents:
            parent = parent[key]
        parent[last] = value
    return zipped(members(package) | {"collection.json": json.dumps(index)})


def contents(name):
    """What sharing must keep, read from the tables. Patients and readers go by what they hold."""
    collection = Collection.objects.get(name=name)
    cases, patients, readers, public = {}, {}, {}, {}
    for case in collection.cases.active():
        files = [[getattr(file, name) for name in OF_A_FILE] for file in case.media.published()]
        if files or case.features:
            public[case.name] = case.public_name
            text = [case.label.name, str(case.subtype), case.history, case.explanation]
            cases[case.public_name] = [*text, case.microns_per_pixel, case.features, files]
            patients.setdefault(case.patient_id, []).append(case.public_name)
    ratings, counts = current_ratings(collection)
    for case, reader, *said in ratings:
        if case in public:
            readers.setdefault(reader, []).append([public[case], *said])
    return {
        "text": [collection.description, collection.criteria, collection.credit],
        "synthetic": collection.synthetic,
        "parameters": vars(collection.method),
        "classes": [
            [label.name, label.positive, sorted(map(str, label.subtypes.all()))]
            for label in collection.labels.all()
        ],
        "cases": cases,
        "patients": sorted(map(sorted, patients.values())),
        "readers": sorted(map(sorted, readers.values())),
        "counts": sorted(
            [public[case], level, [[*pair] for pair in sorted(votes.items())]]
            for case, level, votes in counts
            if case in public
        ),
    }
