"""Which cases and files of a collection are shared, and under which names."""

from dataclasses import dataclass
from itertools import count

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.functional import cached_property

from cases.models import Case, Collection, Media
from common.text import counted, fold


def shared_cases(collection: Collection) -> QuerySet[Case]:
    """Return the active cases with a published question, or with features and no file at all."""
    has_files = Exists(Media.objects.filter(case=OuterRef("pk")))
    cases = collection.cases.active()
    return cases.servable() | cases.filter(~has_files, features__isnull=False)


def shared_media(collection: Collection) -> QuerySet[Media]:
    return collection.media.published().filter(case__in=shared_cases(collection))


@dataclass
class Selection:
    """What goes into a package, read once."""

    collection: Collection

    @cached_property
    def cases(self) -> dict[str, Case]:
        """The cases by the names that trainees see, which are numbered where two are alike."""
        cases = shared_cases(self.collection).select_related("label", "subtype", "patient")
        # Sorted here and by these names, since the order of the others might give them away.
        ordered = sorted(cases.prefetch_related("media"), key=lambda c: (c.public_name, c.pk))
        reserved = {fold(case.public_name) for case in ordered}
        named: dict[str, Case] = {}
        taken = set()
        for case in ordered:
            name = case.public_name
            if fold(name) in taken:
                numbered = (f"{case.public_name[:190]} ({number})" for number in count(2))
                name = next(each for each in numbered if fold(each) not in reserved)
                reserved.add(fold(name))
            taken.add(fold(name))
            named[name] = case
        return named

    @cached_property
    def patients(self) -> dict[int, str]:
        """A pseudonym for each patient's id: their place in the order of the cases."""
        ids = dict.fromkeys(case.patient_id for case in self.cases.values())
        return {pk: f"shared-{number:04}" for number, pk in enumerate(ids, 1)}

    @cached_property
    def paths(self) -> dict[Media, str]:
        """Each file's path in the zip."""
        files = (
            file for case in self.cases.values() for file in case.media.all() if not file.draft
        )
        return {
            file: f"media/{number:05}{file.playable_path.suffix}"
            for number, file in enumerate(files, 1)
        }

    def notes(self) -> list[str]:
        """Return what the sender may not expect to be in the package, or missing from it."""
        notes = []
        if reserved := sum(case.patient.reserved for case in self.cases.values()):
            notes.append(
                f"Included, though reserved for exams here: {counted(reserved, 'case')}. "
                "They arrive unreserved, so keep the package from your trainees."
            )
        if left_out := self.collection.cases.count() - len(self.cases):
            notes.append(f"Left out as retired or not published: {counted(left_out, 'case')}.")
        if drafts := self.collection.lessons.filter(published=False).count():
            notes.append(f"Left out as not published: {counted(drafts, 'lesson')}.")
        return notes
