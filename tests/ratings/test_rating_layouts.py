"""The same six ratings, laid out in every way that we know of."""

import pytest

from tests.common.table_files import as_workbook
from tests.ratings.rating_files import CODES, RATINGS, TRUTH, WIDE, B, N, ratings, read

ANN, BOB = f"{B},{N},{B}", f"{N},{N},{N}"


def long(header, row):
    lines = [
        row.format(
            case=case,
            reader=reader,
            label=label,
            truth=TRUTH[case],
            code=1 + (label == N),
            right=int(label == TRUTH[case]),
            at=at,
        )
        for at, ((case, reader), label) in enumerate(RATINGS.items(), 1)
    ]
    return "\n".join([header, *lines])


def wide(header, row):
    lines = [
        row.format(case=case, truth=truth, a=RATINGS[case, "Ann"], b=RATINGS[case, "Bob"], at=at)
        for at, (case, truth) in enumerate(TRUTH.items(), 1)
    ]
    return "\n".join([header, *lines])


def each(question):
    return ",".join(question.replace("*", case) for case in TRUTH)


def coded(text):
    return text.replace(B, "1").replace(N, "2")


IMPORT_IDS = ",".join(['"{""ImportId"":""x""}"'] * 8)
WORDED = {
    "long": long("case,reader,diagnosis", "{case},{reader},{label}"),
    "long with titles": long(
        "Study:,Polyps\n\nRater;x\nDx,Rater ID,Lesion", "{label},{reader},{case}"
    ),
    "long in German": long("Nr;Läsion;Befunder;Befund", "{at};{case};{reader};{label}"),
    "long with truth": long("case,reader,histology,diagnosis", "{case},{reader},{truth},{label}"),
    "long with diagnosis and choice": long(
        "learner,case,diagnosis,choice,correct", "{reader},{case},{truth},{label},{right}"
    ),
    "long with marks": long("learner,case,diagnosis,correct", "{reader},{case},{truth},{right}"),
    "long with a score": long("case,reader,diagnosis,rating", "{case},{reader},{label},{at}"),
    "long with file names": long("video,name,answer", "C:\\clips\\{case}.MP4,{reader},{label}"),
    "long from pandas": long(",case,reader,label", "{at},{case},{reader},{label}"),
    "long joined": long("case,reader,diagnosis", "{case},{reader},{label}\ncase,reader,diagnosis"),
    "long with predicted histology": long(
        "case,reader,Predicted histology", "{case},{reader},{label}."
    ),
    "wide": WIDE,
    "wide with totals below": WIDE + ",2,2",
    "wide with a blank corner": wide(",Ann,Bob", "{case},{a},{b}"),
    "wide with truth": wide("No.,Polyp,Diagnosis,Ann,Bob", "{at},{case},{truth},{a},{b}"),
    "wide with summaries": wide(
        "Case,Gold standard,Ann,Bob,Majority,n wrong,Comment", "{case},{truth},{a},{b},{a},1,{b}"
    )
    + "\nAccuracy,,0.67,0.67",
    "wide with sub-columns": wide(
        "Case,Ann,,Bob,\n,Diagnosis,Confidence,Diagnosis,Confidence", "{case},{a},high,{b},low"
    ),
    "wide with groups": wide(",Experts,Trainees\nCase,Ann,Bob", "{case},{a},{b}"),
    "wide with an expertise row": wide("Case,Ann,Bob\nExpertise,expert,novice", "{case},{a},{b}"),
    "wide with subtypes": WIDE.replace(B, "Hyperplastic").replace(N, "ADENOMA"),
    "wide with loose names": WIDE.replace("polyp_", "Polyp 0"),
    "transposed": f",{each('*')}\nTruth,{B},{N},{N}\nAnn,{ANN}\nBob,{BOB}",
    "Google Forms": f"Timestamp,Your name,{each('Diagnosis [*]')},{each('Confidence [*]')}\n"
    f"1/3/2026 9:15,Ann,{ANN},1,2,1\n2/3/2026 9:15,Bob,{BOB},2,2,1",
    "a question with an aside": f"Name,{each('*? Take your time')},{each('* confidence')}\n"
    f"Ann,{ANN},high,low,low\nBob,{BOB},low,low,low",
    "Google quiz": f"Timestamp,Total score,Name,{each('*')},{each('* [Score]')}\n"
    f"t1,2 / 3,Ann,{ANN},1,1,0\nt2,2 / 3,Bob,{BOB},0,1,1",
    "Microsoft Forms": f"ID,Start time,Email,Name,Your name,{each('*')},{each('Points - *')}\n"
    f"1,3/1/26,anonymous,,Ann,{ANN},,,\n2,3/1/26,anonymous,,Bob,{BOB},,,",
    "REDCap": f"record_id,redcap_survey_identifier,reader_name,{each('dx_*')},form_complete\n"
    f"1,,Ann,{ANN},2\n2,,Bob,{BOB},2\n3,,,,,,0",
    "Qualtrics": "StartDate,Status,IPAddress,ResponseId,Q1,Q2,Q3,Q4\n"
    f"Start Date,Response Type,IP Address,Response ID,Your name,{each('What is *?')}\n"
    f"{IMPORT_IDS}\nt,Survey Preview,,R_0,Me,{BOB}\nt,IP Address,192.0.2.1,R_1,Ann,{ANN}\n"
    f"t,IP Address,192.0.2.2,R_2,Bob,{BOB}",
    "Qualtrics with tags": f"StartDate,Name,{each('*')}\nStart Date,Who?,{each('Which?')}\n"
    f"t,Ann,{ANN}\nt,Bob,{BOB}",
    "SurveyMonkey": f"Respondent ID,IP Address,First Name,Last Name,{each('Diagnose *')}\n"
    f",,,,{each('Response')}\n11,192.0.2.1,Ann,,{ANN}\n12,192.0.2.2,Bob,,{BOB}",
    "SurveyMonkey matrix": f"Respondent ID,Name,Diagnose each,,\n,Open-Ended Response,{each('*')}\n"
    f"11,Ann,{ANN}\n12,Bob,{BOB}",
    "SurveyMonkey expanded": f"Respondent ID,Name,{each('Diagnose *,')}\n,,{each(f'{B},{N}')}\n"
    f"11,Ann,{B},,,{N},{B},\n12,Bob,,{N},,{N},,{N}",
}
IMRMC = "Study, 2026\nN0: 1\nN1: 2\nBEGIN DATA:\n-1,polyp_1,truth,0\n-1,polyp_2,truth,1"
CODED = {
    **{
        name: coded(WORDED[name])
        for name in (
            *("long", "long with truth", "wide", "wide with truth", "transposed", "REDCap"),
            *("Google Forms", "Google quiz", "Microsoft Forms", "Qualtrics", "SurveyMonkey"),
        )
    },
    "long with a coded answer": long(
        "case,reader,diagnosis,answer", "{case},{reader},{truth},{code}"
    ),
    "iMRMC": long(IMRMC, "{reader} , {case}, video,{code}.000000"),
    "iMRMC with spaces": long("NR: 2\nBEGIN DATA:", "{reader}   {case} video {code}"),
    "iMRMC from R": long(
        "readerID,caseID,modalityID,score\ntruth,polyp_2,truth,1", "{reader},{case},video,{code}"
    ),
}


@pytest.mark.parametrize("name", WORDED)
def test_worded_layouts(name):
    assert ratings(WORDED[name]) == RATINGS


@pytest.mark.parametrize("name", CODED)
def test_codes_are_refused_until_they_are_mapped(name):
    (problem,) = read(CODED[name]).problems
    assert problem.message.startswith("Not a diagnosis of this collection: “1")
    assert ratings(CODED[name], values=CODES) == RATINGS
    assert "disagrees" not in str(read(CODED[name], values=CODES).notices)


@pytest.mark.parametrize(
    "text",
    [
        "reader,case,diagnosis\n1,1,{B}\n2,1,{N}\n1,2,{N}\n2,2,{N}\n1,10.0,{B}\n2,010,{N}",
        ",id,1,2\n1,1,{B},{N}\n2,2,{N},{N}\n3,10,{B},{N}",
        "record_id,1,2,10\n1,{B},{N},{B}\n2,{N},{N},{N}",
        "ID,Q1 Case 1,Q2 case2,Q3 Diagnosis [10]\n1,{B},{N},{B}\n2,{N},{N},{N}",
    ],
)
@pytest.mark.parametrize("code", [str, coded])
def test_cases_and_readers_that_go_by_numbers(text, code):
    truth = {case.removeprefix("polyp_"): label for case, label in TRUTH.items()}
    assert ratings(code(text.format(B=B, N=N)), truth=truth, values=CODES) == {
        (case.removeprefix("polyp_"), str(1 + (reader == "Bob"))): label
        for (case, reader), label in RATINGS.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        "case,readers,wrong\npolyp_1,7,2\npolyp_2,5,1",
        "No.,Lesion,No. of readers,n correct,% wrong\n1,polyp_1,7,5,29\n2,polyp_2,5.0,4,20",
        "case,n,errors\npolyp_1,7,2\npolyp_2,5,1\npolyp_10,0,0\nTotal,12,3",
        f"case,{B},{N}\npolyp_1,5,2\npolyp_2,1,4",
        f"case,truth,n_{B},adenoma votes,{N} (n)\npolyp_1,{B},5,,2\npolyp_2,{N},1,3,4",
        "case,total,positive\npolyp_1,7,2\npolyp_2,5,4",
        f"case,histology,readers,wrong\npolyp_1,{N},7,5\npolyp_2,{N},5,1",
    ],
)
def test_counts(text):
    findings = read(text)
    assert not findings.problems
    assert findings.tallies == [("polyp_1", "", {B: 5, N: 2}), ("polyp_2", "", {B: 1, N: 4})]


@pytest.mark.parametrize(
    "text",
    [
        "case,readers,wrong,experts,experts wrong,novices,novices wrong\npolyp_1,7,3,4,1,3,2",
        "case,expertise,readers,wrong\npolyp_1,expert,4,1\npolyp_1,beginner,3,2",
    ],
)
def test_counts_by_expertise(text):
    assert read(text).tallies == [
        ("polyp_1", "expert", {B: 3, N: 1}),
        ("polyp_1", "non_expert", {B: 1, N: 2}),
    ]


@pytest.mark.parametrize(
    "text",
    [
        WORDED["wide with groups"],
        WORDED["wide with an expertise row"],
        f"case,reader,level,diagnosis\npolyp_1,Ann,Expert,{B}\npolyp_1,Bob,non_expert,{B}",
        f"Name,You are,{each('*')}\nAnn,Experienced,{ANN}\nBob,Not an expert,{BOB}",
    ],
)
def test_stated_expertise(text):
    assert read(text).expertise == {"Ann": "expert", "Bob": "non_expert"}


def test_the_sheet_with_ratings_is_found_and_another_can_be_chosen():
    rows = [line.split(",") for line in WIDE.split()]
    book = as_workbook([["Notes", "on the study"]], rows, [row[:2] for row in rows])
    assert ratings(book) == RATINGS
    assert "not “Sheet”, “Sheet2”" in read(book).notices[0]
    assert {reader for _, reader in ratings(book, sheet="sheet2")} == {"Ann"}


def test_only_the_readers_columns_are_readers():
    text = f"case,Pathology resident 1,Reader 2,Reader 2 size,Included\npolyp_1,{B},yes,12,yes"
    assert ratings(text, values={"yes": N}) == {
        ("polyp_1", "Pathology resident 1"): B,
        ("polyp_1", "Reader 2"): N,
    }


def test_a_table_of_marks():
    text = "case,Ann,Bob\npolyp_1,1,0\npolyp_2,1.0,1E+00\npolyp_10,0,1"
    assert ratings(text, values={"1": "correct", "0": "wrong"}) == RATINGS


def test_one_readers_sheet_takes_the_name_of_the_file():
    assert ratings(f"case,answer\npolyp_1,{N}") == {("polyp_1", "study"): N}
