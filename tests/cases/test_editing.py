from fractions import Fraction

import numpy as np
import pytest

from cases.editing.services import edit_case, request_trim
from cases.media.decoding import open_recording
from cases.media.playback import encode_clip
from cases.models import Case, Patient
from common.errors import Refusal
from jobs.models import Job
from tests.cases.importing.manifest_files import HEADER, as_form
from tests.support.factories import make_collection, rebuild, run_jobs, texture


@pytest.fixture
def case(instructor):
    return make_collection(6, owner=instructor).cases.get(name="case-000")


def test_a_new_diagnosis_needs_a_reason_and_drops_the_old_subtype(case, instructor, client_of):
    edit_case(case, instructor, subtype="hyperplastic")
    client = client_of(instructor)
    form = {"diagnosis": "neoplastic", "subtype": "hyperplastic", "patient": "patient-000"}
    assert "Give a reason" in client.post(case.get_absolute_url(), form).text
    client.post(case.get_absolute_url(), form | {"reason": "Deeper sections"})
    case.refresh_from_db()
    logged = case.corrections.get()
    assert (case.label.name, case.subtype) == ("neoplastic", None)
    assert (logged.old_subtype.name, logged.reason, logged.user) == (
        "hyperplastic",
        "Deeper sections",
        instructor,
    )


def test_an_explanation_starts_no_rebuild(case, instructor):
    edit_case(case, instructor, explanation="Round crypts")
    assert not Job.objects.exists()


def test_a_retired_case_leaves_the_index_and_can_come_back(case, instructor, client_of):
    def indexed():
        run_jobs()
        return case.collection.indexes.get(live=True).signatures.filter(case=case).exists()

    rebuild(case.collection)
    client_of(instructor).post(f"/cases/{case.pk}/retire/")
    assert not indexed()
    client_of(instructor).post(f"/cases/{case.pk}/retire/", {"restore": ""})
    assert indexed()


def test_a_case_cannot_be_moved_out_of_an_exam(case, instructor):
    Patient.objects.update(reserved=True)
    with pytest.raises(Refusal, match="reserved"):
        edit_case(Case.objects.get(pk=case.pk), instructor, patient="someone else")


def test_the_api_changes_only_what_it_is_sent(case, instructor, client_of):
    def patch(**fields):
        return client_of(instructor).patch(f"/api/v1/cases/{case.pk}/", fields, "application/json")

    patch(subtype="hyperplastic")
    reply = patch(explanation="Round crypts").json()
    assert (reply["subtype"], reply["explanation"]) == ("hyperplastic", "Round crypts")
    assert patch(diagnosis="unheard of", reason="x").status_code == 400
    for bad in ({"microns_per_pixel": "nan"}, {"retire": True}, {"patient": "\u200b"}):
        assert patch(**bad).status_code == 400


def test_a_trim_cuts_the_playable_copy_moves_the_key_frame_and_can_be_undone(
    instructor, client_of, tmp_path
):
    tissue = np.dstack([texture(False, 1, 260)] * 3)
    frames = (tissue[:160, 4 * n : 4 * n + 160].copy() for n in range(20))
    list(encode_clip(frames, tmp_path / "a.mp4", Fraction(10)))
    files = {
        "a.mp4": (tmp_path / "a.mp4").read_bytes(),
        "m.csv": f"{HEADER}\na,a.mp4,p,benign".encode(),
    }
    client_of(instructor).post(f"/collections/{make_collection().pk}/uploads/", as_form(files))
    run_jobs()
    edit_case(Case.objects.get(), instructor, key_time=1.2)

    def trimmed(start, end):
        request_trim(Case.objects.get(), start, end)
        run_jobs()
        case = Case.objects.get()
        return open_recording(case.playable_path).frame_count, pytest.approx(case.key_time)

    assert trimmed(0.5, 1.5) == (10, 0.7)
    assert trimmed(None, None) == (20, 1.2)
