"""The names under which a drop's cases and patients are stored."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cases.dropping.proposals.vocabulary import record_number
from cases.importing.pseudonyms import generated_case_name, generated_pseudonym
from cases.media.identity import identity_of
from cases.models import Collection, Shown
from common.text import fold


class Stored(NamedTuple):
    name: str
    label: str
    patient: str
    checksums: set[str]


class Names:
    """A patient or case that is stored already, under its own or a generated name, keeps it."""

    def __init__(self, collection: Collection, pseudonyms: Iterable[str]) -> None:
        """`pseudonyms` are generated ones that are not stored yet, as those of DICOM files."""
        self.collection = collection
        stored = self._stored_patients = {*collection.patients.values_list("pseudonym", flat=True)}
        self._patients = {fold(name): name for name in (*pseudonyms, *stored)}
        files = list(collection.media.values_list("case__name", "checksum", "shown"))
        checksums = defaultdict(set)
        for case, checksum, _ in files:
            checksums[case].add(checksum)
        cases = collection.cases.values_list("name", "label__name", "patient__pseudonym")
        self._cases = {fold(case[0]): Stored(*case, checksums[case[0]]) for case in cases}
        self.asking = {  # the case whose question a file is, by its checksum
            checksum: self._cases[fold(case)]
            for case, checksum, shown in files
            if shown == Shown.QUESTION and fold(case) in self._cases
        }

    def stored_case(self, name: str) -> Stored | None:
        if not self._cases:
            return None
        return self._cases.get(fold(name)) or self._cases.get(fold(self.alias(name)))

    def alias(self, name: str) -> str:
        return generated_case_name(self.collection, name)

    def case(self, name: str, generate: bool) -> str:
        stored = self.stored_case(name)
        return stored.name if stored else self.alias(name) if generate else name

    def patient(self, name: str, generate: bool) -> str:
        """Return the pseudonym. A record number leads to the patient whom it alone has named."""
        if not name or fold(name) in self._patients:
            return self._patients.get(fold(name), "")
        spellings = [name, *filter(None, [record_number(name)])]
        identities = (*spellings, *map(identity_of, spellings))
        generated = [generated_pseudonym(self.collection, each) for each in identities]
        if stored := [each for each in generated if each in self._stored_patients]:
            return stored[0]
        if not generate:
            return name
        return next((each for each in generated if fold(each) in self._patients), generated[0])

    def is_stored_patient(self, name: str) -> bool:
        return self.patient(name, generate=False) in self._stored_patients
