"""What is proposed from the paths of files, for layouts as departments have them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cases.dropping.proposals.folders import propose
from cases.dropping.proposals.sheets import guess_columns, header_of, matching_rows
from common.tables.reading import read_tables

# Each line: path | diagnosis[/subtype] | patient | case | shown, unless the question.
LAYOUTS = {
    "diagnosis, patient, lesion, in a wrapper": """
        Adenoma study/benign/P01/lesion 1/clip1.mp4 | benign | P01 | P01 lesion 1
        Adenoma study/benign/P01/lesion 1/clip2.mp4 | benign | P01 | P01 lesion 1
        Adenoma study/benign/P01/lesion 1/WL.jpg | benign | P01 | P01 lesion 1 | context
        Adenoma study/cancer/P01/lesion 2/clip1.mp4 | cancer | P01 | P01 lesion 2
        Adenoma study/cancer/P02/lesion 1/IM0001 | cancer | P02 | P02 lesion 1
        Adenoma study/cancer/P02/lesion 1/histology/1.tif | cancer | P02 | P02 lesion 1 | feedback
    """,
    "patient, diagnosis": """
        4711023/hyperplastic/a.mp4 | hyperplastic | 4711023 | 4711023 a
        4711023/tubular_adenoma/b.mp4 | tubular adenoma | 4711023 | 4711023 b
        4711555/tubular_adenoma/a.mp4 | tubular adenoma | 4711555 | 4711555 a
    """,
    "people's names and places": """
        Normal/Doe John/sigmoid/1.avi | Normal | Doe John | Doe John sigmoid
        Normal/Doe John/sigmoid/2.avi | Normal | Doe John | Doe John sigmoid
        Colitis/Roe Jane/rectum/1.avi | Colitis | Roe Jane | Roe Jane rectum
    """,
    "classes with subtypes, numbered": """
        1_benign/hyperplastic/Pt 1/x.mkt | benign/hyperplastic | Pt 1 | Pt 1 x
        2_neoplastic/adenoma/Pt 2/x.mkt | neoplastic/adenoma | Pt 2 | Pt 2 x
        2_neoplastic/carcinoma/Pt 3/x.mkt | neoplastic/carcinoma | Pt 3 | Pt 3 x
    """,
    "subtypes in one class only": """
        benign/P1/x.mp4 | benign | P1 | P1 x
        neoplastic/adenoma/P2/x.mp4 | neoplastic/adenoma | P2 | P2 x
    """,
    "flat, with everything in the names": """
        P01_L1_tubular_adenoma_pCLE.mp4 | tubular adenoma | P01 | P01 L1
        P01_L1_WL.jpg | | P01 | P01 L1 | context
        P01_L2_normal.mp4 | normal | P01 | P01 L2
        P02_L1_non-neoplastic.mp4 | non-neoplastic | P02 | P02 L1
    """,
    "flat, with spelt-out labels": """
        clips/benign patient 7 polyp 1.mov | benign | patient 7 | patient 7 polyp 1
        clips/adenoma patient 7 polyp 2.mov | adenoma | patient 7 | patient 7 polyp 2
    """,
    "flat, diagnosis and counter": """
        adenoma_01.mp4 | adenoma | | adenoma_01
        adenoma_01_HE.png | adenoma | | adenoma_01 | feedback
        adenoma_02.mp4 | adenoma | | adenoma_02
        serrated_01.mp4 | serrated | | serrated_01
    """,
    "classes that no vocabulary has, with equal names": """
        set/stroma/1.png | stroma | | stroma / 1
        set/debris/1.png | debris | | debris / 1
        set/debris/2.png | debris | | 2
    """,
    "the diagnosis in the lesion's folder": """
        Patient 01/Polyp 1 - adenoma/a.mp4 | adenoma | Patient 01 | Patient 01 Polyp 1 - adenoma
        Patient 01/Polyp 2 - normal/a.mp4 | normal | Patient 01 | Patient 01 Polyp 2 - normal
        Patient 02/Polyp 1 - adenoma/a.mp4 | adenoma | Patient 02 | Patient 02 Polyp 1 - adenoma
    """,
    "a white-light picture among a patient's clips": """
        benign/P1/a.mp4 | benign | P1 | P1
        benign/P1/b.mp4 | benign | P1 | P1
        benign/P1/white light.jpg | benign | P1 | P1 | context
        cancer/P2/a.mp4 | cancer | P2 | P2 a
        cancer/P2/b.mp4 | cancer | P2 | P2 b
    """,
    "a folder for each kind of picture": """
        pCLE/benign/case1.mp4 | benign | | case1
        pCLE/cancer/case2.mp4 | cancer | | case2
        NBI/cancer/case2.jpg | cancer | | case2 | context
    """,
    "years and dates": """
        2023/benign/P1/2023-04-01/a.mp4 | benign | P1 | P1 a
        2024/cancer/P2/2024-05-02/a.mp4 | cancer | P2 | P2 a
    """,
    "a collection of histology": """
        Histology/benign/slide 1.png | benign | | 1
        Histology/cancer/slide 2.png | cancer | | 2
    """,
    "one class's folder": """
        adenoma/IMG_00001.jpg | adenoma | | IMG_00001
        adenoma/IMG_00002.jpg | adenoma | | IMG_00002
    """,
    "classes that are signs": """
        set/+/1.png | + | | + / 1
        set/-/1.png | - | | - / 1
    """,
    "one file": "VID_20240101_120000.mp4 | | | VID_20240101_120000",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_understood(layout):
    lines = LAYOUTS[layout].strip().splitlines()
    expected = [[cell.strip() for cell in f"{line} | question".split("|")][:5] for line in lines]
    found = [
        [p.path, f"{p.diagnosis}/{p.subtype}".rstrip("/"), p.patient, p.case, p.shown]
        for p in propose([path for path, *_ in expected])[0]
    ]
    assert found == expected


def test_the_files_own_patient_shows_that_folders_are_lesions():
    paths = ["benign/A1/IM1", "benign/A1/IM2", "cancer/A2/IM1", "cancer/A3/IM1"]
    assert [each.patient for each in propose(paths)[0]] == ["A1", "A1", "A2", "A3"]
    found = propose(paths, patients=["x", "x", "x", "y"])[0]
    assert [(each.patient, each.case) for each in found] == [("", f"A{n}") for n in (1, 1, 2, 3)]


def test_the_collections_own_classes_are_recognised():
    paths = ["Ann/type 2/a.png", "Bob/type 3/a.png"]
    found = propose(paths, diagnoses=["Type 2", "Type 3"])[0]
    assert [(p.diagnosis, p.patient) for p in found] == [("type 2", "Ann"), ("type 3", "Bob")]


def test_the_user_says_what_a_level_means():
    paths = ["x/1/a.png", "x/1/b.png", "y/2/a.png"]
    first, second, _ = propose(paths)[1][0]
    found = propose(paths, chosen={first.key: "patient", second.key: "case"})[0]
    assert [(each.diagnosis, each.case) for each in found] == [
        ("", "x 1"),
        ("", "x 1"),
        ("", "y 2"),
    ]


def joined(text, paths):
    (table,) = read_tables(text.encode(), "list.csv")
    header = header_of(table)
    rows = [row.cells for row in table.rows if row.number > header.number]
    files = propose(paths)[0]
    columns = guess_columns(header.cells, rows, files)
    matches = matching_rows(rows, columns, files)
    return [[row[columns["diagnosis"]] for row in found] for found in matches]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Name,Video,Histology\nAnn,A.MP4,x\nBob,b.mp4,y", ["all/a.mp4", "all/b.mp4"]),
        ("Our list,,\nNo,Clip,Dx\n2,clip 1,x\n1,clip 2,y", ["clip_01.mp4", "clip_02.mp4"]),
        ("MRN,Born,Pathology\n47110,1950,x\n47112,1950,y", ["0047110/a.mp4", "0047112/a.mp4"]),
        ("Path,Diagnosis\nP1\\a.mp4,x\nP2\\a.mp4,y", ["all/P1/a.mp4", "all/P2/a.mp4"]),
        (
            "Patient,Polyp,Diagnosis\nP1,1,x\nP1,2,y\nP2,1,z",
            ["P1/Polyp 1/a.mp4", "P1/Polyp 2/a.mp4"],
        ),
    ],
    ids=["file", "stem, below a title", "record number", "path", "patient and lesion"],
)
def test_a_spreadsheet_finds_its_files(text, paths):
    assert joined(text, paths) == [["x"], ["y"]]


NAMES = st.sampled_from(
    [
        "WL",
        "HE.png",
        "_",
        "-.mp4",
        "1",
        "P1",
        "benign",
        "clips",
        "lesion 1",
        "1.2.840.1",
        "+",
        "é ß",
    ]
)


@given(st.lists(st.lists(NAMES, min_size=1, max_size=4).map("/".join), max_size=6, unique=True))
def test_any_paths_get_a_case_and_one_is_a_question(paths):
    found = propose(paths)[0]
    assert all(each.case for each in found)
    assert any(each.shown == "question" for each in found) == bool(paths)
