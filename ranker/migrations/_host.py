"""Finds the host's migration that makes its product model, which need not be the app's first."""

import pkgutil
from importlib import import_module

from django.db.migrations import CreateModel, RenameModel, SeparateDatabaseAndState
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.operations.base import Operation


def product_migration(product_model: str) -> tuple[str, str]:
    app_label, model = product_model.split(".")
    package, _ = MigrationLoader.migrations_module(app_label)
    try:
        path = import_module(package).__path__ if package else []
    except ModuleNotFoundError:
        path = []
    for name in sorted(module.name for module in pkgutil.iter_modules(path) if module.name[0] not in "_~"):
        if any(_makes(step, model.lower()) for step in import_module(f"{package}.{name}").Migration.operations):
            return app_label, name
    return app_label, "__first__"


def _makes(step: Operation, model: str) -> bool:
    if isinstance(step, SeparateDatabaseAndState):
        return any(_makes(inner, model) for inner in step.state_operations)
    if isinstance(step, RenameModel):
        return step.new_name.lower() == model
    return isinstance(step, CreateModel) and step.name.lower() == model
