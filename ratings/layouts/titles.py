"""Telling readers' expertise from their titles, and from what the user says of those."""

from common.text import fold, listed, quoted
from ratings.layouts.findings import Findings
from ratings.layouts.layout import Choices
from ratings.layouts.vocabulary import expertise_of


class Titles:
    def __init__(self, findings: Findings, choices: Choices) -> None:
        self._findings = findings
        self._told = {fold(name): expertise for name, expertise in choices.expertise.items()}
        self._unclear: set[str] = set()

    def told(self, name: str) -> str | None:
        """Return the expertise that the user gave to a reader or a title."""
        return self._told.get(fold(name))

    def expertise(self, title: str) -> str | None:
        """Return what the title stands for, or None after noting that it is not clear."""
        told, stated = self.told(title), expertise_of(title)
        if title and not stated:
            self._findings.titles[title] = told or ""
            if told is None:
                self._unclear.add(quoted(title))
        return told if told is not None else stated or None

    def report(self) -> None:
        if self._unclear:
            self._findings.notices.append(
                f"It is not clear whether {listed(sorted(self._unclear))} means expert or "
                "non-expert. Set those readers' expertise."
            )
