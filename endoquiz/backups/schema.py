"""The schema of a database or a backup, which may be older than today's models."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from django.db.models import Model

Models = dict[str, type[Model]]  # by table


def applied_migrations() -> list[list[str]]:
    """List the database's migrations as [app, name], in the order they were recorded."""
    records = MigrationRecorder(connection).applied_migrations()
    return [list(key) for key in sorted(records, key=lambda key: records[key].pk)]


class Schema(MigrationLoader):
    """Django's migration graph for a database to which the given migrations were applied."""

    def __init__(self, migrations: Sequence[Sequence[str]]) -> None:
        self._applied = dict.fromkeys((app, name) for app, name in migrations)
        super().__init__(None)
        self.nodes = [key for key in self._applied if key in self.graph.nodes]

    # The loader reads this to choose between a squashed migration and those that it replaces.
    applied_migrations: Any = property(lambda self: self._applied, lambda self, value: None)

    def unknown(self) -> str:
        """Name a migration of each app that the installed code cannot replay, if there is any."""
        known, unknown = set(self.replacements), {}
        for key in self.nodes:
            known.update(self.graph.nodes[key].replaces)
        for app, name in self._applied:
            if (app, name) in known:
                continue
            unknown[app] = f"{app}.{name}"
            # Earlier records are leftovers of a squash that has since lost its `replaces`.
            if (app, name) in self.nodes:
                del unknown[app]
        return ", ".join(unknown.values())

    def models(self) -> Models:
        """Return the historical models. Of two that share a table in mid-move, the fuller wins."""
        models = self.project_state(self.nodes).apps.get_models(include_auto_created=True)
        return {
            model._meta.db_table: model
            for model in sorted(models, key=lambda model: len(model._meta.concrete_fields))
            if model._meta.managed and not model._meta.proxy
        }

    def create(self) -> None:
        """Run the migrations on an empty database."""
        executor = MigrationExecutor(connection)
        executor.loader = self
        plan = [(self.graph.nodes[key], False) for key in self.nodes]
        executor.migrate(self.nodes, plan, ProjectState(real_apps=self.unmigrated_apps))
