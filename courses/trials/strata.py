"""Reading each person's stratum from a column of the roster."""

from typing import NamedTuple

from accounts.names import name_key
from common.errors import Conflict, Refusal
from common.limits import MAX_STRATA
from common.text import fold, is_missing, quoted
from courses.enrolment.roster_files import read_roster
from courses.models import Participant, Stratification, Trial
from courses.trials.locking import locked

_LONGEST = 100


class StrataOutcome(NamedTuple):
    stored: int
    fixed: int  # allocated in another stratum, which stands
    unknown: list[str]  # sign-in names of people who are not invited


def import_strata(trial: Trial, data: bytes, name: str) -> StrataOutcome:
    """Store the stratum of each person whom the file names and who is not yet allocated."""
    column = trial.roster_column
    if trial.stratify_by != Stratification.ROSTER:
        raise Conflict("This trial is not balanced by a roster column.")
    entries = read_roster(data, name, column)
    with locked(trial):
        if trial.roster_column != column:
            raise Conflict("The design has just changed. Check it, and upload the file again.")
        rows = list(trial.participants.select_related("trainee"))
        by_name = {row.trainee.name_key: row for row in rows if row.trainee}
        # "Senior" and "senior" are one stratum, spelt as it was first.
        spellings = {fold(row.stratum): row.stratum for row in rows if row.arm_id}
        cells: dict[Participant, str] = {}
        unknown = []
        for entry in entries:
            if not (row := by_name.get(name_key(entry.username))):
                unknown.append(entry.username)
                continue
            cell = "" if is_missing(entry.cell) else entry.cell
            if len(cell) > _LONGEST:
                raise Refusal(
                    f"{name}, row {entry.row}: a group's name may have {_LONGEST} letters."
                )
            cell = spellings.setdefault(fold(cell), cell)
            if cells.setdefault(row, cell) != cell:
                raise Refusal(f"{name}, row {entry.row}: {entry.username} is in two groups.")
        if not cells:
            raise Refusal(f"{name} names nobody who is invited. Use the file that enrolled them.")
        waiting = [row for row in rows if not row.arm_id]
        for row in waiting:
            cell = cells.get(row, row.stratum)
            row.stratum = spellings.setdefault(fold(cell), cell)
        if (groups := len({row.stratum for row in rows} - {""})) > MAX_STRATA:
            raise Refusal(
                f"The column {quoted(column)} makes {groups} groups; the limit is {MAX_STRATA}. "
                "Use a few large ones, such as “junior” and “senior”."
            )
        Participant.objects.bulk_update(waiting, ["stratum"], batch_size=500)
    fixed = sum(row.stratum != cell for row, cell in cells.items())
    return StrataOutcome(sum(not row.arm_id for row in cells), fixed, unknown)
