"""Previewing a rating import: a dry run that changes nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import F

from cases.models import Collection, Subtype
from common.confusion import Confusion
from common.tables.reading import Table, read_tables
from common.text import counted, listed, quoted
from ratings.importing import counts
from ratings.importing.identities import KnownReader, match_readers
from ratings.importing.privacy import without_locations
from ratings.layouts.catalogue import Catalogue, Diagnosis
from ratings.layouts.findings import Findings
from ratings.layouts.layout import Choices
from ratings.layouts.reading import read_ratings
from ratings.layouts.vocabulary import expertise_of
from ratings.models import Rating, RatingCount

Ratings = dict[str, dict[str, Diagnosis]]  # by reader, then by case
_FIGURES = ("count", "wrong", "readers", "cases", "added", "changed")
_FEWEST_TO_JUDGE = 4
_OTHER_PEOPLE = "If they are other people, import them as new readers instead."


@dataclass
class ReaderPreview:
    name: str  # in the file
    stored_as: str
    known: bool
    expertise: str
    answers: dict[str, Diagnosis]
    wrong: int


@dataclass
class Preview:
    name: str
    catalogue: Catalogue
    findings: Findings
    imports: set[int]  # those that it was compared with
    new_readers: bool  # as the user chose
    people: list[ReaderPreview] = field(default_factory=list)
    cases: int = 0
    count: int = 0
    # By the reference diagnosis and the class that was chosen.
    calls: Counter[tuple[str, str]] = field(default_factory=Counter)
    readers: int = 0  # for counts, the most that any case has
    added: int = 0
    changed: int = 0
    changes_expertise: bool = False
    overlaps: bool = False  # some readers are both named and counted

    def summary(self) -> dict[str, object]:
        return {
            "layout": str(self.findings.layout.shape),
            **{name: getattr(self, name) for name in _FIGURES},
            "notices": self.findings.notices,
        }

    @property
    def wrong(self) -> int:
        return sum(n for (truth, chosen), n in self.calls.items() if chosen != truth)

    @property
    def confusion(self) -> Confusion:
        return Confusion.of({name: name for name in self.catalogue.labels}, self.calls)

    @property
    def has_changes(self) -> bool:
        return bool(self.added or self.changed or self.changes_expertise)


def catalogue_of(collection: Collection, choices: Choices) -> Catalogue:
    cases = collection.cases.order_by("name").values_list("name", "label__name")
    labels = list(collection.labels.all())
    subtypes = {
        Diagnosis(each.label.name, each.name): each.former_names
        for each in Subtype.objects.filter(label__collection=collection).select_related("label")
    }
    former = {Diagnosis(label.name): label.former_names for label in labels} | subtypes
    return Catalogue(
        {name: Diagnosis(label) for name, label in cases},
        {label.name: label.positive for label in labels},
        list(subtypes),
        choices,
        [(name, diagnosis) for diagnosis, names in former.items() for name in names],
    )


def import_ids(collection: Collection) -> set[int]:
    return set(collection.rating_imports.values_list("pk", flat=True))


def rating_tables(collection: Collection, data: bytes, name: str) -> list[Table]:
    catalogue = catalogue_of(collection, Choices())
    return [without_locations(table, catalogue) for table in read_tables(data, name)]


def preview_ratings(collection: Collection, tables: Sequence[Table], choices: Choices) -> Preview:
    catalogue = catalogue_of(collection, choices)
    findings = read_ratings(tables, catalogue, choices)
    preview = Preview(
        tables[0].name, catalogue, findings, import_ids(collection), choices.new_readers
    )
    if preview.findings.tallies:
        _compare_counts(collection, preview)
    else:
        _compare_ratings(collection, preview)
    if preview.count >= _FEWEST_TO_JUDGE and preview.wrong > preview.count / 2:
        findings.notices.insert(0, _mostly_wrong(preview, choices))
    return preview


def _mostly_wrong(preview: Preview, choices: Choices) -> str:
    share, classes = preview.wrong / preview.count, len(preview.catalogue.labels)
    coded = choices.values or choices.threshold is not None
    suspect = "values are not mapped" if coded else "columns or diagnoses are not"
    verdict = ", which is worse than guessing" if share > (classes - 1) / classes else ""
    return (
        f"{share:.0%} of the ratings are wrong{verdict}. "
        f"Check that the {suspect} the wrong way round."
    )


def _compare_ratings(collection: Collection, preview: Preview) -> None:
    findings, references = preview.findings, preview.catalogue.references
    given: Ratings = {}
    for case, reader, diagnosis in findings.entries:
        given.setdefault(reader, {})[case] = diagnosis
    stored = _stored_ratings(collection)
    expertise = dict(collection.readers.values_list("name", "expertise"))
    names = _stored_names(collection, preview, given, stored)
    replaced: Counter[str] = Counter()
    for reader, answers in given.items():
        name = names[reader]
        earlier = stored.get(name, {})
        for case, diagnosis in answers.items():
            if case not in earlier:
                preview.added += 1
            elif diagnosis == Diagnosis(earlier[case].label):
                answers[case] = earlier[case]  # a file of classes alone erases no subtype
            elif diagnosis != earlier[case]:
                preview.changed += 1
                replaced[quoted(name)] += 1
        level = findings.expertise.get(reader, expertise.get(name, expertise_of(reader)))
        preview.changes_expertise |= level != expertise.get(name, level)
        wrong = sum(
            answer.label not in ("", references[case].label) for case, answer in answers.items()
        )
        preview.people.append(ReaderPreview(reader, name, name in expertise, level, answers, wrong))
    preview.count, preview.readers = len(findings.entries), len(given)
    preview.cases = len({entry.case for entry in findings.entries})
    preview.calls.update(
        (references[case].label, label) for case, _, (label, _) in findings.entries if label
    )
    if findings.problems:
        return
    if replaced:
        findings.notices.insert(
            0,
            f"This changes {counted(replaced.total(), 'earlier rating')} by "
            f"{listed(replaced, 10)}. {_OTHER_PEOPLE}",
        )
    if not preview.new_readers:
        _find_among_counts(collection, preview, stored)


def _find_among_counts(collection: Collection, preview: Preview, stored: Ratings) -> None:
    """Say so if the file's new ratings will be taken off earlier counts."""
    rows = RatingCount.objects.filter(case__collection=collection)
    if not (imports := counts.by_import(rows, F("votes"))):
        return
    references = preview.catalogue.references
    votes = [
        counts.NamedVote(
            case, person.name, person.expertise, label, label != references[case].label
        )
        for person in preview.people
        for case, (label, _) in person.answers.items()
        if case not in stored.get(person.stored_as, ())
    ]
    for tallies in imports.values():
        _note_overlap(preview, counts.without_panels(tallies, [votes])[1])


def _note_overlap(preview: Preview, readers: Sequence[str]) -> None:
    if readers and not preview.overlaps:
        preview.overlaps = True
        preview.findings.notices.append(
            f"The answers of {listed(list(map(quoted, readers)))} fit within the counts of every "
            f"case, so they are taken to be among those readers and count once. {_OTHER_PEOPLE}"
        )


def _stored_ratings(collection: Collection) -> Ratings:
    stored: Ratings = {}
    rows = Rating.objects.filter(case__collection=collection)
    for reader, case, label, subtype in rows.values_list(
        "reader__name", "case__name", "label__name", "subtype__name"
    ):
        stored.setdefault(reader, {})[case] = Diagnosis(label, subtype or "")
    return stored


def _stored_names(
    collection: Collection, preview: Preview, given: Ratings, stored: Ratings
) -> dict[str, str]:
    findings = preview.findings
    same_file = collection.rating_imports.filter(name=preview.name)
    rated = Rating.with_replaced.filter(rating_import__in=same_file)
    in_this_file = set(rated.values_list("reader", flat=True).distinct())
    known = [
        KnownReader(name, imported_as or name, _labels(stored.get(name, {})), pk in in_this_file)
        for pk, name, imported_as in collection.readers.values_list("pk", "name", "imported_as")
    ]
    matches = match_readers(
        {reader: _labels(answers) for reader, answers in given.items()},
        known,
        _labels(preview.catalogue.references),
        preview.name,
        findings.numbered,
        preview.new_readers,
    )
    if pairs := [f"{quoted(new)} is {quoted(old)}" for new, old in matches.by_answers.items()]:
        findings.notices.append(
            "These answers, mistakes included, are already here under other names, so "
            f"{listed(pairs, 3)}. {_OTHER_PEOPLE}"
        )
    if preview.new_readers and any(name in stored for name in matches.names.values()):
        findings.notices.append(
            "A file of this name with these very answers is already here. "
            "If these are other people, rename the file."
        )
    if matches.namesakes and not (preview.new_readers or findings.problems):
        findings.notices.append(
            f"Taking {listed(list(map(quoted, matches.namesakes)))} for new readers, as a number "
            "names nobody outside its file. If this file replaces an earlier one, undo that import."
        )
    return matches.names


def _labels(answers: Mapping[str, Diagnosis]) -> dict[str, str]:
    return {case: diagnosis.label for case, diagnosis in answers.items()}


def _compare_counts(collection: Collection, preview: Preview) -> None:
    given, references = counts.by_group(preview.findings.tallies), preview.catalogue.references
    basis = counts.Basis.of(collection)
    latest = counts.latest_counts(counts.stated_counts(collection, basis))
    stored = {key: votes for rows in latest.values() for key, votes in rows.items()}
    ratings = counts.NamedRatings(collection, basis)
    repeated = ratings.add_up_to(given)
    panels = [] if repeated or preview.new_readers else [*ratings.panels.values()]
    unnamed, named = counts.without_panels(given, panels)
    _note_overlap(preview, named)
    readers: Counter[str] = Counter()
    for key, votes in given.items():
        case = key[0]
        readers[case] += votes.total()
        preview.calls.update({(references[case].label, c): n for c, n in votes.items()})
        if repeated or stored.get(key) == votes:
            continue
        if key in stored:
            preview.changed += votes.total()
        else:
            preview.added += unnamed[key].total()
    preview.count, preview.cases = sum(readers.values()), len(readers)
    preview.readers = max(readers.values())
    if repeated:
        preview.findings.notices.append("These are the totals of ratings that are already here.")
    elif preview.changed:
        preview.findings.notices.append("This replaces earlier counts for the same cases.")
