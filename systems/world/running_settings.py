"""The tables at the top of a scene, while it runs."""

from collections.abc import Mapping
from typing import Any

from jostle.components.schema.fields import Record, Settings
from jostle.systems.world.app import App, Stateful


class RunningSettings(Stateful):
    """Adds a copy of each table to the app, and checks and notes its changes."""

    def __init__(self, app: App, tables: Mapping[str, Settings]) -> None:
        self._world = app.world
        self.tables = {key: app.add(table.copy()) for key, table in tables.items()}
        for table in self.tables.values():
            table.__dict__["_owner"] = self

    def check_field(self, record: Record, name: str, value: Any) -> None:
        if name in record.file_fields:
            trial = record.copy()
            trial.__dict__[name] = value
            self._world.folder.find_all(trial)

    def field_changed(self, record: Record, name: str) -> None:
        self._world.note_edit(f"the {getattr(record, 'key', 'settings')}", None)

    def hashed_state(self) -> object:
        return {key: values for key, table in self.tables.items() if (values := table.to_table())}
