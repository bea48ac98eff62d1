"""Small synthetic files that invite a wrong guess, and following the advice that they get."""

import io
import re
import shlex
from pathlib import Path

import openpyxl
import pytest

from common.errors import Refusal
from ratings.importing.uploads import choices_of, preview_upload, receive_ratings
from ratings.models import Rating, Reader
from tests.common.table_files import as_workbook, saved
from tests.ratings.rating_files import RATINGS, B, N, problem, ratings, read, study

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]
TABLES = Path(__file__).parent / "tables"
NAMED = {f"polyp_{n}": (N, B)[n % 2] for n in range(1, 7)}
NUMBERED = {str(n): (N, B)[n % 2] for n in range(1, 5)}
CODES = f"--map 1={B} --map 2={N}"


@pytest.mark.parametrize(
    ("name", "cases", "flags", "figures"),
    [
        ("reaction-time-as-reader.csv", NAMED, "--keep first", (8, 2, 2)),
        ("first-respondent-no-id.csv", NAMED, "", (4, 1, 2)),
        ("qualtrics-numeric.csv", NAMED, CODES, (12, 6, 2)),
        (
            "qualtrics-translated.csv",
            NAMED,
            f"{CODES} --column Q1=rating:polyp_1 --column Q2=rating:polyp_2",
            (4, 1, 2),
        ),
        ("biopsy-column.csv", NAMED, "", (8, 3, 2)),
        ("initials.csv", NAMED, "", (4, 1, 2)),
        ("strict.xlsx", NAMED, "", (12, 0, 2)),
        ("confidence-score.csv", NUMBERED, "--threshold 50 --rows Modality=White", (8, 2, 2)),
        ("votes-out-of-7.csv", NAMED, "", (28, 5, 7)),
        ("votes-out-of-7.csv", NAMED, "--threshold 4", (28, 5, 7)),
    ],
)
def test_files_that_are_read(command, name, cases, flags, figures):
    assert command(study(cases), TABLES / name, *flags.split()) == figures


@pytest.mark.parametrize(
    ("name", "cases", "flags", "message"),
    [
        ("formulas-uncached.xlsx", NAMED, "", "row 2, column C.*Open the workbook.*save it"),
        ("repeated-title.xlsx", NAMED, "", "no heading names this collection's cases"),
        ("repeated-title.xlsx", NUMBERED, "", "no heading names this collection's cases"),
        ("jafroc.xlsx", NUMBERED, "--threshold 3", "“TRUTH” holds no ratings.*“FP” and “TP”"),
        ("two-modalities.imrmc", NUMBERED, "--threshold 3", ": “white”, “blue”. Choose"),
        ("bare-matrix.csv", NUMBERED, CODES, "no header and no case column"),
    ],
)
def test_files_that_are_refused(command, name, cases, flags, message):
    with pytest.raises(Refusal, match=message):
        command(study(cases), TABLES / name, *flags.split())


def test_two_sites_records_are_different_people(command):
    collection = study(NAMED)
    flags = f"--column dx_a=rating:polyp_1 --column dx_b=rating:polyp_2 --map 0={B} --map 1={N}"
    for site in "abab":
        command(collection, TABLES / f"redcap-site-{site}.csv", *flags.split())
    assert (Rating.objects.count(), Reader.objects.count()) == (8, 4)


def test_less_experienced_readers_are_no_experts(command):
    command(study(NAMED), TABLES / "experience.csv")
    levels = dict(Reader.objects.values_list("name", "expertise"))
    assert levels == {"A": "expert", "B": "non_expert", "C": "non_expert"}


def test_repeated_titles_can_be_given_their_cases(command):
    flags = [
        f"--column={letter}=rating:{case}" for letter, case in zip("GHIJ", "1234", strict=True)
    ]
    assert command(study(NUMBERED), TABLES / "repeated-title.xlsx", *flags) == (8, 8, 2)


def rows(header, row, readers=("x", "y")):
    lines = (
        row.format(n=n, reader=reader, turn="pq"[(n + r) % 2], a=1 + n % 2, b=1 + (n + r) % 2)
        for n in range(1, 5)
        for r, reader in enumerate(readers)
    )
    return "\n".join([header, *lines])


# The file, its flags, the figures after each piece of advice, and the first one given on the page.
QUESTIONS = {
    "modalities": (
        TABLES / "two-modalities.imrmc",
        "--threshold 3",
        [(2, 0, 1), (2, 2, 1)],
        {"threshold": 3, "rows_C": ["=white"]},
    ),
    "sheets": (
        TABLES / "jafroc.xlsx",
        "--threshold 3",
        [(6, 1, 3), (6, 0, 3)],
        {"sheet": "FP", "threshold": 3},
    ),
    "two columns of names": (
        rows("case,Wer,Wo,Antwort", f"{{n}},{{reader}},{{turn}},{B}"),
        "",
        [(8, 4, 2), (8, 4, 2)],
        {"role_B": "reader"},
    ),
    "two columns of codes": (
        rows("case,reader,Erste,Zweite", "{n},{reader},{b},{b}"),
        "--threshold 2",
        [(8, 4, 2), (8, 4, 2)],
        {"role_C": "rating", "threshold": 2},
    ),
    "sessions or readers": (
        rows("case,Wer,Was", "{n},{reader},{b}"),
        CODES,
        [(4, 4, 1), (4, 0, 1), (8, 4, 2)],
        {"threshold": 2, "rows_B": ["=x"]},
    ),
    "a finding or a reader": (
        f"case,Surgical result,B\n1,{B},{N}\n2,{N},{N}",
        "",
        [(2, 1, 1), (4, 1, 2)],
        {"role_B": "truth"},
    ),
    "initials or the truth": (
        f"case,GT,AB\n1,{N},{N}\n2,{N},{N}",
        "",
        [(2, 1, 1), (4, 2, 2)],
        {"role_B": "truth"},
    ),
    "headings that are letters": (
        f"case,C,c,B\n1,{B},{N},{N}",
        "",
        [(2, 1, 2), (2, 2, 2)],
        {"role_C": "ignore"},
    ),
    "counts without their total": (
        "case,wrong,panel\n1,1,5\n2,0,5",
        "",
        [(10, 1, 5)],
        {"role_C": "total"},
    ),
}


def file_of(content, folder):
    if isinstance(content, Path):
        return content
    (path := folder / "study.csv").write_text(content)
    return path


@pytest.mark.parametrize("name", QUESTIONS)
def test_every_piece_of_advice_works(command, tmp_path, name):
    content, flags, figures, _ = QUESTIONS[name]
    arguments = study(NUMBERED), file_of(content, tmp_path), "--dry-run", *flags.split()
    with pytest.raises(Refusal) as refusal:
        command(*arguments)
    (advice,) = re.findall(r"Use (--.*)\.$", str(refusal.value), re.MULTILINE)
    followed = [command(*arguments, *shlex.split(option)) for option in advice.split(" or ")]
    assert followed == figures


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_page_can_answer_every_question(client_of, instructor, tmp_path, name):
    content, _, figures, answers = QUESTIONS[name]
    path, client = file_of(content, tmp_path), client_of(instructor)
    upload = receive_ratings(study(NUMBERED, owner=instructor), path.read_bytes(), path.name)
    for field, answer in answers.items():
        form = client.get(upload.get_absolute_url()).context["form"]
        assert form.preview.findings.problems
        assert field in form.fields
        untouched = {each.name: each.value() for each in form if each.value() is not None}
        client.post(upload.get_absolute_url(), untouched | {field: answer})
    upload.refresh_from_db()
    preview = preview_upload(upload, choices_of(upload))
    assert not preview.findings.problems
    assert (preview.count, preview.wrong, preview.readers) == figures[0]


def with_hidden_sheet(shown):
    book = openpyxl.load_workbook(io.BytesIO(as_workbook(shown, [["case", "Bob"], ["polyp_1", B]])))
    book.worksheets[1].title, book.worksheets[1].sheet_state = "Round 2", "hidden"
    return saved(book)


def test_a_hidden_sheet_is_named_in_the_preview():
    upload = receive_ratings(
        study(), with_hidden_sheet([["case", "Ann"], ["polyp_1", B]]), "a.xlsx"
    )
    upload.refresh_from_db()
    preview = preview_upload(upload)
    assert [person.name for person in preview.people] == ["Ann"]
    assert "Hidden sheets are not read: “Round 2”" in " ".join(preview.findings.notices)


def test_a_hidden_sheet_is_named_where_it_may_be_what_is_missing():
    assert "“Round 2”" in problem(with_hidden_sheet([["Notes", "none"], ["a", "b"]]))
    for shown, choices in (([], {}), ([["case"]], {"sheet": "Round 2"})):
        with pytest.raises(Refusal, match="Hidden sheets are not read: “Round 2”"):
            read(with_hidden_sheet(shown), **choices)


@pytest.mark.parametrize(("cases", "notices"), [(40, 1), (4, 0)])
def test_a_reader_too_good_to_be_true_is_pointed_out(cases, notices):
    truth = {f"c{n}": B for n in range(cases)}
    rows = (f"c{n},{B},{(B, N)[n % 4 == 0]},{(B, N)[n % 4 == 1]}" for n in range(cases))
    findings = read("\n".join(["case,Follow-up,Ann,Bob", *rows]), truth)
    assert sum("“Follow-up” is never wrong" in notice for notice in findings.notices) == notices


@pytest.mark.parametrize("heading", ["Referenz", "Anapath", "Surgical specimen", "Expected"])
def test_other_names_for_the_reference(heading):
    text = f"case,{heading},Ann,Bob\npolyp_1,{B},{N},{B}\npolyp_2,{N},{N},{B}"
    assert {reader for _, reader in ratings(text)} == {"Ann", "Bob"}


def test_a_column_that_is_taken_for_the_truth_and_disagrees_is_named():
    findings = read(f"case,Anna Gold,Bob\npolyp_1,{N},{B}\npolyp_2,{N},{N}")
    assert "column B “Anna Gold”" in " ".join(findings.notices)


def test_the_doctor_who_recorded_a_case_is_not_its_reader():
    rows = (f"{case},Dr {case},{reader},{label}" for (case, reader), label in RATINGS.items())
    assert ratings("\n".join(["case,endoscopist,rater,answer", *rows])) == RATINGS


def test_a_translated_forms_response_numbers_are_not_cases():
    text = f"ID,Heure de fin,Nom,Lequel ?,Lequel ?2\n1,9:00,Ann,{B},{N}\n2,9:30,Bob,{N},{N}"
    assert "no heading names this collection's cases" in problem(text, truth=NUMBERED)
