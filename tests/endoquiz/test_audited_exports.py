"""Walks the routes, the commands and the source, so that a new export cannot go unrecorded."""

import ast
import io
from fnmatch import fnmatch

import pytest
from django.apps import apps
from django.core.management import call_command, get_commands

from accounts.audit.models import AuditEvent
from endoquiz.management.commands.export import TABLES
from tests.accounts.audit.lines import recorded
from tests.retrieval.comparison.comparisons import feature_collection
from tests.support.factories import make_user
from tests.support.installation import ROOT
from tests.support.queries import statements
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db

# What the API lists without a line: one's own things, single cases, set-up and work in progress.
NOT_EXPORTS = [
    *("schema/", "collections/", "assignments/", "exams/", "trials/", "quizzes/*", "*/progress/"),
    *("cases/*", "atlas/*", "read/*", "courses/*/assignments/"),
    *("jobs/*", "uploads/*", "rating-uploads/*", "*/rating-imports/"),
]
BLANK_FORMS = {"manifest_template"}  # views whose file holds nothing stored
COMMANDS_THAT_HAND_OUT_NOTHING = {
    *("check_files", "import_cases", "import_collection", "import_ratings", "migrate"),
    *("publish", "rebuild", "replay_answers", "restore", "start", "worker"),
}
TESTED_ELSEWHERE = {"add_user", "backup", "demo"}
OUR_APPS = {app.name for app in apps.get_app_configs() if (ROOT / app.name).is_dir()}


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_every_file_and_listing_is_recorded_and_no_playback_is(client_of):
    world, admin = make_world(), make_user("admin")
    client, wrong, files = client_of(admin), [], 0
    for route in routes():
        with recorded("actor", "detail") as found:
            reply = client.get(world.url(route))
            reply.getvalue()
        kind = reply.get("Content-Type", "")
        if reply.status_code != 200:
            expected = False
        elif "attachment" in reply.get("Content-Disposition", ""):
            expected = reply.resolver_match.func.__name__ not in BLANK_FORMS
            files += 1
        elif route.startswith("api/") and "json" in kind:
            expected = not any(fnmatch(route, f"api/v1/{each}") for each in NOT_EXPORTS)
        else:
            expected = False
        exports = [line for line in found if line[0] in ("exported", "original_downloaded")]
        if [actor for _, actor, _ in exports] != [admin.username] * expected:
            wrong.append((route, found))
        assert "evil" not in str(found), route  # every name in the world has that word
    assert not wrong
    assert files >= 15


def test_every_view_that_makes_a_download_records_it():
    """Also those that the walk cannot reach, such as the reply to a form."""
    makers, seen = {"as_attachment", "csv_download", "download"}, {}
    for path in (path for app in OUR_APPS - {"common"} for path in (ROOT / app).rglob("*.py")):
        for function in ast.walk(ast.parse(path.read_text())):
            if isinstance(function, ast.FunctionDef):
                calls = (node.func for node in ast.walk(function) if isinstance(node, ast.Call))
                called = {call.id for call in calls if isinstance(call, ast.Name)}
                if called & makers:
                    seen[path, function.name] = bool(called & {"exported", "record"})
    assert {name for (_, name), records in seen.items() if not records} == BLANK_FORMS


def test_every_command_that_hands_out_data_records_it(tmp_path):
    name, features = make_world().collection.name, feature_collection().name
    exports = [
        *(("export", name, table) for table in TABLES),
        ("export_collection", name, tmp_path / "package.zip"),
        ("evaluate", name),
        ("compare", features),
    ]
    ours = {command for command, app in get_commands().items() if app in OUR_APPS}
    listed = COMMANDS_THAT_HAND_OUT_NOTHING | TESTED_ELSEWHERE | {line[0] for line in exports}
    assert ours == listed
    for line in exports:
        with recorded("collection", "channel") as found:
            call_command(*line, stdout=io.StringIO())
        assert found == [("exported", line[1], "command")], line


@pytest.mark.usefixtures("rough_charts")
def test_the_dashboards_own_pictures_and_head_requests_are_no_exports(client_of):
    world = make_world()
    client, url = client_of(world.owner), f"/collections/{world.collection.pk}/dashboard/readers"
    with recorded() as found:
        assert client.get(f"{url}.svg", HTTP_ACCEPT="image/avif,image/*").status_code == 200
        assert client.head(f"{url}.csv").status_code == 200
    assert not found


def test_a_quiz_never_touches_the_log(client_of):
    world = make_world()
    client = client_of(world.trainee)
    with statements() as queries:
        start = {"collection": world.collection.name}
        quiz = client.post("/api/v1/quizzes/", start, "application/json").json()
        item = client.get(f"/api/v1/quizzes/{quiz['id']}/next/").json()
        assert client.get(item["media_url"], HTTP_RANGE="bytes=0-9").getvalue()
        url = item["media_url"].replace("media", "answer")
        assert client.post(url, {"choice": "benign"}, "application/json").status_code == 200
        assert len(queries)
        assert not [query for query in queries if AuditEvent._meta.db_table in query]
