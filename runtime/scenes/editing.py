"""Edits to a scene file that keep its comments, order and spelling. A refused edit changes nothing."""

import codecs
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from jostle.components import JostleError, Shape
from jostle.components.blueprint import Blueprint
from jostle.components.schema.field_types import Maybe, bare, fold, suggest
from jostle.components.schema.fields import REQUIRED, Field, Nested
from jostle.components.shapes import SHAPE_TYPE
from jostle.runtime.scenes.documents import SceneError
from jostle.runtime.scenes.outline import KeyPath
from jostle.runtime.scenes.scene import Scene, read_scene
from jostle.runtime.scenes.source import Source
from jostle.runtime.scenes.tables import Table, fields_of, object_table, with_paths
from jostle.systems.base.files import read_text, write_atomically

_USER_KEYED = ("properties", "surfaces", "actions", "prefabs")
"""The keys of these tables are the author's own words, so their spelling matters."""
_MARK = "\0"


class SceneFile:
    """Values are as a scene holds them, except that paths are relative to the game's folder.

    The file is read afresh. One that has problems can be mended: an edit is refused for the problems that it adds.
    """

    def __init__(self, scene: Scene) -> None:
        self._folder, self._file, self._catalog = scene.folder, scene.file, scene.catalog
        self._path = scene.folder.find(scene.file)
        self._on_disk = self._read_bytes()
        self._source = Source(read_text(self._path, scene.file), scene.file)
        self._latest = self._source.text, self._read(self._source.data)
        self.scene, self.problems = self._current()
        """As edited so far."""
        self._saved_text = self._source.text
        self._inside_edit = False
        self._index: tuple[str, dict[str, KeyPath]] | None = None

    @property
    def text(self) -> str:
        return self._source.text

    def has(self, id: str) -> bool:
        return any(entry.identity.id == id for entry in self.scene.objects)

    def entry(self, id: str) -> Blueprint:
        """The object with its prefab merged in."""
        entries = {str(entry.identity.id): entry for entry in self._current()[0].objects}
        if id not in entries:
            raise JostleError(f'{self._file} has no object with the id "{id[:100]}". {suggest(id, entries)}')
        return entries[id]

    @contextmanager
    def together(self) -> Iterator[None]:
        """Makes several edits into one, which is checked when all of them are made."""
        if self._inside_edit:
            yield
            return
        before, self._inside_edit = self._source.text, True
        try:
            yield
            self.check()
        except BaseException:
            self._source.reset(before)
            raise
        finally:
            self._inside_edit = False
        self.scene, self.problems = self._current()

    def check(self) -> None:
        """Raises the problems that the edits so far have added."""
        if added := [problem for problem in self._current()[1] if problem not in self.problems]:
            raise JostleError("\n".join(added))

    def set_field(self, id: str, component: str, field: str, value: Any) -> None:
        """`field` may be a path such as "motor.velocity". None means auto or none, whatever a prefab says."""
        key, (first, *rest) = self._catalog.key_for(component), field.split(".")
        declared = next((f for name, f in fields_of(key, self._catalog).items() if fold(name) == fold(first)), None)
        with self.together():
            path = self._place(id)
            if declared is not None and not rest:
                inherits = self._key(path, "prefab") in self._source.get(path) or id in self.scene.origins
                value = _in_full(declared, value, inherits=inherits)
                held = (*path, self._key(path, key))
                held = (*held, self._key(held, first))
                if isinstance(self._source.get(held), dict) and isinstance(value, Mapping) and first in _USER_KEYED:
                    self._source.put(held, value)
            for part in reversed((first, *rest)):
                value = {part: value}
            self.update(id, value if key in ("identity", "transform") else {key: value})

    def set_setting(self, table: str, field: str, value: Any) -> None:
        for part in reversed(field.split(".")):
            value = {part: value}
        self.update_scene({table: value})

    def set_groups(self, tables: Sequence[Mapping[str, Any]]) -> None:
        self.update_scene({"collision_groups": list(tables) if tables or self.scene.includes else None})

    def update_scene(self, changes: Mapping[str, Any]) -> None:
        """Merges top-level keys in, as `update` does."""
        if isinstance(files := changes.get("include"), str | list):
            files = [files] if isinstance(files, str) else files
            changes = {**changes, "include": [self._relative(f) if isinstance(f, str) else f for f in files]}
        if isinstance(prefabs := changes.get("prefabs"), Mapping):
            changes = {**changes, "prefabs": {name: self._rebased(prefab) for name, prefab in prefabs.items()}}
        for key, record in self._catalog.settings.items():
            if isinstance(table := changes.get(key), Mapping):
                paths = {name: path for name in record.file_fields if isinstance(path := table.get(name), str)}
                moved = {name: self._relative(path) for name, path in paths.items() if "." in path}
                changes = {**changes, key: {**table, **moved}}
        with self.together():
            self._merge((), changes)

    def update(self, id: str, changes: Mapping[str, Any]) -> None:
        """Merges an object's keys in. Tables merge, lists replace, and None takes a key out of the file."""
        changes = self._rebased(changes)
        keys = {fold(key): value for key, value in changes.items()}
        with self.together():
            path = self._place(id)
            if keys.keys() & {"name", "prefab", "children"}:
                self._fix_generated_ids(id)
            if "shape" in keys:
                self._prepare_shape(id, (*path, self._key(path, "shape")), keys["shape"])
            if isinstance(keys.get("script"), Mapping):
                self._merge_script((*path, self._key(path, "script")), keys["script"])
                changes = {key: value for key, value in changes.items() if fold(key) != "script"}
            if "parent" in keys and len(path) > 2 and keys["parent"] != self.entry(id).transform.parent:
                path = self._move_to_top(id, path)
            elif "parent" in keys and len(path) > 2:
                changes = {key: value for key, value in changes.items() if fold(key) != "parent"}
            self._merge(path, changes)

    def add(self, table: Mapping[str, Any]) -> str:
        """Gives the new object's id."""
        with self.together():
            path = self._next_place()
            known, table = self._places().keys() | self._current()[0].origins, _without_none(self._rebased(table))
            if (id := table.get("id")) is not None and isinstance(id, str) and id in known:
                raise JostleError(f'The id "{id}" is taken. Pick another, or update that object.')
            self._source.put(path, table or {"name": "object"})
            made = next((id for id, place in self._places().items() if place == path), None)
            if made is None:
                self.check()
                raise JostleError("\n".join(self._current()[1]))
            return made

    def delete(self, id: str) -> list[str]:
        """Takes the object's children along. Gives the ids of all that went."""
        with self.together():
            if origin := self._current()[0].origins.get(id):
                raise JostleError(f'"{id}" is included from {origin}. Delete it there, or set enabled = false here.')
            self._place(id)
            gone = {id: None}
            for entry in self._current()[0].objects:
                if entry.transform.parent in gone:
                    gone[str(entry.identity.id)] = None
            self._fix_generated_ids(*gone)
            places = self._places()
            for path in sorted((places[id] for id in gone if id in places), reverse=True):
                self._source.remove(path)
        return list(gone)

    def save(self) -> None:
        if self._source.text == self._saved_text:
            return
        if self._read_bytes() != self._on_disk:
            raise JostleError(f"{self._file} was changed by something else, so nothing was saved. Make the edit again.")
        data = _encoded_like(self._on_disk, self._source.text)
        write_atomically(self._path, data)
        self._on_disk, self._saved_text = data, self._source.text

    def _read_bytes(self) -> bytes:
        try:
            return self._path.read_bytes()
        except OSError as error:
            raise JostleError(f'"{self._file}" cannot be read: {error.strerror}. Check that it is there.') from None

    def _current(self) -> tuple[Scene, list[str]]:
        if self._latest[0] != self._source.text:
            self._latest = self._source.text, self._read(self._source.data)
        return self._latest[1]

    def _read(self, document: Any) -> tuple[Scene, list[str]]:
        try:
            return read_scene(document, self._folder, self._file, self._catalog), []
        except SceneError as error:
            return error.scene, error.problems

    # Finding an object's table

    def _next_place(self) -> KeyPath:
        objects = (self._key((), "objects"),)
        if self._source.get(objects) is None:
            self._source.put(objects, [])
        if not isinstance(self._source.get(objects), list):
            raise JostleError("\n".join(self.problems))
        return (*objects, len(self._source.get(objects)))

    def _places(self) -> dict[str, KeyPath]:
        """The table of each object that the file itself holds.

        Most ids are made by the reader, so it reads a copy in which each table's tag says where the table is.
        """
        if self._index is None or self._index[0] != self._source.text:
            paths: list[KeyPath] = []

            def marked(path: KeyPath) -> Any:
                table = self._source.get(path)
                if not isinstance(table, dict):
                    return table
                paths.append(path)
                copy = {**table, self._key(path, "tags"): [f"{_MARK}{len(paths) - 1}"]}
                return copy | marked_list(path, "children")

            def marked_list(path: KeyPath, name: str) -> Table:
                key = self._key(path, name)
                tables = self._source.get((*path, key))
                return {key: [marked((*path, key, n)) for n in range(len(tables))]} if isinstance(tables, list) else {}

            entries = self._read(self._source.data | marked_list((), "objects"))[0].objects
            tags = ((str(entry.identity.id), "".join(entry.identity.tags[:1])) for entry in entries)
            self._index = self._source.text, {id: paths[int(tag[1:])] for id, tag in tags if tag.startswith(_MARK)}
        return self._index[1]

    def _place(self, id: str) -> KeyPath:
        """An object's table. For a prefab instance's child, first copies the prefab's children into the instance.

        An included object gets a table that overrides it, so that the other scenes which include it stay as they are.
        """
        places, origins = self._places(), self._current()[0].origins
        if id in places:
            return places[id]
        if id in origins:
            self._source.put(path := self._next_place(), {"id": id})
            return path
        # An object whose prefab is unknown is not read at all, and must still be within reach.
        objects = self._key((), "objects")
        for index, table in enumerate(tables if isinstance(tables := self._source.get((objects,)), list) else ()):
            if isinstance(table, dict) and table.get(self._key((objects, index), "id")) == id:
                return (objects, index)
        self.entry(id)
        entries = {entry.identity.id: entry for entry in self._current()[0].objects}
        instance: Any = id
        listed = places.keys() | origins
        while instance not in listed:
            instance = entries[instance].transform.parent

        def copies(parent: str | None) -> list[Table]:
            own = (e for e in entries.values() if e.transform.parent == parent and e.identity.id not in listed)
            tables = ((object_table(e, self._catalog), copies(e.identity.id)) for e in own)
            return [_without_none({**table, "parent": None, "children": below or None}) for table, below in tables]

        self._merge(self._place(instance), self._rebased({"children": copies(instance)}))
        return self._places()[id]

    def _fix_generated_ids(self, *ids: str) -> None:
        """Writes into the file the generated ids that would shift if these objects left or changed their names."""
        stems = {id.rstrip("0123456789").removesuffix("-") for id in ids}
        for id, path in self._places().items():
            if id.rstrip("0123456789").removesuffix("-") in stems:
                self._merge(path, {"id": id})

    def _move_to_top(self, id: str, path: KeyPath) -> KeyPath:
        """A nested child cannot name another parent."""
        for other, place in self._places().items():
            if place[: len(path)] == path:
                self._fix_generated_ids(other)
        table = self._source.get(path)
        self._source.remove(path)
        top = (path[0], len(self._source.get(path[:1])))
        self._source.put(top, table)
        return top

    # Merging

    def _key(self, path: KeyPath, name: str) -> str:
        """The author's spelling of a key."""
        table = self._source.get(path)
        return _spellings(table, path).get(fold(name), name) if isinstance(table, dict) and name not in table else name

    def _merge(self, path: KeyPath, changes: Mapping[str, Any]) -> None:
        self._source.put(path, _merged(self._source.get(path), changes, path))

    def _prepare_shape(self, id: str, path: KeyPath, changes: Any) -> None:
        """Another type of shape starts from its own defaults."""
        wanted = next((v for k, v in changes.items() if fold(k) == "type"), None) if isinstance(changes, dict) else None
        held = self._source.get(path)
        if not isinstance(wanted, str) or not isinstance(held, dict):
            return
        key = self._key(path, "type")
        old = held.get(key) or next((c.type for c in self.entry(id).components if isinstance(c, Shape)), "")
        try:
            same = SHAPE_TYPE.read(old) == SHAPE_TYPE.read(wanted)
        except JostleError:
            return
        if not same:
            self._source.put(path, {key: wanted})

    def _merge_script(self, path: KeyPath, changes: Mapping[str, Any]) -> None:
        """Of several scripts, the first is meant."""
        if isinstance(self._source.get(path), list) and self._source.get(path):
            path = (*path, 0)
        held = self._source.get(path)
        if not isinstance(held, dict):
            self._source.put(path, {"file": held} if isinstance(held, str) else {})
        given = {fold(key) for key, value in changes.items() if value is not None}
        cleared = {other: None for one, other in (("file", "source"), ("source", "file")) if one in given}
        self._merge(path, {**changes, **{key: None for key in cleared if key not in given}})

    def _rebased(self, table: Any) -> Any:
        """An object's paths, made relative to the scene file."""
        return with_paths(table, self._catalog, self._relative)

    def _relative(self, path: str) -> str:
        inside = self._folder.locate(path).relative_to(self._folder.root).as_posix()
        return posixpath.relpath(f"/{inside}", posixpath.dirname(f"/{self._file}"))


def _spellings(table: Table, path: KeyPath) -> dict[str, str]:
    names = [fold(part) for part in path if isinstance(part, str)]
    return {} if "properties" in names or "".join(names[-1:]) in _USER_KEYED else {fold(key): key for key in table}


def _merged(old: Any, changes: Any, path: KeyPath) -> Any:
    if not (isinstance(old, dict) and isinstance(changes, Mapping)):
        return _without_none(changes)
    table, spellings = dict(old), _spellings(old, path)
    for name, value in changes.items():
        key = str(name if name in old else spellings.get(fold(name), name))
        if value is None:
            table.pop(key, None)
        else:
            table[key] = _merged(old.get(key), value, (*path, key))
    return table


def _in_full(field: Field, value: Any, *, inherits: bool) -> Any:
    """A value that replaces the whole field when merged. None would let a prefab's value through."""
    kind = bare(field.kind)
    if isinstance(kind, Nested) and isinstance(value, Mapping):
        absent = {name: part for name, part in kind.record.fields.items() if fold(name) not in map(fold, value)}
        given = {
            name: part.default if inherits and part.default is not REQUIRED else None for name, part in absent.items()
        }
        return {**{name: _in_full(absent[name], part, inherits=inherits) for name, part in given.items()}, **value}
    return field.kind.word if value is None and inherits and isinstance(field.kind, Maybe) else value


def _without_none(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_none(entry) for key, entry in value.items() if entry is not None}
    return [_without_none(entry) for entry in value] if isinstance(value, list | tuple) else value


def _encoded_like(old: bytes, text: str) -> bytes:
    """With the file's byte-order mark, encoding and line ends."""
    marks = {codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be", codecs.BOM_UTF8: "utf-8"}
    marks |= {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}
    mark = next(filter(old.startswith, marks))
    return mark + text.replace("\n", "\r\n" if "\r\n".encode(marks[mark]) in old else "\n").encode(marks[mark])
