import pytest

from cases.models import Collection
from courses.trials.allocation import allocate
from tests.support.courses import make_course, make_exam
from tests.support.factories import make_user
from tests.support.practice import ready_collection
from tests.support.trials import make_trial, volunteer


@pytest.fixture
def people(trainee):
    return [trainee, make_user("trainee")]


@pytest.fixture
def exam(db, request):
    """Of four cases, not yet opened, which leaves twenty for practice."""
    collection = ready_collection(24)
    instructor, people = map(request.getfixturevalue, ("instructor", "people"))
    Collection.objects.update(owner=instructor)
    return make_exam(make_course(instructor, people), collection, patients=2, opened=False)


@pytest.fixture
def recruited(exam, people):
    """A trial whose two people are ready to be allocated."""
    trial = make_trial(exam)
    for person in people:
        volunteer(trial, person)
    return trial


@pytest.fixture
def running(recruited):
    allocate(recruited)
    return recruited
