import shutil

from django.db import transaction

from cases.models import Case
from tests.support.factories import make_collection
from tests.support.snapshots import built_once


def cases_and_files():
    return [
        (vars(case) | {"_state": 0}, case.lead.original_path.read_bytes())
        for case in Case.objects.all()
    ]


def test_a_copy_equals_the_first_and_is_made_only_into_empty_tables(db, settings):
    build = built_once(make_collection)
    with transaction.atomic():
        first, built = build(2), cases_and_files()
        transaction.set_rollback(True)
    shutil.rmtree(settings.MEDIA_ROOT / "cases")
    assert build(2).name == first.name
    assert cases_and_files() == built
    assert build(2).name != first.name
    assert Case.objects.count() == 4
