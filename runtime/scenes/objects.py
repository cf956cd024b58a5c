"""An object's table into a blueprint: keys in their plain spelling, prefabs merged in, every field checked."""

import marshal
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from jostle.components import Component, FieldError, Identity, JostleError, Script, Transform
from jostle.components.blueprint import Blueprint, Origin
from jostle.components.limits import MAX_NESTING, MAX_OBJECTS
from jostle.components.notation import is_json_file, json_notation, nested_key, spelt, with_tables
from jostle.components.schema.catalog import Catalog
from jostle.components.schema.combinations import check_together
from jostle.components.schema.field_types import FilePath, Kind, ListOf, MapOf, bare, fold, show, suggest
from jostle.components.schema.fields import Field, Nested
from jostle.runtime.scenes.documents import parse
from jostle.runtime.scenes.lines import placed
from jostle.runtime.scenes.tables import Table, fields_of
from jostle.systems.base.files import GameFolder, beside
from jostle.systems.world.access import read_component
from jostle.systems.world.spawning import merged

OWN_KEYS = (*Identity.fields, *Transform.fields)
_OWN_KINDS = {name: field.kind for name, field in (Identity.fields | Transform.fields).items()}
_PLACING = {
    name: (_OWN_KINDS[name].read, name in Identity.fields) for name in ("id", "name", "position", "rotation", "scale")
}
"""How to read each, and whether it is the identity's."""


class _Place(NamedTuple):
    """The table that is being read."""

    file: str
    label: str
    origins: tuple[Origin, ...]


class Included(NamedTuple):
    """An object that an included file lists. A later file may override it."""

    blueprint: Blueprint
    nested: bool
    tables: list[tuple[str, Table]]
    """Its own and then its overrides, each with its file."""


class ObjectReader:
    def __init__(
        self,
        folder: GameFolder,
        catalog: Catalog,
        prefabs: Mapping[str, list[tuple[str, Any]]],
        check: Callable[[Any], None],
    ) -> None:
        """Each prefab has a file and a value for each file that gives it, and the later are merged over the earlier."""
        self._folder, self._catalog, self._prefabs, self._check = folder, catalog, prefabs, check
        self.included: dict[int, Included] = {}
        """By the blueprint's identity."""
        self.including = False
        """Whether an included file is being read."""
        self.problems: dict[str, None] = {}
        self._keys = {fold(key): key for key in (*OWN_KEYS, "prefab", "children", *catalog.declared)}
        del self._keys["identity"], self._keys["transform"]
        self._resolved: dict[str, Table | None] = {}
        self._open_prefabs: list[str] = []
        self._sizes: dict[int, tuple[int, int, Blueprint]] = {}
        self._originals: dict[tuple[str, bytes], tuple[Blueprint, str]] = {}
        """By file and `_pattern`, with its prefab. A large scene repeats a few objects in many places."""
        self._components: dict[tuple[str, bytes], Any] = {}
        """By key and `_fingerprint`. Blueprints share them, so that objects which differ in one share the others."""
        self.unnamed: list[tuple[Blueprint, str]] = []
        """Blueprints that need an id, each with the name to make it from."""

    def read_list(
        self, tables: Any, holder: Origin, owner: str = "", depth: int = 1, earlier: dict[str, Included] | None = None
    ) -> list[Blueprint]:
        """`owner` says whose children they are. A table with an id from `earlier` overrides that object, once."""
        file, key = str(holder[0]), "children" if owner else "objects"
        if not isinstance(tables, list):
            form = "a list of objects"
            form = form if owner else spelt(toml="a list: head each [[objects]]", json=form)
            self._refuse(_Place(file, owner, (holder,)), f"got {show(tables)}, but needs {form}.", key)
            return []
        if depth > MAX_NESTING and tables:
            raise JostleError(f"{file}: {owner} is nested more than {MAX_NESTING} levels deep. Flatten the hierarchy.")
        if len(tables) > MAX_OBJECTS:
            raise JostleError(f"{file}: has more than {MAX_OBJECTS:,} objects. Split it into several scenes.")
        blueprints = []
        for number, table in enumerate(tables, 1):
            origins = ((*holder, key, number - 1),)
            if earlier and isinstance(given := _key_in(table, "id"), str) and given in earlier:
                self._override(earlier.pop(given), table, _Place(file, _label(table), origins))
                continue
            pattern = _pattern(table)
            original = self._originals.get((file, pattern))
            if original and not (owner and original[0].transform.parent) and (blueprint := _moved(original[0], table)):
                prefab = original[1]
            else:
                label = _label(table) or (f"child {number} of {owner}" if owner else f"object number {number}")
                problems, place = len(self.problems), _Place(file, label, origins)
                plain = self._plain(table, place, depth)
                if plain is None or (resolved := self._with_prefab(plain, place)) is None:
                    continue
                blueprint, prefab = self._build(resolved, place), resolved.get("prefab", "")
                if owner and blueprint.transform.parent:
                    self._refuse(place, f"it is already a child of {owner}. Remove the key.", "parent")
                if pattern and len(self.problems) == problems:
                    self._originals[file, pattern] = blueprint, prefab
            blueprint.scoped, blueprint.origins = bool(self._open_prefabs), origins
            if self.including and not blueprint.scoped:
                self.included[id(blueprint)] = Included(blueprint, bool(owner), [(file, table)])
            if blueprint.identity.id is None:
                self.unnamed.append((blueprint, blueprint.identity.name or prefab or "object"))
            blueprints.append(blueprint)
        return blueprints

    def read_prefab(self, name: str) -> Blueprint | None:
        file, source = self._prefabs[name][-1]
        table = self._prefab(name, place := _Place(file, f'prefab "{name}"', self._origins_of(name)))
        with json_notation(is_json_file(source if isinstance(source, str) else file)):
            return None if table is None else self._build({**table, "prefab": name}, place)

    def _origins_of(self, prefab: str) -> tuple[Origin, ...]:
        layers = self._prefabs[prefab]
        return tuple(
            (beside(file, own),) if isinstance(own, str) else (file, "prefabs", prefab) for file, own in layers
        )

    def _refuse(self, place: _Place, problem: str, *path: str) -> None:
        self.problems[placed(place.file, place.origins, place.label, FieldError(problem, *path))] = None

    def _override(self, included: Included, override: Table, place: _Place) -> None:
        """Makes the object again, in its place, from all of its tables."""
        blueprint, file = included.blueprint, place.file
        blueprint.origins += place.origins
        included.tables.append((file, override))
        # It may be among the originals, which must stay as their files have them.
        self._originals.clear()
        whole: Table = {}
        for (source, table), origin in zip(included.tables, blueprint.origins, strict=True):
            own = {key: value for key, value in table.items() if table is override or fold(key) != "children"}
            whole = _over(whole, self._plain(own, _Place(source, place.label, (origin,)), 1) or {})
        if any(_key_in(table, "children") is not None for _, table in included.tables):
            whole.setdefault("children", blueprint.children)
        if (resolved := self._with_prefab(whole, place := place._replace(origins=blueprint.origins))) is not None:
            known = len(self.problems)
            made = self._build(resolved, place)
            # A mistake of an included file is already listed under that file's name.
            for problem in list(self.problems)[known:]:
                if any(source + problem[len(file) :] in self.problems for source, _ in included.tables[:-1]):
                    del self.problems[problem]
            if included.nested and made.transform.parent:
                problem = f"it is among another's children in {included.tables[0][0]}. Remove the key."
                self._refuse(place, problem, "parent")
            blueprint.identity, blueprint.transform, blueprint.instance = made.identity, made.transform, made.instance
            blueprint.components, blueprint.children = made.components, made.children

    def measure(self, blueprint: Blueprint) -> tuple[int, int]:
        """How many objects it makes, and how deep. Prefabs share their children, so this stays quick for any number."""
        if not blueprint.children:
            return 1, 1
        if id(blueprint) not in self._sizes:
            sizes = [self.measure(child) for child in blueprint.children]
            count, depth = 1 + sum(size[0] for size in sizes), 1 + max(size[1] for size in sizes)
            self._sizes[id(blueprint)] = (count, depth, blueprint)
        return self._sizes[id(blueprint)][:2]

    def _prefab(self, name: Any, place: _Place) -> Table | None:
        if not isinstance(name, str) or name not in self._prefabs:
            hint = suggest(str(name), self._prefabs)
            self._refuse(place, f"{show(name)} is not in prefabs. {hint}", "prefab")
            return None
        if name in self._open_prefabs:
            loop = " -> ".join([*self._open_prefabs[self._open_prefabs.index(name) :], name])
            self._refuse(place, f"a prefab cannot hold itself: {loop}. Break the cycle.", "prefab")
            return None
        if name not in self._resolved:
            label = f'prefab "{name}"'
            if len(self._open_prefabs) >= MAX_NESTING:
                raise JostleError(f"{place.file}: {label} is nested more than {MAX_NESTING} levels deep. Flatten it.")
            self._resolved[name] = None
            self._open_prefabs.append(name)
            resolved = self._resolved[name] = self._resolve_prefab(name, label)
            self._open_prefabs.pop()
            if resolved and "id" in resolved:
                # Each instance has its own id, so a prefab's serves as its name.
                resolved.setdefault("name", resolved.pop("id"))
        return self._resolved[name]

    def _resolve_prefab(self, name: str, label: str) -> Table | None:
        whole: Table = {}
        origins = self._origins_of(name)
        for (file, table), origin in zip(self._prefabs[name], origins, strict=True):
            source = str(origin[0])
            if isinstance(table, str):
                try:
                    table = parse(self._folder.read_text(source), source)
                except JostleError as error:
                    self._refuse(_Place(file, label, ((file, "prefabs", name),)), str(error))
                    return None
                if isinstance(table, dict) and table.get("format", 1) == 1:
                    table.pop("format", None)
            with json_notation(is_json_file(source)):
                if (plain := self._plain(table, _Place(source, label, (origin,)), len(self._open_prefabs))) is None:
                    return None
            whole = _over(whole, plain)
        with json_notation(is_json_file(source)):
            return self._with_prefab(whole, _Place(source, label, origins))

    def _plain(self, table: Any, place: _Place, depth: int) -> Table | None:
        """Its children become blueprints."""
        if not isinstance(table, dict):
            self._refuse(place, f"got {show(table)}, but needs {with_tables('a table')} of an object's keys.")
            return None
        plain: Table = {}
        for written, value in table.items():
            key = self._keys.get(written) or self._keys.get(fold(written))
            if key is None:
                self._refuse(place, f"is not a known key. {self._hint(written)}", str(written))
            elif key in plain:
                self._refuse(place, "is given twice, in different spellings. Remove one.", key)
            elif key == "children":
                plain[key] = self.read_list(value, place.origins[0], place.label, depth + 1)
            else:
                plain[key] = self._plain_component(key, value, place.file) if key in self._catalog.declared else value
        return plain

    def _with_prefab(self, plain: Table, place: _Place) -> Table | None:
        if "prefab" not in plain:
            return plain
        base = self._prefab(plain["prefab"], place)
        return None if base is None else _over(base, plain)

    def _hint(self, written: str) -> str:
        if fold(written) in Component.homes:
            return f"It is a field of a component: write {nested_key(Component.likeliest_home(written), written)}."
        if fold(written) in ("audio", "sound", "music"):
            return 'A script plays sounds, as in audio.play("jump.ogg").'
        return suggest(written, self._keys.values())

    def _plain_component(self, key: str, value: Any, file: str) -> Any:
        if key == Script.key:
            entries = value if isinstance(value, list) else [value]
            scripts = [plain_table(Script.fields, {"file": e} if isinstance(e, str) else e, file) for e in entries]
            return scripts if isinstance(value, list) else scripts[0]
        return plain_table(fields_of(key, self._catalog), value, file)

    def _build(self, table: Table, place: _Place) -> Blueprint:
        problems: list[FieldError] = []
        identity, transform = object.__new__(Identity), object.__new__(Transform)
        blueprint = Blueprint(identity, transform, [], table.get("children", []), "prefab" in table)
        blueprint.origins = place.origins
        for key, value in table.items():
            if key in _OWN_KINDS:
                try:
                    (identity if key in Identity.fields else transform).__dict__[key] = _OWN_KINDS[key].read(value)
                except FieldError as error:
                    problems.append(error.within(key))
            elif key in self._catalog.declared:
                found: list[FieldError] = []
                try:
                    blueprint.components.append(self._component(key, value, found))
                except FieldError as error:
                    problems += [problem.within(key) for problem in (*found, error)]
        try:
            check_together(blueprint.components)
        except FieldError as error:
            problems.append(error)
        for problem in sorted(problems, key=str):
            self._refuse(place, problem.problem, *problem.path)
        return blueprint

    def _component(self, key: str, table: Any, problems: list[FieldError]) -> Any:
        known = key, _fingerprint(table)
        if (component := self._components.get(known)) is None:
            component = read_component(self._catalog.declared[key], table, problems)
            self._folder.find_all(component)
            self._check(component)
            component = self._catalog.realise(component)
            if known[1]:
                self._components[known] = component
        return component


def _over(base: Table, plain: Table) -> Table:
    """One object's keys over another's. Another type of shape starts from its own defaults."""
    old, new = (side.get("shape") for side in (base, plain))
    if isinstance(old, dict) and isinstance(new, dict) and "type" in new:
        kinds = {fold(str(shape.get("type"))).replace("box", "cube") for shape in (old, new)}
        base = base if len(kinds) == 1 else {**base, "shape": {}}
    whole: Table = merged(base, plain)
    return whole


def _key_in(table: Any, name: str) -> Any:
    return next((value for key, value in table.items() if fold(key) == name), None) if isinstance(table, dict) else None


def _pattern(table: Any) -> bytes:
    """The same for objects that differ only in their names and places. Empty for one that must be read in full."""
    if type(table) is not dict or "children" in table:
        return b""
    return _fingerprint({key: None if key in _PLACING else value for key, value in table.items()})


def _fingerprint(value: Any) -> bytes:
    """Unlike equality, marshal tells true from 1. It refuses dates, which TOML has, and then this is empty."""
    try:
        return marshal.dumps(value, 2)
    except ValueError:
        return b""


def _moved(original: Blueprint, table: Table) -> Blueprint | None:
    """An object with the same pattern, which shares its components. None if its own keys need a closer look."""
    identity, transform = object.__new__(Identity), object.__new__(Transform)
    named, placed = identity.__dict__, transform.__dict__
    named.update(original.identity.__dict__)
    placed.update(original.transform.__dict__)
    try:
        for name, value in table.items():
            if name in _PLACING:
                if type(value) is dict:
                    return None
                read, is_named = _PLACING[name]
                (named if is_named else placed)[name] = read(value)
    except FieldError:
        return None
    return Blueprint(identity, transform, original.components.copy(), original.children, original.instance)


def _label(table: Any) -> str:
    if not isinstance(table, dict):
        return ""
    names = table if table.get("id") else {fold(key): value for key, value in table.items()}
    name = names.get("id") or names.get("name")
    return f"object {show(name)}" if isinstance(name, str) else ""


def plain_table(fields: Mapping[str, Field], table: Any, file: str) -> Any:
    """Known keys get their plain spelling and paths are rebased, so that tables from any file merge."""
    if not isinstance(table, dict):
        return table
    plain: Table = {}
    for written, value in table.items():
        name = written if written in fields else next((n for n in fields if fold(n) == fold(written)), None)
        if name is None or (name != written and (name in table or name in plain)):
            plain[written] = value
        else:
            plain[name] = _plain_value(bare(fields[name].kind), value, file)
    return plain


def _plain_value(kind: Kind, value: Any, file: str) -> Any:
    if isinstance(value, str):
        return beside(file, value) if isinstance(kind, FilePath) and "." in value else value
    if isinstance(kind, Nested):
        return plain_table(kind.record.fields, value, file)
    if isinstance(kind, MapOf) and isinstance(value, dict):
        return {key: _plain_value(kind.kind, entry, file) for key, entry in value.items()}
    if isinstance(kind, ListOf) and isinstance(kind.kind, Nested) and isinstance(value, list):
        return [_plain_value(kind.kind, entry, file) for entry in value]
    return value
