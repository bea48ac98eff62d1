import pytest

from cases.parameters import PRESETS, Parameters
from common.errors import Refusal


def test_values_are_read_as_typed():
    changed = Parameters().updated({" Vote-K ": " 7", "descriptor": "DINOv2", "mosaics": "Yes"})
    assert changed == Parameters(vote_k=7, descriptor="dinov2", mosaics=True)


def test_presets_are_the_papers_values():
    colon, barrett = (Parameters().updated(PRESETS[name]) for name in ("colon", "barrett"))
    assert (colon.radius, colon.positive_weight) == (60, 6)
    assert (barrett.radius, barrett.positive_weight) == (20, 0.4)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("radios", "30", "no setting “radios”"),
        ("radius", "2.5", "a whole number"),
        ("radius", "0", "between 4 and 500"),
        ("second_radius", "2", "at least 4"),
        ("theta", "nan", "between -1 and 1"),
        ("positive_weight", "0,4", "such as 0.5"),
        ("descriptor", "surf", "sift or dinov2"),
        ("mosaics", "maybe", "true or false"),
    ],
)
def test_a_bad_setting_is_refused_with_its_remedy(name, value, message):
    with pytest.raises(Refusal, match=message):
        Parameters().updated({name: value})
