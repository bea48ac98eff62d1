"""What a rating file leaves open, and the choices that settle it."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.errors import Refusal
from tests.common.table_files import as_workbook
from tests.ratings.rating_files import RATINGS, TRUTH, WIDE, B, N, problem, ratings, read

LONG = "case,reader,diagnosis\n"
MODALITIES = (
    f"case,Ann,Bob,modality\npolyp_1,{B},{N},video\npolyp_2,{N},{N},video\n"
    f"polyp_1,{N},{N},still\npolyp_2,{N},{N},still"
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace(f"2,{N}", "2,unsure"), "“unsure” (row 3, column B “Ann”). Map each"),
        (f"{LONG}polyp_1,,{B}", "name is missing or too long in column B “reader”, row 2"),
        (f"{LONG}polyp_1,Ann,{B}\n,Ann,{B}", "The case is missing in row 3"),
        (f"{LONG}other,Ann,{B}", "None of the file's cases is in this collection: “other” (row 2)"),
        (LONG, "nothing below the header"),
        (f"polyp_1,Ann,{B}\npolyp_2,Ann,{B}\npolyp_1,Bob,{N}", "has no header"),
        (f"case,patient,diagnosis,subtype\npolyp_2,p,{N},adenoma", "No column of ratings"),
        (f"Name,Q1,Q2\nAnn,{B},{N}", "No column and no heading names this collection's cases"),
        (f"case,Ann,ann\npolyp_1,{B},{N}", "column B “Ann” and column C “ann” both"),
        ("case,readers,wrong\npolyp_1,3,4", "Row 2, columns B, C: the counts do not add up"),
        ("case,readers,wrong\npolyp_1,3,0.33", "column C “wrong”: “0.33” is not a number of"),
        ("case,readers,wrong\npolyp_1,3,", "an empty cell is not a number"),
        ("case,wrong\npolyp_1,3", "Counts need two columns"),
        (f"case,Votes cast as {N} (of 7)\npolyp_1,3\npolyp_2,few", "“few” is not a number of"),
        (MODALITIES, "rows 2, 4 are all for “polyp_1”. They differ in column D “modality”"),
    ],
)
def test_problems_name_the_place(text, message):
    assert message in problem(text)


def test_too_many_ratings(monkeypatch):
    monkeypatch.setattr("common.limits.MAX_RATINGS", 5)
    assert "more than 5 ratings" in problem(WIDE)


def test_repeats_are_settled_by_choosing():
    assert ratings(MODALITIES, rows={"Modality": ["VIDEO"]})["polyp_1", "Ann"] == B
    assert ratings(MODALITIES, rows={"D": ["still"]})["polyp_1", "Ann"] == N
    assert ratings(MODALITIES, keep="first")["polyp_1", "Ann"] == B
    assert ratings(MODALITIES, keep="last")["polyp_1", "Ann"] == N
    assert "No row has “film”" in problem(MODALITIES, rows={"modality": ["film"]})


def test_a_form_sent_twice_is_not_settled_silently():
    text = f"Timestamp,Email,polyp_1,polyp_2\nt1,a@x.org,{B},{N}\nt2,A@x.org,{N},{N}"
    assert "--keep last" in problem(text)


def test_a_missing_rating_is_missing_not_wrong():
    text = f"case,Ann,Bob\npolyp_1,{B},\npolyp_2,NA,unsure\npolyp_10,-,{B}"
    assert ratings(text, values={"Unsure": ""}) == {("polyp_1", "Ann"): B, ("polyp_10", "Bob"): B}


def test_unknown_cases_are_skipped_by_name():
    assert "“polyp_3” (row 5)" in read(f"{WIDE}polyp_3,{B},{B}").notices[0]
    survey = f"Name,Dx [polyp_1],Dx [polyp_2],Dx [polyp_11]\nAnn,{B},{B},{B}"
    assert "“Dx [polyp_11]” (column D)" in read(survey).notices[0]


def test_a_truth_that_disagrees_is_reported():
    (notice,) = read(f"case,truth,Ann\npolyp_1,{N},{B}\npolyp_2,{N},{B}").notices
    assert f"on 1 case: “polyp_1” in row 2 ({N}, not {B})" in notice


def test_codes_mapped_the_wrong_way_round_are_pointed_out():
    text = "case,truth,reader 1\npolyp_1,0,0\npolyp_2,1,0"
    assert "wrong way round" in read(text, values={"0": N, "1": B}).notices[0]


def test_scores_need_a_threshold():
    text = "reader,case,score\n" + "\n".join(f"r{n},polyp_1,{n * 10}.5" for n in range(10))
    assert "--threshold" in problem(text)
    assert list(ratings(text, threshold=70.5).values()) == [B] * 7 + [N] * 3


def test_columns_can_be_corrected():
    text = f"Who,Q1,Q2\nAnn,{B},{N}"
    assert ratings(text, columns={"Q1": "rating:polyp_10", "C": "ignore"}) == {
        ("polyp_10", "Ann"): B
    }
    only_bob = {key: label for key, label in RATINGS.items() if key[1] == "Bob"}
    assert ratings(WIDE, columns={"Ann": "truth"}) == only_bob


def test_a_job_title_is_not_taken_for_expertise():
    text = f"case,reader,experience,diagnosis\npolyp_1,Ann,Consultant,{B}"
    assert read(text).expertise == {}
    assert "“Consultant” means expert or non-expert" in read(text).notices[0]
    assert read(text, expertise={"consultant": "expert"}).expertise == {"Ann": "expert"}


@pytest.mark.parametrize(
    "choices",
    [
        {"values": {"1": "cancer"}},
        {"columns": {"Cat": "case"}},
        {"columns": {"A": "x"}},
        {"sheet": "x"},
    ],
)
def test_choices_that_name_nothing_are_refused(choices):
    with pytest.raises(Refusal):
        read(WIDE, **choices)


CELLS = [*TRUTH, B, N, "case", "reader", "truth", "readers", "wrong", "correct", "expertise"]
CELLS += ["diagnosis", "Expert", "name", "", "", "0", "1", "-1", "BEGIN DATA:", "_", "[]"]
ROLES = ["case", "reader", "rating", "rating:polyp_1", "votes", "votes:benign", "total", "wrong"]
ROWS = st.lists(st.sampled_from(CELLS), min_size=2, max_size=5)


def table_under(header, cells):
    """Draw a nearly valid table, since one of arbitrary cells is almost never accepted."""
    row = st.tuples(st.sampled_from([*TRUTH]), st.sampled_from(cells), st.sampled_from(cells))
    return st.lists(row, min_size=1, max_size=3).map(lambda rows: [header, *rows])


TABLES = st.one_of(
    st.lists(ROWS, min_size=1, max_size=5),
    table_under(["case", "Ann", "Bob"], [B, N, "", "1"]),
    table_under(["case", "readers", "wrong"], ["3", "1", "0", "-1"]),
)


def test_any_table_gives_problems_or_sound_ratings():
    accepted = []

    @settings(max_examples=400)
    @given(TABLES, st.dictionaries(st.sampled_from("ABC"), st.sampled_from(ROLES), max_size=2))
    def check(rows, columns):
        with contextlib.suppress(Refusal):
            findings = read("\n".join(map(",".join, rows)), columns=columns)
            if not findings.problems:
                accepted.append(findings)

    check()
    assert any(findings.entries for findings in accepted)
    assert any(findings.tallies for findings in accepted)
    for findings in accepted:
        assert findings.entries or findings.tallies
        assert all(e.case in TRUTH and e.diagnosis.label in (B, N) for e in findings.entries)
        assert all(min(t.votes.values()) > 0 and t.votes.keys() <= {B, N} for t in findings.tallies)


def table(header, *rows):
    return "\n".join([header, *rows])


def long(header, row):
    """Ann's and Bob's ratings of three cases."""
    return table(
        header,
        *(
            row.format(case=case, reader=reader, label=label, code=1 + (label == N), at=at)
            for at, ((case, reader), label) in enumerate(RATINGS.items())
        ),
    )


@pytest.mark.parametrize("header", ["Bild,Zeit,Wer,Antwort", "case,rt,subject,response"])
def test_a_measurement_is_no_reader(header):
    text = long(header, "{case},0.{code},{reader},{label}")
    assert ratings(text) == RATINGS


def test_whole_milliseconds_are_no_readers():
    truth = {f"c{n}": B for n in range(20)}
    rows = (f"c{n},{500 + (n + r) % 9},{B}" for n in range(20) for r in range(3))
    assert "whether column B “Zeit” names the readers" in problem(
        table("Bild,Zeit,Antwort", *rows), truth=truth
    )


def test_a_subject_with_cases_of_their_own_is_the_patient():
    text = table("case,subject,answer", f"polyp_1,a,{B}", f"polyp_2,a,{N}", f"polyp_10,b,{N}")
    assert {reader for _, reader in ratings(text)} == {"study"}


@pytest.mark.parametrize(
    ("text", "choices", "named"),
    [
        (long("case,Wer,label", "{case},{reader},{label}"), {}, "column B “Wer” names the readers"),
        (f"{WIDE},2,2", {}, "row 5, with no case"),
        (f"Study\n{WIDE}", {}, "titles and headings: rows 1, 2"),
        (WIDE.replace(f"{N}\n", f"{N},x\n"), {}, "not used: column D"),
        (table("case,Reader 1,Reader 2", f"polyp_1,{B},NA"), {}, "cases: “Reader 2”"),
        (table("case,Reader 1,Reader 2", f"polyp_1,{B},"), {}, "cases: “Reader 2”"),
        (f"{LONG}polyp_1,Ann,{B}\npolyp_1,Majority,{B}", {}, "“Majority”: a summary"),
        (f"{LONG}polyp_1,Ann,{B}\npolyp_1,GT,{B}", {}, "“GT” for the reference"),
        (f"case,Reader 1,Reader 2,X\npolyp_1,{B},{N},{B}", {}, "“X” holds the reference"),
        (MODALITIES, {"keep": "last"}, "The others are in rows 2, 3"),
        ("case,n,wrong\npolyp_1,2,1\npolyp_2,2,1\n,4,2", {}, "Skipping row 4"),
        ("case,n,wrong\npolyp_1,NA,NA\npolyp_2,2,1", {}, "row 2, with no counts"),
        ("case,n,wrong,experts wrong\npolyp_1,2,1,1", {}, "not used: column D"),
    ],
)
def test_whatever_is_guessed_or_left_out_is_named(text, choices, named):
    findings = read(text, **choices)
    assert not findings.problems
    assert named in " ".join(findings.notices)


def test_a_reader_called_gt_who_is_never_wrong_is_a_reader_once_given_expertise():
    text = f"{LONG}polyp_1,Ann,{B}\npolyp_1,GT,{B}"
    assert ratings(text, expertise={"GT": "expert"}).keys() == {
        ("polyp_1", "Ann"),
        ("polyp_1", "GT"),
    }


def test_a_biopsy_that_disagrees_is_not_taken_for_the_answers():
    text = long("case,reader,Biopsy result,diagnosis", f"{{case}},{{reader}},{B},{{label}}")
    assert ratings(text) == RATINGS


@pytest.mark.parametrize("first", ["Name", "Wer"])
def test_one_blank_name_leaves_the_others(first):
    text = table(f"{first},polyp_1,polyp_2", f"Ann,{B},{N}", f",{N},{N}", f"Bob,{B},{B}")
    assert {reader for _, reader in ratings(text)} == {"Ann", "Row 3", "Bob"}
    assert "No name in row 3" in read(text).notices[0]


@pytest.mark.parametrize(
    ("title", "expertise"),
    [
        ("Highly experienced", "expert"),
        ("Expert no. 1", "expert"),
        ("Not very experienced", "non_expert"),
        ("Somewhat experienced", None),
        ("Not a trainee", None),
        ("Former fellow", None),
    ],
)
def test_qualified_expertise(title, expertise):
    text = f"case,reader,experience,diagnosis\npolyp_1,Ann,{title},{B}"
    assert read(text).expertise.get("Ann") == expertise


def test_counted_groups_add_up_and_their_total_does_not():
    rows = ("polyp_1,resident,3,1", "polyp_1,student,3,1", "polyp_1,Consultant,2,0")
    text = table("case,expertise,readers,wrong", *rows, "polyp_1,all,8,2")
    assert read(text, expertise={"consultant": "expert"}).tallies == [
        ("polyp_1", "non_expert", {B: 4, N: 2}),
        ("polyp_1", "expert", {B: 2}),
    ]


def test_qualtrics_status_is_found_in_any_letter_case():
    header = "start_date,end_date,STATUS,response id,polyp_1,polyp_2"
    text = table(header, f"1,2,1,a,{B},{N}", f"1,2,0,b,{B},{N}")
    assert {reader for _, reader in ratings(text)} == {"b"}


def test_only_qualtrics_status_marks_a_preview():
    assert len(ratings(table("Response ID,Status,polyp_1,polyp_2", f"a,1,{B},{N}"))) == 2


def test_a_survey_without_a_header_does_not_lose_its_first_row():
    text = table(f"Ann,{B},{N}", f"Bob,{N},{N}")
    assert "no header" in problem(text, columns={"B": "rating:polyp_1", "C": "rating:polyp_2"})


def test_formulas_without_results_do_not_matter_in_summaries():
    rows = [["case", "Ann", "Majority"], ["polyp_1", B, "=B2"], ["Accuracy", "=1/1"]]
    assert ratings(as_workbook(rows)) == {("polyp_1", "Ann"): B}


@pytest.mark.parametrize(
    "text",
    [
        "case,Ann score,Bob score,Centre\npolyp_1,11,62,11\npolyp_2,73,84,11\npolyp_10,25,96,1",
        long("case,Befunder,Befund", "{case},{reader},{code}")
        .replace(",1", ",9")
        .replace(",2", ",90"),
    ],
)
def test_scores_under_headings_that_are_not_known(text):
    found = ratings(text, threshold=50)
    assert {(case, reader[:3]): label for (case, reader), label in found.items()} == RATINGS


def test_a_reader_whose_scores_are_all_their_own_is_a_reader():
    text = "case,Ann,Bob,Cat\npolyp_1,10,10,13\npolyp_2,90,80,77"
    assert len(ratings(text, threshold=50)) == 6
