"""List what a release promises, as one line of text for each promise."""

import argparse
import hashlib
import os
import re
import runpy
import sys
from pathlib import Path
from unittest.mock import patch

from django.apps import apps
from django.core.management import BaseCommand, get_commands, load_command_class
from django.db.migrations.loader import MigrationLoader

from .driver import send


def promises(token):
    schema = send("GET", "/api/v1/schema/", token=token).json()
    return sorted({*_api(schema), *_commands(), *_variables(), *_migrations()})


def _api(schema):
    def fields(where, node, is_request):
        if "$ref" in node:
            node = schema["components"]["schemas"][node["$ref"].rpartition("/")[2]]
        if "type" in node:
            yield f"{where} is {node['type']}"
        if is_request and node.get("nullable"):
            yield f"{where} may be null"
        if is_request and "default" in node:
            yield f"{where} defaults to {node['default']!r}"
        for value in node.get("enum", []):
            yield f"{where} may be {value!r}"
        for part in (*node.get("allOf", []), *node.get("oneOf", [])):
            yield from fields(where, part, is_request)
        if "items" in node:
            yield from fields(f"{where}[]", node["items"], is_request)
        for name, child in node.get("properties", {}).items():
            yield from fields(f"{where}.{name}", child, is_request)
            if is_request and name not in node.get("required", []):
                yield f"{where}.{name} is optional"

    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {re.sub(r'{[^}]*}', '{}', path)}"
            yield route
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "query":
                    yield from fields(f"{route} ?{parameter['name']}", parameter["schema"], True)
            for kind, body in operation.get("requestBody", {}).get("content", {}).items():
                yield f"{route} takes {kind}"
                yield from fields(f"{route} request", body["schema"], True)
            for status, reply in operation["responses"].items():
                yield f"{route} replies {status}"
                for body in reply.get("content", {}).values():
                    yield from fields(f"{route} {status}", body["schema"], False)


def _own_apps():
    here = Path.cwd()
    return [app for app in apps.get_app_configs() if Path(app.path).parent == here]


def _commands():
    own = {app.name for app in _own_apps()}
    common = set(BaseCommand().create_parser("", "")._option_string_actions)
    for name, app in get_commands().items():
        if app not in own and name != "migrate":
            continue
        yield f"command {name}"
        if name == "migrate":  # its flags are Django's
            continue
        actions = load_command_class(app, name).create_parser("endoquiz", name)._actions
        positional = [action for action in actions if not action.option_strings]
        for action in actions:
            flags = action.option_strings or [f"argument {positional.index(action) + 1}"]
            for flag in set(flags) - common:
                yield from _argument(f"command {name} {flag}", action)


def _argument(where, action):
    yield f"{where} takes {'no' if action.nargs == 0 else 'a'} value"
    if not action.required:
        yield f"{where} defaults to {action.default!r}"
    if isinstance(action, argparse._AppendAction):
        yield f"{where} may be repeated"
        if not action.default:  # a flag that has become repeatable still defaults to nothing
            yield f"{where} defaults to ''"
    for choice in action.choices or []:
        yield f"{where} may be {choice}"


def _variables():
    """Name the environment variables that are read while the settings load."""
    read, look_up = set(), type(os.environ).__getitem__

    def noting(environment, name):
        read.add(name)
        return look_up(environment, name)

    settings = sys.modules[os.environ["DJANGO_SETTINGS_MODULE"]]
    with patch.object(type(os.environ), "__getitem__", noting):
        runpy.run_path(settings.__file__)
    return [f"variable {name}" for name in read if re.match("ENDOQUIZ_|DATABASE_|CELERY_", name)]


def _migrations():
    own = {app.label for app in _own_apps()}
    for (label, name), migration in MigrationLoader(None).disk_migrations.items():
        if label in own:
            source = Path(sys.modules[migration.__module__].__file__).read_text("utf-8")
            yield f"migration {label}.{name} {hashlib.sha256(source.encode()).hexdigest()}"
