import io
import json

import pytest
from django.core.management import call_command


@pytest.fixture
def command(monkeypatch):
    """The command's JSON, without waiting for the refit."""
    module = "ratings.management.commands.import_ratings"
    monkeypatch.setattr(f"{module}.wait_for_rebuild", lambda rebuild, kinds: None)

    def run(collection, path, *options):
        output = io.StringIO()
        arguments = [collection.name, str(path), "--json", *options]
        call_command("import_ratings", *arguments, stdout=output, stderr=io.StringIO())
        summary = json.loads(output.getvalue())
        return summary["count"], summary["wrong"], summary["readers"]

    return run
