import pytest

from cases.importing.manifests import ManifestRow, read_features, read_manifest
from common.errors import Refusal
from tests.support.real_data import real_data

HEADER = "case,file,patient,diagnosis,microns_per_pixel\n"


def test_a_manifest_from_a_french_spreadsheet():
    data = (
        "Étude;;;;\r\n\r\nCase ID;File name;Patient;Diagnosis;Microns per pixel\r\n"
        "12.0;.\\clips\\a.mp4;P1; Bénin;1,25\r\n;;;;\r\nb;b.mp4;p1;BÉNIN.;NA\r\n"
    ).encode("cp1252")
    assert read_manifest(data, "cases.csv") == [
        ManifestRow(4, "12", "clips/a.mp4", "P1", "Bénin", microns_per_pixel=1.25),
        ManifestRow(6, "b", "b.mp4", "P1", "Bénin"),
    ]


def test_a_row_given_twice_counts_once():
    assert len(read_manifest((HEADER + "a,a.png,p,x,\n" * 2).encode(), "cases.csv")) == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "lists no cases"),
        ("a,a.png,,x,\n", "row 2: the patient is missing"),
        ("a,a.png,NA,x,\n", "row 2: the patient is missing"),
        ("a,a.png,p,x,\nA,b.png,q,x,\n", "rows 2 and 3 both list the case “a”"),
        ("a,a.png,p,x,wide\n", "row 2, column “microns_per_pixel”: “wide” is not a number"),
        ("a,a.png,p,x,0\n", "must be above 0"),
        ('a,a.png,p,x,"1,250"\n', "decimal comma or a thousands separator"),
    ],
)
def test_refusals(rows, message):
    with pytest.raises(Refusal, match=message):
        read_manifest((HEADER + rows).encode(), "cases.csv")


def test_one_clear_number_settles_the_decimal_mark_of_the_rest():
    data = b";case;note;f1;f2\n0;a;x;1,234;0,5\n1;b;y;1.234;2\nTotal;;;3;4"
    assert read_features(data, "features.csv") == {"a": [1.234, 0.5], "b": [1234, 2]}


def test_a_missing_feature_is_named():
    with pytest.raises(Refusal, match="row 2, column “f2”: the number is missing"):
        read_features(b"case,f1,f2\na,1,\nb,1,2", "features.csv")


def test_a_column_of_badly_written_numbers_is_not_dropped():
    with pytest.raises(Refusal, match=r"column “f2”: “\(0.5\)” is not a number"):
        read_features(b"case,f1,f2\na,1,(0.5)", "features.csv")


def test_real_features():
    features = read_features(real_data("polyps/features.csv").read_bytes(), "features.csv")
    assert len(features) == 76
    assert {len(values) for values in features.values()} == {2 * 698}
    assert features["serrated_8"][:2] == [157.81, 2732.3]
