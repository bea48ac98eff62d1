"""Previewing a rating import: a dry run that changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cases.models import Collection, Subtype
from common.tables.reading import Table, read_tables
from common.text import counted, listed, quoted
from ratings.importing.counts import repeats_named_ratings
from ratings.importing.identities import same_answers, same_names
from ratings.importing.privacy import without_locations
from ratings.layouts.catalogue import Catalogue, Diagnosis
from ratings.layouts.findings import Findings
from ratings.layouts.layout import Choices
from ratings.layouts.reading import read_ratings
from ratings.layouts.vocabulary import expertise_of
from ratings.models import Rating, RatingCount

Ratings = dict[str, dict[str, Diagnosis]]  # by reader, then by case
_FIGURES = ("count", "wrong", "readers", "cases", "added", "changed")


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
    people: list[ReaderPreview] = field(default_factory=list)
    cases: int = 0
    count: int = 0
    wrong: int = 0
    readers: int = 0  # for counts, the most that any case has
    added: int = 0
    changed: int = 0
    changes_expertise: bool = False

    def summary(self) -> dict[str, object]:
        return {
            "layout": str(self.findings.layout.shape),
            **{name: getattr(self, name) for name in _FIGURES},
            "notices": self.findings.notices,
        }

    @property
    def has_changes(self) -> bool:
        return bool(self.added or self.changed or self.changes_expertise)


def catalogue_of(collection: Collection, choices: Choices) -> Catalogue:
    cases = collection.cases.order_by("name").values_list("name", "label__name")
    subtypes = Subtype.objects.filter(label__collection=collection)
    return Catalogue(
        {name: Diagnosis(label) for name, label in cases},
        dict(collection.labels.values_list("positive", "name")),
        [Diagnosis(*names) for names in subtypes.values_list("label__name", "name")],
        choices,
    )


def import_ids(collection: Collection) -> set[int]:
    return set(collection.rating_imports.values_list("pk", flat=True))


def rating_tables(collection: Collection, data: bytes, name: str) -> list[Table]:
    catalogue = catalogue_of(collection, Choices())
    return [without_locations(table, catalogue) for table in read_tables(data, name)]


def preview_ratings(collection: Collection, tables: Sequence[Table], choices: Choices) -> Preview:
    catalogue = catalogue_of(collection, choices)
    findings = read_ratings(tables, catalogue, choices)
    preview = Preview(tables[0].name, catalogue, findings, import_ids(collection))
    if preview.findings.tallies:
        _compare_counts(collection, preview)
    else:
        _compare_ratings(collection, preview, choices)
    return preview


def _compare_ratings(collection: Collection, preview: Preview, choices: Choices) -> None:
    findings, references = preview.findings, preview.catalogue.references
    given: Ratings = {}
    for case, reader, diagnosis in findings.entries:
        given.setdefault(reader, {})[case] = diagnosis
    stored = _stored_ratings(collection)
    expertise = dict(collection.readers.values_list("name", "expertise"))
    names = _stored_names(preview, given, stored, choices)
    reversed_answers = 0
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
                reversed_answers += diagnosis.label != earlier[case].label
        level = findings.expertise.get(reader, expertise.get(name, expertise_of(reader)))
        preview.changes_expertise |= level != expertise.get(name, level)
        wrong = sum(
            answer.label not in ("", references[case].label) for case, answer in answers.items()
        )
        preview.people.append(ReaderPreview(reader, name, name in stored, level, answers, wrong))
    preview.count, preview.readers = len(findings.entries), len(given)
    preview.cases = len({entry.case for entry in findings.entries})
    preview.wrong = sum(person.wrong for person in preview.people)
    if reversed_answers and not findings.problems:
        findings.notices.append(
            f"This changes {counted(reversed_answers, 'earlier rating')} by the same readers. "
            "If they are other people, import them as new readers instead."
        )


def _stored_ratings(collection: Collection) -> Ratings:
    stored: Ratings = {}
    rows = Rating.objects.filter(reader__collection=collection)
    for reader, case, label, subtype in rows.values_list(
        "reader__name", "case__name", "label__name", "subtype__name"
    ):
        stored.setdefault(reader, {})[case] = Diagnosis(label, subtype or "")
    return stored


def _stored_names(
    preview: Preview, given: Ratings, stored: Ratings, choices: Choices
) -> dict[str, str]:
    if choices.new_readers:
        return {reader: f"{reader} ({preview.name[:50]})" for reader in given}
    names = same_names(given, stored)
    taken = set(names.values())
    renamed = same_answers(
        {reader: _labels(answers) for reader, answers in given.items() if reader not in names},
        {reader: _labels(stored[reader]) for reader in sorted(stored) if reader not in taken},
        _labels(preview.catalogue.references),
    )
    if renamed:
        pairs = [f"{quoted(new)} is {quoted(known)}" for new, known in renamed.items()]
        preview.findings.notices.append(
            "These answers, mistakes included, are already here under other names, so "
            f"{listed(pairs, 3)}. If they are other people, import them as new readers instead."
        )
    return {reader: reader for reader in given} | names | renamed


def _labels(answers: Mapping[str, Diagnosis]) -> dict[str, str]:
    return {case: diagnosis.label for case, diagnosis in answers.items()}


def _compare_counts(collection: Collection, preview: Preview) -> None:
    tallies, catalogue = preview.findings.tallies, preview.catalogue
    rows = RatingCount.objects.filter(case__collection=collection)
    stored = set(rows.values_list("case__name", "expertise", "readers", "positive_votes"))
    rated = {(case, expertise) for case, expertise, *_ in stored}
    repeated = repeats_named_ratings(collection, tallies)
    readers: dict[str, int] = {}
    for tally in tallies:
        readers[tally.case] = readers.get(tally.case, 0) + tally.readers
        positive = catalogue.references[tally.case].label == catalogue.labels[True]
        preview.wrong += tally.readers - tally.positive_votes if positive else tally.positive_votes
        if repeated or tally in stored:
            continue
        if (tally.case, tally.expertise) in rated:
            preview.changed += tally.readers
        else:
            preview.added += tally.readers
    preview.count, preview.cases = sum(readers.values()), len(readers)
    preview.readers = max(readers.values())
    if repeated:
        preview.findings.notices.append("These are the totals of ratings that are already here.")
    elif preview.changed:
        preview.findings.notices.append("This replaces earlier counts for the same cases.")
