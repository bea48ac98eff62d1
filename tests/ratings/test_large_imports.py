"""An import or an undo takes many transactions, and yet shows whole or not at all."""

from contextlib import nullcontext

import pytest
from django.core.management import call_command
from django.db import connection

from cases.models import Collection
from common.errors import Conflict
from endoquiz.backups.restoring import restore
from endoquiz.backups.writing import back_up
from endoquiz.erasure.services import erase_patient
from jobs import batches, hiding
from jobs.models import Job
from jobs.running import run_next
from ratings.importing import counts, storing
from ratings.importing.storing import import_ratings, set_expertise, undo_import
from ratings.lists import imports_of, rating_rows, readers_of
from ratings.models import Rating, RatingImport, Reader
from ratings.votes import physician_votes
from tests.support.factories import make_collection

pytestmark = pytest.mark.django_db(transaction=True)


def sheet(said, *readers, expertise="expert"):
    rows = [f"case-{n:03},{reader},{expertise},{said}" for reader in readers for n in range(6)]
    return "\n".join(["case,reader,expertise,diagnosis", *rows]).encode()


FIRST = sheet("benign", "Ann", "Bo")
SECOND = sheet("neoplastic", "Bo", "Cy", expertise="non-expert")


@pytest.fixture
def collection(monkeypatch):
    """Give a collection with one import, in which every import counts as large."""
    import_ratings(made := make_collection(6), FIRST, "first.csv")
    monkeypatch.setattr(storing, "_BATCH", 4)
    monkeypatch.setattr(batches, "LARGEST_BATCH", 4)
    monkeypatch.setattr(hiding, "FEW_ROWS", 0)
    monkeypatch.setattr(counts, "FEW_ROWS", 0)
    return made


@pytest.fixture
def between_batches(monkeypatch):
    """Arrange what happens after each batch, or only after the first."""

    def arrange(action, once=False):
        def pause(seconds):
            if not connection.in_atomic_block:
                if once:
                    arrange(lambda: None)
                action()

        monkeypatch.setattr(batches, "give_way", pause)

    return arrange


def shown(collection):
    return (
        list(rating_rows(collection)),
        [(reader.name, reader.expertise) for reader in readers_of(collection)],
        [(record.name, record.in_use) for record in imports_of(collection)],
        physician_votes(collection.cases.all()),
    )


def stored():
    return (
        Rating.with_replaced.count(),
        Reader.with_hidden.count(),
        RatingImport.with_hidden.count(),
    )


def run(kind):
    assert run_next(Job.objects.filter(kind=kind))


def test_nothing_shows_between_the_batches_of_an_import(collection, between_batches):
    before, seen = shown(collection), []
    between_batches(lambda: seen.append((shown(collection), stored()[0])))
    import_ratings(collection, SECOND, "second.csv")
    assert seen == [(before, 16), (before, 20), (before, 24)]
    _, readers, imports, _ = shown(collection)
    assert readers == [("Ann", "expert"), ("Bo", "non_expert"), ("Cy", "non_expert")]
    assert imports == [("second.csv", 12), ("first.csv", 6)]


def test_an_undo_shows_at_once_and_stays_so_while_it_is_purged(collection, between_batches):
    before, seen = shown(collection), []
    undo_import(import_ratings(collection, SECOND, "second.csv"))
    assert (shown(collection), stored()) == (before, (24, 3, 2))
    between_batches(lambda: seen.append(shown(collection) == before))
    run(hiding.PURGE)
    assert len(seen) > 2
    assert all(seen)
    assert stored() == (12, 2, 1)


def test_a_file_can_be_imported_again_before_its_undo_is_purged(collection):
    record = import_ratings(collection, SECOND, "second.csv")
    after = shown(collection)
    undo_import(record)
    import_ratings(collection, SECOND, "second.csv")
    run(hiding.PURGE)
    assert (shown(collection), stored()) == (after, (24, 3, 2))


def test_what_a_killed_import_left_is_purged(collection, between_batches, monkeypatch):
    before = shown(collection)
    between_batches(lambda: exit(9))
    with monkeypatch.context() as killed, pytest.raises(SystemExit):
        killed.setattr(hiding, "discard", lambda row: None)
        import_ratings(collection, SECOND, "second.csv")
    assert (shown(collection), stored()) == (before, (16, 3, 2))
    between_batches(lambda: None)
    hiding.discard_abandoned()
    run(hiding.PURGE)
    assert stored() == (12, 2, 1)


def test_a_backup_made_midway_restores_without_the_import(collection, between_batches, tmp_path):
    before, archive = shown(collection), tmp_path / "backup.zip"
    between_batches(lambda: back_up(archive), once=True)
    import_ratings(collection, SECOND, "second.csv")
    call_command("flush", interactive=False)
    restore(archive)
    assert (shown(collection), stored()) == (before, (16, 3, 2))
    hiding.resume_purges()
    run(hiding.PURGE)
    assert (shown(collection), stored()) == (before, (12, 2, 1))


def test_the_clean_up_leaves_an_import_that_is_under_way(collection, between_batches):
    between_batches(hiding.purge_discarded)
    import_ratings(collection, SECOND, "second.csv")
    assert Rating.objects.count() == 18


def test_of_two_imports_at_once_one_is_refused_whole(collection, between_batches):
    other = Collection.objects.get()
    between_batches(lambda: import_ratings(other, sheet("benign", "Cy"), "third.csv"), once=True)
    with pytest.raises(Conflict, match="just changed"):
        import_ratings(collection, SECOND, "second.csv")
    run(hiding.PURGE)
    _, readers, imports, _ = shown(collection)
    assert readers == [("Ann", "expert"), ("Bo", "expert"), ("Cy", "expert")]
    assert (imports, stored()) == ([("third.csv", 6), ("first.csv", 12)], (18, 3, 2))


def test_an_erasure_stops_an_import_that_names_the_patient(collection, between_batches):
    patient = collection.patients.get(pseudonym="patient-000")
    between_batches(lambda: erase_patient(patient), once=True)
    with pytest.raises(Conflict, match="just changed"):
        import_ratings(collection, SECOND, "patient-000 and others.csv")
    assert not RatingImport.with_hidden.filter(name__contains="patient-000")
    run(hiding.PURGE)
    assert stored() == (8, 2, 1)


def test_counts_switch_with_their_import_and_follow_an_edit_by_a_job(collection):
    def totals():
        return sum(votes.readers for votes in physician_votes(collection.cases.all()))

    rows = [f"case-{n:03},non-expert,2,0" for n in range(6)]
    file = "\n".join(["case,expertise,benign,neoplastic", *rows]).encode()
    record = import_ratings(collection, file, "counts.csv")
    assert totals() == 24
    for reader in collection.readers.all():  # which makes the counts their totals
        set_expertise(reader, "non_expert")
    run(counts.JOB_KIND)
    assert totals() == 12
    undo_import(collection.rating_imports.exclude(pk=record.pk).get())
    assert (totals(), Rating.objects.count()) == (12, 0)


@pytest.mark.parametrize("edited", [False, True])
def test_counts_never_come_later_than_their_import(collection, monkeypatch, edited):
    undo_import(import_ratings(collection, SECOND, "second.csv"))

    def plan_then_change(*arguments):
        plan = counts.plan_counts(*arguments)
        hiding.purge_discarded()  # which deletes a hidden reader
        if edited:
            set_expertise(collection.readers.first(), "non_expert")
        return plan

    monkeypatch.setattr(storing, "plan_counts", plan_then_change)
    rows = [f"case-{n:03},1,4" for n in range(6)]
    with pytest.raises(Conflict) if edited else nullcontext():
        import_ratings(collection, "\n".join(["case,benign,neoplastic", *rows]).encode(), "n.csv")
    in_use = [(record.name, record.in_use) for record in imports_of(collection)]
    assert in_use == [("n.csv", 30)] * (not edited) + [("first.csv", 12)]
