from fractions import Fraction

import numpy as np
import pytest
from playwright.sync_api import expect

from cases.editing.converting import request_trim
from cases.editing.services import edit_case
from cases.media.decoding import open_recording
from cases.media.playback import encode_clip
from cases.models import Case, Patient, Subtype
from common.errors import Refusal
from jobs.models import Job
from tests.cases.importing.manifest_files import HEADER, as_form
from tests.support.browser import PHONE, assert_accessible, excuse_failed_requests
from tests.support.factories import add_picture, make_collection, rebuild, run_jobs, texture
from tests.support.forms import form_data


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
    assert patch(history="Aged 60").json()["history"] == "Aged 60"
    assert patch(diagnosis="unheard of", reason="x").status_code == 400
    for bad in ({"microns_per_pixel": "nan"}, {"retire": True}, {"patient": "\u200b"}):
        assert patch(**bad).status_code == 400


def test_an_older_tab_saves_only_what_was_changed_in_it(case, instructor, client_of):
    client, url = client_of(instructor), case.get_absolute_url()
    older = client.get(url).text
    edit_case(case, instructor, "Reread", diagnosis="neoplastic", explanation="Newer")
    assert client.post(url, form_data(older, "patient", microns_per_pixel="2")).status_code == 302
    refused = client.post(url, form_data(older, "patient", explanation="Mine", patient="P9")).text
    case.refresh_from_db()
    assert (case.label.name, case.explanation, case.microns_per_pixel) == ("neoplastic", "Newer", 2)
    assert case.patient.pseudonym == "patient-000"
    assert "“Newer”" in refused
    client.post(url, form_data(refused, "patient"))
    case.refresh_from_db()
    assert (case.label.name, case.explanation, str(case.patient)) == ("neoplastic", "Mine", "P9")


def test_an_older_tab_does_not_file_a_subtype_under_the_new_class(case, instructor, client_of):
    client, url = client_of(instructor), case.get_absolute_url()
    older = client.get(url).text
    edit_case(case, instructor, "Reread", diagnosis="neoplastic")
    assert "“neoplastic”" in client.post(url, form_data(older, "patient", subtype="normal")).text
    assert not Subtype.objects.exists()


def test_an_edit_starts_from_the_case_as_it_is_now(case, instructor):
    edit_case(Case.objects.get(pk=case.pk), instructor, "Reread", diagnosis="neoplastic")
    edit_case(case, instructor, "Reread again", diagnosis="benign")
    assert Case.objects.get(pk=case.pk).label.name == "benign"


@pytest.fixture
def clip(instructor, client_of, tmp_path, monkeypatch):
    """Two seconds at ten frames a second, with the key frame at 1.2 s."""
    monkeypatch.setattr("cases.tasks.request_rebuild", lambda collection: None)
    monkeypatch.setattr("cases.editing.converting.request_rebuild", lambda collection: None)
    tissue = np.dstack([texture(False, 1, 260)] * 3)
    frames = (tissue[:160, 4 * n : 4 * n + 160].copy() for n in range(20))
    list(encode_clip(frames, tmp_path / "a.mp4", Fraction(10)))
    files = {
        "a.mp4": (tmp_path / "a.mp4").read_bytes(),
        "m.csv": f"{HEADER}\na,a.mp4,p,benign".encode(),
    }
    client_of(instructor).post(
        f"/api/v1/collections/{make_collection().pk}/uploads/", as_form(files)
    )
    run_jobs()
    edit_case(case := Case.objects.get(), instructor, key_time=1.2)
    return case.lead


def trimmed(clip, *trims):
    for start, end in trims:
        request_trim(clip, start, end)
    run_jobs()
    clip.refresh_from_db()
    return open_recording(clip.playable_path).frame_count, clip.key_time


def test_a_trim_cuts_the_playable_copy_moves_the_key_frame_and_can_be_undone(clip):
    assert trimmed(clip, (0.5, 1.5)) == (10, 0.7)
    assert trimmed(clip, (None, None)) == (20, 1.2)
    assert trimmed(clip, (None, 1)) == (10, None)
    assert "key frame" in Job.objects.latest("pk").note


def test_the_last_trim_asked_for_is_the_one_that_stays(clip, instructor, client_of):
    request_trim(clip, 0.5, 1.5)
    page = client_of(instructor).get(clip.case.get_absolute_url()).text
    assert form_data(page, "start")["start"] == "0.5"
    assert trimmed(clip, (1, 1.5), (0.5, 1.5)) == (10, 0.7)


def test_a_page_from_before_a_trim_means_the_frames_that_it_showed(clip, instructor, client_of):
    client, url = client_of(instructor), clip.case.get_absolute_url()
    older = client.get(url).text
    trimmed(clip, (0.5, 1.5))

    def saved(**typed):
        reply = client.post(url, form_data(older, "patient", **typed))
        return reply.status_code, Case.objects.get().lead.key_time

    assert saved(explanation="Dark") == (302, 0.7)
    assert saved(key_time="0.2") == (200, 0.7)
    assert saved(key_time="0.9") == (302, 0.4)


def test_a_key_frame_set_during_a_trim_is_kept(clip, instructor, monkeypatch):
    def encode_while_someone_saves(work, *arguments):
        edit_case(Case.objects.get(), instructor, key_time=0.9)
        return work(*arguments)

    monkeypatch.setattr("cases.editing.converting.isolated", encode_while_someone_saves)
    assert trimmed(clip, (0.5, 1.5)) == (10, 0.4)


@pytest.mark.parametrize("earlier", [(None, None), (0.5, None), (0.5, 1)])
def test_an_impossible_trim_is_refused_in_the_form(clip, instructor, client_of, earlier):
    def trim(start, end):
        sent = {"trim": "", "start": start, "end": end}
        return client_of(instructor).post(clip.case.get_absolute_url(), sent)

    trimmed(clip, earlier)
    for times in (("", 2.2), (2, ""), (5, 6)):
        assert "lasts only 2.00 seconds" in trim(*times).text
    assert "after the start" in trim(1, 1).text
    assert "leaves no frame" in trim(1, 1.0005).text
    assert "leaves no frame" in trim(1.9995, "").text
    assert not Job.objects.unfinished()
    assert trim(1.8, 2).status_code == 302
    assert trimmed(clip)[0] == 2


def test_a_key_frame_sent_by_itself_follows_a_trim(clip, instructor, client_of):
    def send(seconds):
        sent = {"key_time": seconds, "clip_start": 0}
        reply = client_of(instructor).post(f"/files/{clip.pk}/key-frame/", sent)
        return reply.status_code, Case.objects.get().lead.key_time

    trimmed(clip, (0.5, 1.5))
    assert [send(each) for each in (0.9, 0.2, 1.8, "nan")] == [(204, 0.4), *[(400, 0.4)] * 3]


def test_the_key_frame_button_saves_by_itself(transactional_db, clip, open_page, instructor):
    add_picture(clip.case, 1, shown="context", draft=True)
    page = open_page(instructor, PHONE)
    page.goto(clip.case.get_absolute_url())
    page.get_by_label("Explanation").fill("Dark")
    expect(position := page.get_by_label("Position in the clip")).to_have_attribute("max", "19")
    position.fill("5")
    page.route("**/key-frame/", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Make this the key frame").click()
    expect(page.get_by_text("Saved, at 0.5 s.")).to_be_visible()
    assert (Case.objects.get().lead.key_time, Case.objects.get().explanation) == (0.5, "")
    assert_accessible(page)
    edit_case(clip.case, instructor, key_time=0.8)  # by someone else
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("The case is saved.")).to_be_visible()
    assert (Case.objects.get().lead.key_time, Case.objects.get().explanation) == (0.8, "Dark")
    excuse_failed_requests(page)
