"""Attributes and custom properties, which XML holds as text and JSON as typed values."""

from typing import Any

from jostle.components import JostleError
from jostle.components.limits import MAX_COORDINATE
from jostle.components.schema.field_types import DATA, TEXT, show
from jostle.systems.assets.tiled.documents import Table
from jostle.systems.assets.tiled.model import ObjectReference, Point, Properties
from jostle.systems.base.files import beside
from jostle.systems.base.tables import merged


def number(
    table: Table, key: str, default: float = 0, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE
) -> float:
    value = table.get(key, default)
    try:
        if low <= float(value) <= high:
            return float(value)
    except (ValueError, TypeError, OverflowError):
        pass
    raise JostleError(f'"{key}" is {show(value)}, but needs a number from {low:g} to {high:g}. Set it in Tiled.')


def whole(table: Table, key: str, default: int = 0, low: float = 0, high: float = MAX_COORDINATE) -> int:
    return int(number(table, key, default, low, high))


def pair(table: Table, prefix: str = "", default: float = 0) -> Point:
    return number(table, f"{prefix}x", default), number(table, f"{prefix}y", default)


def flag(table: Table, key: str, default: bool = False) -> bool:
    return table.get(key, default) in (True, "1", "true")


def text(table: Table, *keys: str) -> str:
    """The first that is set."""
    return TEXT.read(next((str(table[key]) for key in keys if table.get(key)), ""))


def color(table: Table, key: str) -> tuple[float, ...] | None:
    """Red, green, blue and alpha. Tiled writes alpha first, if at all."""
    if not (digits := text(table, key).removeprefix("#")):
        return None
    alpha, red, green, blue = bytes.fromhex(digits.rjust(8, "f"))
    return red / 255, green / 255, blue / 255, alpha / 255


class PropertyTypes:
    """The classes of a Tiled project. A map holds only the members that differ from their defaults."""

    def __init__(self, project: Table, file: str) -> None:
        self._members = {entry["name"]: entry.get("members", []) for entry in project.get("propertyTypes", ())}
        self._file = file
        self._defaults: dict[str, Properties] = {}

    def defaults(self, class_name: str) -> Properties:
        if class_name not in self._defaults:
            # A class that contains itself ends here.
            self._defaults[class_name] = {}
            self._defaults[class_name] = self._read(self._members.get(class_name, []), self._file)
        return self._defaults[class_name]

    def own(self, table: Table, file: str) -> Properties:
        """Only those that the table sets."""
        entries = table.get("properties", [])
        # Before Tiled 1.2, JSON held them by name.
        return DATA.read(entries) if isinstance(entries, dict) else self._read(entries, file)

    def with_class(self, table: Table, file: str, class_name: str) -> Properties:
        found: Properties = merged(self.defaults(class_name), self.own(table, file))
        return found

    def _read(self, entries: list[Table], file: str) -> Properties:
        return {text(entry, "name"): self._value(entry, file) for entry in entries}

    def _value(self, entry: Table, file: str) -> Any:
        match entry.get("type"):
            case "int":
                return whole(entry, "value", low=-(2**53), high=2**53)
            case "float":
                return number(entry, "value", low=-1e308, high=1e308)
            case "bool":
                return flag(entry, "value")
            case "object":
                return ObjectReference(whole(entry, "value"))
            case "color":
                # Jostle's colours have no alpha.
                return text(entry, "value") and f"#{text(entry, 'value')[-6:]}"
            case "file":
                return text(entry, "value") and beside(file, text(entry, "value"))
            case "list":
                return [self._value(item, file) for item in entry["value"]]
            case "class":
                class_name = text(entry, "propertytype", "propertyType")
                # JSON gives the members no types. Those are in the project.
                declared = {member["name"]: member for member in self._members.get(class_name, ())}
                values = (entry.get("value") or {}).items()
                members = [{**declared.get(name, {}), "name": name, "value": value} for name, value in values]
                return merged(self.defaults(class_name), self._read(entry.get("members", members), file))
        return DATA.read(entry.get("value", ""))
