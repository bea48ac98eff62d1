import re
from datetime import UTC, datetime

import pytest
from django.conf import settings
from django.template import engines
from django.utils import timezone
from django.utils.html import strip_tags


def shown(source, value, zone):
    with timezone.override(zone):
        return engines["django"].from_string(source).render({"value": value})


@pytest.mark.parametrize(
    ("utc", "zone", "expected"),
    [
        ("2027-03-05 13:30", "UTC", "5 Mar 2027, 13:30 UTC"),
        ("2027-03-05 23:30", "Europe/Paris", "6 Mar 2027, 00:30 CET"),
        ("2027-10-31 00:30", "Europe/Paris", "31 Oct 2027, 02:30 CEST"),
        ("2027-10-31 01:30", "Europe/Paris", "31 Oct 2027, 02:30 CET"),
        ("2027-03-05 13:30", "America/Sao_Paulo", "5 Mar 2027, 10:30 UTC-03"),
    ],
)
def test_a_time_names_its_zone(utc, zone, expected):
    value = datetime.fromisoformat(f"{utc}+00:00")
    assert strip_tags(shown("{{ value|moment }}", value, zone)) == expected
    day = shown("{{ value|day }}", value, zone)
    assert strip_tags(day) == expected.split(",")[0]
    assert f'title="{expected}"' in day


def test_a_deadline_names_the_local_day_of_the_week():
    late_on_friday = datetime(2027, 1, 1, 23, 30, tzinfo=UTC)
    assert shown("{{ value|deadline }}", late_on_friday, "Europe/Paris").startswith(
        "Saturday <time"
    )


def test_no_time_leaves_room_for_a_default():
    assert shown('{{ value|moment }}{{ value|day|default:"Never" }}', None, "UTC") == "Never"


def test_no_template_formats_a_time_by_itself():
    templates = list(settings.TEMPLATES[0]["DIRS"][0].rglob("*.html"))
    own_format = re.compile(r"\|(date|time)\b|{% now ")
    assert templates
    assert [path.name for path in templates if own_format.search(path.read_text("utf-8"))] == []
