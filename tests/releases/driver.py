"""Drive the product from inside `endoquiz shell`, knowing none of its modules.

This also runs under older releases, so the modules here import each other relatively.
"""

import io
import json
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path

from celery import current_app
from django.apps import apps
from django.contrib.auth import tokens
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules


def set_clock(moment):
    """Make Django's clock run on from `moment`, so that nothing stored ever expires."""
    offset = moment - datetime.now(UTC)

    class Shifted(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + offset

    timezone.datetime = tokens.datetime = Shifted


def hide_dinov2():
    """Keep a comparison from loading PyTorch and fetching a model."""
    sys.modules["transformers"] = None


def rows(name):
    """Return the rows of the model with this class name, whichever app holds it."""
    (model,) = (model for model in apps.get_models() if model.__name__ == name)
    return model._base_manager.order_by("pk")


def run_jobs():
    """Deliver one broker message, on which a worker runs every job that is ready."""
    autodiscover_modules("tasks")
    current_app.tasks["jobs.run"](0)


def run_command(*arguments):
    """Return what a command prints. In a transaction it runs its jobs without polling."""
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(io.StringIO()), transaction.atomic():
        call_command(*map(str, arguments))
    return printed.getvalue()


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def send(method, url, user=None, token=None, data=None, files=None):
    """Make one request: to the API with `token`, and to a page with a session for `user`.

    `data` goes to the API as JSON and to a page as a form. `files` holds paths by field.
    """
    client, to_api = Client(headers={"host": "localhost"}), url.startswith("/api/")
    headers = {"authorization": f"Token {token}"} if to_api and token else {}
    if user and not headers:
        backend = "django.contrib.auth.backends.ModelBackend"
        client.force_login(rows("User").get(username=user), backend)
    if files or (method == "POST" and not to_api):
        uploads = {
            field: [SimpleUploadedFile(Path(path).name, Path(path).read_bytes()) for path in paths]
            for field, paths in (files or {}).items()
        }
        response = client.post(url, (data or {}) | uploads, headers=headers)
    else:
        body = json.dumps(data) if data else ""
        response = client.generic(method, url, body, "application/json", headers=headers)
    response.body = response.getvalue()
    return response
