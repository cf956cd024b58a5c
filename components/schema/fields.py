"""A field is declared once, here. Scenes, Lua, the schema, the inspector, MCP and the reference all read that."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self, dataclass_transform

from jostle.components.notation import nested_key, spelt, with_tables
from jostle.components.schema.field_types import (
    DATA,
    FieldError,
    FilePath,
    Kind,
    MapOf,
    Reference,
    Schema,
    bare,
    fold,
    read_within,
    show,
    suggest,
)

REQUIRED: Any = object()
SCENE_KEYS: dict[type, str] = {}
"""The key of each class of scene component."""
_SCALARS = frozenset({float, int, bool, str, type(None)})


@dataclass(frozen=True)
class Field:
    kind: Kind
    default: Any
    doc: str
    live: bool = False
    """Whether the value moves into the game's arrays when the component joins a game."""


def setting(kind: Kind, doc: str, *, default: Any = REQUIRED, live: bool = False) -> Any:
    return Field(kind, default, doc, live)


class Owner(Protocol):
    """What a record belongs to: an object in a game, or an enclosing record."""

    def check_field(self, record: "Record", name: str, value: Any) -> None: ...
    def field_changed(self, record: "Record", name: str) -> None: ...


class _Live:
    """Reads a field from the object that holds the component, once there is one."""

    def __init__(self, name: str, default: Any) -> None:
        self.name, self.default = name, default

    def __get__(self, record: Any, _: type) -> Any:
        if record is None:
            return self.default
        if record._owner is None:
            return record.__dict__.get(self.name, self.default)
        return record._owner.read_live(self.name)

    def __set__(self, record: Any, value: Any) -> None:
        if record._owner is None:
            record.__dict__[self.name] = value
        else:
            record._owner.write_live(self.name, value)


def _as_assignment(edit: Callable[..., Any]) -> Any:
    def method(table: "_Table", /, *arguments: Any, **named: Any) -> Any:
        record, name, edited = table.record, table.name, dict(table)
        if record.__dict__.get(name) is not table:
            return edit(table, *arguments, **named)
        result = edit(edited, *arguments, **named)
        try:
            setattr(record, name, edited)
        except FieldError as error:
            if not record.warns_of_table_edits:
                raise
            warnings.warn(str(error), stacklevel=2)
            return table if result is edited else result
        # Assigning made copies, but the program may hold this table and its entries.
        kept = {key: entry for key, entry in table.items() if edited.get(key) is entry}
        dict.clear(table)
        dict.update(table, record.__dict__[name] | kept)
        record.__dict__[name] = table
        return table if result is edited else table[arguments[0]] if edit is dict.setdefault else result

    return method


class _Table(dict[str, Any]):
    """A field's table of names. An edit in place is converted, checked and announced, as an assignment is."""

    def __init__(self, record: "Record", name: str, entries: dict[str, Any]) -> None:
        super().__init__(entries)
        self.record, self.name = record, name

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


for _edit in ("__setitem__", "__delitem__", "__ior__", "update", "setdefault", "pop", "popitem", "clear"):
    setattr(_Table, _edit, _as_assignment(getattr(dict, _edit)))


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(setting,))
class _Declared:
    pass


class Record(_Declared):
    """Fields that check what is assigned to them and tell their owner. An instance stores only what was set."""

    fields: ClassVar[dict[str, Field]] = {}
    names_by_fold: ClassVar[dict[str, str]] = {}
    required: ClassVar[tuple[str, ...]] = ()
    file_fields: ClassVar[tuple[str, ...]] = ()
    optional_file_fields: ClassVar[tuple[str, ...]] = ()
    reads_own_files: ClassVar[bool] = False
    """Its reader checks its files, against a limit of its own."""
    reference_fields: ClassVar[tuple[str, ...]] = ()
    live_fields: ClassVar[tuple[str, ...]] = ()
    immutable_fields: ClassVar[frozenset[str]] = frozenset()
    on_in_2d: ClassVar[tuple[str, ...]] = ()
    """The flags that are on in a 2D scene, unless they are set."""
    warns_of_table_edits: ClassVar[bool] = False
    """Whether a bad edit within one of its tables is dropped with a warning, because the first release took it."""
    _owner = None

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Field)}
        cls.fields = cls.fields | own
        cls.names_by_fold = {fold(name): name for name in cls.fields}
        cls.required = tuple(name for name, field in cls.fields.items() if field.default is REQUIRED)
        cls.live_fields = tuple(name for name, field in cls.fields.items() if field.live)
        cls.immutable_fields = frozenset(name for name, field in cls.fields.items() if field.kind.immutable)
        cls.file_fields, cls.reference_fields = (
            tuple(name for name, field in cls.fields.items() if isinstance(bare(field.kind), kind))
            for kind in (FilePath, Reference)
        )
        cls.optional_file_fields = tuple(
            name for name in cls.file_fields if getattr(bare(cls.fields[name].kind), "optional", False)
        )
        for name, field in own.items():
            setattr(cls, name, _Live(name, field.default) if field.live else field.default)

    def __init__(self, *unnamed: Any, **values: Any) -> None:
        if not (unnamed or values or self.required) and type(self).validate is Record.validate:
            return
        try:
            if unnamed:
                raise FieldError(f"takes its values by name. Its fields are: {', '.join(self.fields)}.")
            self._fill({name: self._read(name, value) for name, value in values.items()})
        except FieldError as error:
            raise error.within(type(self).__name__) from None

    @classmethod
    def from_table(cls, table: Any, problems: list[FieldError] | None = None) -> Self:
        """Reads a scene's table. Given `problems`, a bad field is listed there and the others are still read."""
        if type(table) is not dict and not isinstance(table, Mapping):
            raise FieldError(
                f"got {show(table)}, but needs {with_tables('a table')} with any of: {', '.join(cls.fields)}."
            )
        values: dict[str, Any] = {}
        found: list[FieldError] = []
        for key, value in table.items():
            try:
                name = cls.field_name(str(key))
                if name in values:
                    raise FieldError("is given twice, in different spellings. Remove one.", name)
                values[name] = cls._read(name, value)
            except FieldError as error:
                found.append(error)
        if found:
            if problems is not None:
                problems.extend(found[:-1])
            raise found[-1]
        record = cls.__new__(cls)
        record._fill(values)
        return record

    @classmethod
    def is_built_in(cls) -> bool:
        return cls.__module__.startswith("jostle.components.")

    @classmethod
    def field_name(cls, key: str) -> str:
        name = key if key in cls.fields else cls.names_by_fold.get(fold(key))
        if name is None:
            raise FieldError(f"is not a known field. {cls.remedy(key)}", key)
        return name

    @classmethod
    def remedy(cls, key: str) -> str:
        """For a key that is not one of the fields."""
        return suggest(key, cls.fields)

    def to_table(self) -> dict[str, Any]:
        """The fields that differ from their defaults, as a scene would hold them."""
        values = ((name, field, getattr(self, name)) for name, field in self.fields.items())
        return {
            name: field.kind.write(value)
            for name, field, value in values
            if value != field.default or (name in self.on_in_2d and name in self.__dict__)
        }

    def copy(self) -> Self:
        """An equal record that belongs to nothing."""
        twin = object.__new__(type(self))
        if self.immutable_fields.issuperset(given := self.__dict__):
            twin.__dict__.update(given)
            return twin
        fields, values = self.fields, twin.__dict__
        for name, value in self.__dict__.items():
            if name in fields:
                kind = type(value)
                immutable = kind in _SCALARS or (kind is tuple and value and type(value[0]) in _SCALARS)
                values[name] = value if immutable else twin._adopt(name, _copied(value))
        for name in self.live_fields if self._owner is not None else ():
            values[name] = getattr(self, name)
        return twin

    def validate(self) -> None:
        """Raises FieldError when fields that are each valid do not fit together."""

    def __setattr__(self, name: str, value: Any) -> None:
        owner: Owner | None = self._owner
        try:
            value = self._read(name, value)
            if self.fields[name].live:
                object.__setattr__(self, name, value)
                return
            if name in self.__dict__ and value == self.__dict__[name] and not isinstance(value, dict):
                return
            if type(self).validate is not Record.validate:
                trial = self.copy()
                trial.__dict__[name] = value
                trial.validate()
            if owner is not None:
                owner.check_field(self, name, value)
        except FieldError as error:
            raise error.within(getattr(self, "key", type(self).__name__.lower())) from None
        self.__dict__[name] = self._adopt(name, value)
        if owner is not None:
            owner.field_changed(self, name)

    def check_field(self, record: "Record", name: str, value: Any) -> None:
        """A nested record's own checks are enough."""

    def field_changed(self, record: "Record", name: str) -> None:
        owner: Owner | None = self._owner
        if owner is not None:
            owner.field_changed(self, name)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.to_table().items())})"

    @classmethod
    def _read(cls, name: str, value: Any) -> Any:
        field = cls.fields.get(name)
        if field is None:
            raise FieldError(f"is not a known field. {cls.remedy(name)}", name)
        return read_within(field.kind, value, name)

    def _fill(self, values: dict[str, Any]) -> None:
        for name in self.required:
            if name not in values:
                raise FieldError(f"is missing. Give {with_tables(self.fields[name].kind.description)}.", name)
        for name, value in values.items():
            self.__dict__[name] = value if name in self.immutable_fields else self._adopt(name, value)
        self.validate()

    def _adopt(self, name: str, value: Any) -> Any:
        for entry in value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else (value,):
            if not isinstance(entry, Record):
                break
            entry.__dict__["_owner"] = self
        kind = bare(self.fields[name].kind) if isinstance(value, dict) else None
        return _Table(self, name, value) if isinstance(kind, MapOf) and kind.kind is not DATA else value


def _copied(value: Any) -> Any:
    if isinstance(value, Record):
        return value.copy()
    if isinstance(value, dict):
        return {key: _copied(entry) for key, entry in value.items()}
    if isinstance(value, list) or (isinstance(value, tuple) and value and isinstance(value[0], Record)):
        return type(value)(map(_copied, value))
    return value


class Component(Record):
    """A record that an object can hold. `key` is its name in scenes and in Lua."""

    key: ClassVar[str]
    excludes: ClassVar[tuple[str, ...]] = ()
    """The keys that cannot share an object with it. "collider.visual_only" means only while that flag is on."""
    combining: ClassVar[set[str]] = set()
    """The keys that any component excludes."""
    variants: ClassVar[list[type]] = []
    """Its subclasses with the same key, then itself. esper files each under its exact type."""
    homes: ClassVar[dict[str, list[str]]] = {}
    """By folded field name: the keys of the built-in components that have it."""
    looks: ClassVar[tuple[str, ...]] = ()
    """Its flags and numbers that change only how it is drawn, so Lua may queue writes to them unchecked."""
    numbers: ClassVar[tuple[str, ...]] = ()
    """Its fields that physics takes in place. Only their ranges are checked, so Lua may queue writes to them."""
    needs_shape: ClassVar[bool] = False
    """Whether it does nothing on an object without a shape."""
    gives_shape: ClassVar[bool] = False
    requires: ClassVar[str] = ""
    """The key of a component without which it does nothing."""
    looks_only: ClassVar[bool] = False
    """Whether nothing about physics or the hierarchy follows from it, so that Lua may queue writes to its fields."""
    replaces_look: ClassVar[bool] = False
    """Whether it is drawn in place of the object's shape."""
    replaces_shape: ClassVar[str] = ""
    """If the object's shape is then not used at all: why, as words that follow the object's name."""
    moves_object: ClassVar[bool] = False
    faces_forward: ClassVar[bool] = False
    """Whether `lookAt` turns its object's forward axis in 2D too."""
    placeless: ClassVar[bool] = False
    """Whether it is nowhere in the world, as what is on the screen is."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.variants, key = [], getattr(cls, "key", None)
        for base in cls.__mro__:
            if base is cls or (key and getattr(base, "key", None) == key and issubclass(base, Component)):
                base.variants.insert(-1, cls)
        if key:
            SCENE_KEYS[cls] = key
        cls.combining.update(entry.partition(".")[0] for entry in cls.excludes)
        for name in cls.names_by_fold if key and cls.is_built_in() else ():
            cls.homes.setdefault(name, []).append(cls.key)

    @classmethod
    def remedy(cls, key: str) -> str:
        homes = cls.homes.get(fold(key), [])
        if f"half{fold(key)}" in cls.names_by_fold:
            return f"Give half of it, as half_{fold(key)}."
        begun = [name for name in cls.fields if name.startswith(f"{key}_")]
        if len(begun) == 1 and not {"identity", "transform"} & set(homes):
            return f'Did you mean "{begun[0]}"?'
        if fold(key) in ("width", "height") and "size" in cls.fields:
            return "Give it as a part of size."
        files = {name: kind for name, field in cls.fields.items() if isinstance(kind := bare(field.kind), FilePath)}
        for name, kind in files.items():
            if fold(key) in ("file", "path", "src") or (fold(key) in ("image", "texture") and ".png" in kind.suffixes):
                return f'Did you mean "{name}"?'
        if not homes or getattr(cls, "key", None) in homes:
            return super().remedy(key)
        if {"identity", "transform"} & set(homes):
            return f"It is the object's own key: move it up, out of this {spelt(toml='table', json='component')}."
        return f"It belongs to another component: write {nested_key(cls.likeliest_home(key), key)}."

    def fit_dimensions(self, dimensions: int) -> None:
        """Takes the defaults of a scene that it is about to join, or refuses to join it."""
        for name in self.on_in_2d if dimensions == 2 else ():
            self.__dict__.setdefault(name, True)

    def lint(self) -> str | None:
        """A likely mistake in its fields, as words that follow the object's name in a warning."""
        return None

    @classmethod
    def likeliest_home(cls, key: str) -> str:
        order = ("body", "collider", "material", "shape")
        return min(cls.homes[fold(key)], key=lambda home: order.index(home) if home in order else len(order))


class Settings(Record):
    """A feature's own table at the top of a scene, under `key`. The feature finds it in the app by its class."""

    key: ClassVar[str]


class Nested(Kind):
    """A table of further fields."""

    def __init__(self, record: type[Record]) -> None:
        self.record = record
        self.description = f"a table with any of: {', '.join(record.fields)}"

    def read(self, value: Any) -> Record:
        if isinstance(value, self.record):
            return value if value._owner is None else value.copy()
        return self.record.from_table(value)

    def write(self, value: Any) -> Any:
        return value.to_table()

    def schema(self) -> Schema:
        properties = {}
        for name, field in self.record.fields.items():
            properties[name] = {**field.kind.schema(), "description": field.doc}
            if field.default is not REQUIRED and field.default is not None:
                properties[name]["default"] = field.kind.write(field.default)
        return {"type": "object", "properties": properties, "additionalProperties": False}
