"""A scene file, read and checked."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jostle.components
from jostle.components import Collider, CollisionGroup, FieldError, JostleError, PhysicsSettings, Shape, WindowSettings
from jostle.components.blueprint import Blueprint
from jostle.components.limits import MAX_NESTING, MAX_OBJECTS
from jostle.components.notation import PLANAR, is_json_file, json_notation, planar_notation, spelt
from jostle.components.schema.catalog import BUILT_IN, Catalog
from jostle.components.schema.field_types import (
    NAME,
    TEXT,
    Integer,
    Kind,
    ListOf,
    MapOf,
    Maybe,
    ObjectError,
    fold,
    read_within,
    show,
    suggest,
)
from jostle.components.schema.fields import Nested, Record, Settings, setting
from jostle.runtime.scenes.documents import SceneError, parse
from jostle.runtime.scenes.includes import INCLUDES, Layer, layers_of
from jostle.runtime.scenes.lines import Placed, placed, placed_at_top, with_lines
from jostle.runtime.scenes.lint import lint
from jostle.runtime.scenes.objects import Included, ObjectReader, plain_table
from jostle.systems.base.files import GameFolder, read_text
from jostle.systems.base.garbage import collector_paused
from jostle.systems.features import FEATURES
from jostle.systems.features.input.state import KEY
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solids import check_mesh
from jostle.systems.world.app import check_files
from jostle.systems.world.spawning import expand, merged, reference_fields

FORMAT = 1
PACKAGE = Path(jostle.components.__file__).resolve().parent.parent
DEMOS = PACKAGE / "assets" / "scenes"
_MOST_LISTED = 200
_UNSHARED = ("format", "id", "name", "description", "include", "prefabs", "objects")
"""The keys that do not merge as settings do."""
_COMPONENT_KEYS = {fold(component.key) for component in BUILT_IN}


class Header(Record):
    """A scene's top-level keys."""

    format: int = setting(Integer(1, 1e6), "The version of the file format.", default=FORMAT)
    id: str | None = setting(Maybe(NAME), "In main.toml: the name that the game's saves are kept under.", default=None)
    name: str | None = setting(Maybe(TEXT), "The scene's name.", default=None)
    description: str = setting(TEXT, "A line about it.", default="")
    include: Any = setting(INCLUDES, "Files whose settings, actions, prefabs and objects come first.", default=())
    exclude: tuple[str, ...] = setting(
        ListOf(TEXT), "In main.toml: patterns of files that [`export`](export.md) leaves out.", default=()
    )
    physics: Any = setting(Nested(PhysicsSettings), "Gravity, the engine and the step rate.", default=None)
    window: Any = setting(Nested(WindowSettings), "Title, size and background.", default=None)
    collision_groups: Any = setting(ListOf(Nested(CollisionGroup)), "The table of each group.", default=())
    actions: Any = setting(MapOf(ListOf(KEY)), "Names for lists of keys and buttons.", default=None)
    prefabs: Any = setting(MapOf(Kind()), "Names for objects, or for files that each hold one.", default=None)
    objects: Any = setting(Kind(), "The objects.", default=None)

    @classmethod
    def remedy(cls, key: str) -> str:
        tables = {name: field.kind.record for name, field in cls.fields.items() if isinstance(field.kind, Nested)}
        home = next((name for name, table in tables.items() if fold(key) in table.names_by_fold), None)
        if home:
            return spelt(toml=f"Put it under [{home}].", json=f'Put it inside "{home}".')
        if fold(key) in _COMPONENT_KEYS:
            toml = f"write [objects.{key}], or {key} = ... below the object's [[objects]]."
            return "It belongs to an object: " + spelt(toml=toml, json='move it into an entry of "objects".')
        return super().remedy(key)


def header_of(catalog: Catalog) -> type[Header]:
    """With the features' tables among its keys."""
    if taken := sorted(catalog.settings.keys() & Header.fields.keys()):
        raise JostleError(f'A table of settings would be called "{taken[0]}", which is taken. Rename it.')
    tables = {key: setting(Nested(table), table.__doc__ or "", default=None) for key, table in catalog.settings.items()}
    return type("Header", (Header,), tables) if tables else Header


@dataclass
class Scene:
    folder: GameFolder
    catalog: Catalog
    file: str = ""
    """Relative to the folder."""
    name: str = "Jostle"
    description: str = ""
    physics: PhysicsSettings = field(default_factory=PhysicsSettings)
    window: WindowSettings = field(default_factory=WindowSettings)
    groups: tuple[CollisionGroup, ...] = ()
    layers: list[str] = field(default_factory=list)
    actions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    prefabs: dict[str, Blueprint] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    objects: list[Blueprint] = field(default_factory=list)
    """Flat, with parents before their children."""
    id: str | None = None
    """As this file gives it. `game_id` finds the one that counts."""
    exclude: tuple[str, ...] = ()
    settings: dict[str, Settings] = field(default_factory=dict)
    """The features' tables, by key. One that the file lacks has its defaults."""
    includes: tuple[str, ...] = ()
    """Every file that it includes, at any depth, in order."""
    origins: dict[str, str] = field(default_factory=dict)
    """By id: the included file that lists the object."""

    def blueprints(self) -> list[Blueprint]:
        """Its objects, and then those of its prefabs."""
        return [*self.objects, *self.prefab_objects()]

    def about(self, entry: Blueprint, label: str, problem: str | FieldError) -> Placed:
        """A message, under the last file that has a say in the object."""
        return placed(str(entry.origins[-1][0]) if entry.origins else self.file, entry.origins, label, problem)

    def refusal(self, error: JostleError) -> JostleError:
        """For an error in building it, with the line of the field that is to blame."""
        if isinstance(error, ObjectError) and isinstance(error.problem, FieldError):
            for entry in self.blueprints():
                if entry.identity.id == error.id:
                    problem = self.about(entry, f'object "{error.id}"', error.problem)
                    return JostleError(*with_lines([problem], self.folder))
        return JostleError(f"{self.file}: {error}")

    def prefab_objects(self) -> list[Blueprint]:
        return [entry for name, top in self.prefabs.items() for entry in expand(top, name, None)]


def locate_scene(path: str | Path) -> tuple[GameFolder, str]:
    """The game's folder, and the scene's path within it."""
    try:
        given = Path(path).expanduser()
        found = (given / "main.toml" if given.is_dir() else given).resolve()
        if given.is_dir() and not found.exists():
            if (given / "main.py").is_file():
                raise JostleError(f'"{path}" has no main.toml, but a main.py. Run `python main.py` there.')
            raise JostleError(f'"{path}" has no main.toml. Name a scene file, or start a game with `jostle new`.')
        if found.suffix.lower() == ".py":
            raise JostleError(f'"{path}" is a script, not a scene. Run it with `python {found.name}`, in its folder.')
        if found.suffix.lower() in (".lua", ".script"):
            raise JostleError(
                f'"{path}" is a script, not a scene. Name the .toml or .json file, or the game\'s folder.'
            )
        if found.is_relative_to(PACKAGE / "assets"):
            root = PACKAGE
        else:
            root = next((above for above in found.parents if (above / "main.toml").is_file()), found.parent)
    except (OSError, RuntimeError, ValueError) as error:
        raise (
            error if isinstance(error, JostleError) else JostleError(f"{show(str(path))} is not a usable path.")
        ) from None
    return GameFolder(root), found.relative_to(root).as_posix()


def load_scene(folder: GameFolder, file: str, catalog: Catalog) -> Scene:
    folder.forget()
    with collector_paused():
        try:
            scene = read_scene(parse(folder.read_text(file), file), folder, file, catalog)
        except SceneError as error:
            raise SceneError(with_lines(error.problems, folder), error.scene) from None
        scene.warnings = with_lines(scene.warnings, folder)
        return scene


def game_id(scene: Scene, warn: Callable[[str], None]) -> str | None:
    """main.toml names the game, whichever of its scenes runs. A lone file, or a dict, may name itself."""
    folder, main = scene.folder, scene.folder.root / "main.toml"
    if scene.file == main.name or not os.path.isfile(main) or (scene.id and not folder.exists(scene.file)):
        return scene.id
    try:
        document = parse(read_text(folder.locate(main.name), main.name), main.name)
        id: str | None = Header.from_table({key: document[key] for key in document if fold(key) == "id"}).id
    except JostleError as error:
        warn(f"The game's id cannot be read from main.toml, so this run's saves go by the folder. {error}")
        return None
    if scene.id not in (None, id):
        warn(f"{scene.file}: id: has no effect, because only main.toml names the game. Move it there.")
    return id


def read_scene(document: Any, folder: GameFolder, file: str, catalog: Catalog) -> Scene:
    """Raises SceneError with every problem."""
    with collector_paused(), json_notation(is_json_file(file)):
        problems: list[str] = []
        layers = layers_of(document, file, folder, problems)
        with planar_notation(str(_dimensions(layers))[:1] == "2"):
            return _read_scene(layers, folder, catalog, problems)


def _dimensions(layers: list[Layer]) -> Any:
    """It decides how everything else is read, even where it is refused, as "2D" is."""
    tables = [value for _, document in layers for key, value in document.items() if fold(key) == "physics"]
    items = [item for table in tables if isinstance(table, dict) for item in table.items()]
    return next((value for key, value in reversed(items) if fold(key) == "dimensions"), 3)


def _read_scene(layers: list[Layer], folder: GameFolder, catalog: Catalog, problems: list[str]) -> Scene:
    file = layers[-1].file
    headers = _read_headers(header_of(catalog), layers, folder, problems)
    header = headers[-1]
    scene = Scene(folder, catalog, file, header.name or Path(file).stem, header.description, id=header.id)
    scene.physics, scene.window = (header.physics or scene.physics).copy(), (header.window or scene.window).copy()
    scene.groups, scene.actions, scene.exclude = header.collision_groups, header.actions or {}, header.exclude
    scene.settings = {key: getattr(header, key) or table() for key, table in catalog.settings.items()}
    filters = Filters(scene.physics, scene.groups)
    if len(filters.groups) < len(scene.groups):
        twice = FieldError("a group_id is listed twice. Merge the two entries.", "collision_groups")
        problems.append(placed_at_top(file, twice))

    scene.includes = tuple(layer.file for layer in layers[:-1])
    for path, other in zip(scene.includes, headers, strict=False):
        if other.id and path != "main.toml":
            scene.warnings.append(f"{path}: id: has no effect, because only main.toml names the game. Move it there.")

    def check(component: Any) -> None:
        component.fit_dimensions(2 if PLANAR.get() else 3)
        if isinstance(component, Collider):
            filters.admit(component)
        elif isinstance(component, Shape):
            scene.warnings += check_mesh(component, folder)
        else:
            check_files(FEATURES, component, folder)

    given: dict[str, list[tuple[str, Any]]] = {}
    for layer, own in zip(layers, headers, strict=True):
        for name, table in (own.prefabs or {}).items():
            given.setdefault(name, []).append((layer.file, table))
    reader = ObjectReader(folder, catalog, given, check)
    tops, included = _read_objects(reader, layers, headers)
    scene.origins = {id: found.tables[0][0] for id, found in included.items()}
    prefabs = {name: reader.read_prefab(name) for name in given}
    scene.prefabs = {name: prefab for name, prefab in prefabs.items() if prefab}
    scene.layers = filters.layers
    for trees in (tops, *([prefab] for prefab in scene.prefabs.values())):
        sizes = [reader.measure(tree) for tree in trees if tree.children]
        if len(trees) + sum(count - 1 for count, _ in sizes) > MAX_OBJECTS:
            raise JostleError(f"{file}: makes more than {MAX_OBJECTS:,} objects. Split it, or nest fewer prefabs.")
        if any(depth > MAX_NESTING for _, depth in sizes):
            raise JostleError(f"{file}: objects are nested more than {MAX_NESTING} levels deep. Flatten them.")
    _make_ids(reader.unnamed, [*tops, *scene.prefabs.values()])
    entries = [entry for top in tops for entry in _expanded(top)]
    problems += reader.problems
    if not any(": prefab" in problem or ": include: " in problem for problem in problems):
        problems += (scene.about(*problem) for problem in _link_problems(entries, scene.prefabs))
    scene.objects = _parents_first(entries, scene, problems)
    warnings = lint(scene.blueprints(), scene.prefabs, scene.physics)
    scene.warnings += (scene.about(entry, "", warning) for entry, warning in warnings)
    if len(problems) > _MOST_LISTED:
        problems[_MOST_LISTED:] = [f"... and {len(problems) - _MOST_LISTED:,} more."]
    if problems:
        raise SceneError(problems, scene)
    return scene


def _read_objects(
    reader: ObjectReader, layers: list[Layer], headers: list[Header]
) -> tuple[list[Blueprint], dict[str, Included]]:
    """The topmost objects, and by id those that included files list."""
    tops: list[Blueprint] = []
    included: dict[str, Included] = {}
    for layer, header in zip(layers, headers, strict=True):
        reader.including = layer is not layers[-1]
        with json_notation(is_json_file(layer.file)):
            tables = [] if header.objects is None else header.objects
            tops += reader.read_list(tables, (layer.file,), earlier=dict(included))
        if reader.including:
            # Made now, an included object's id is the same whatever includes it.
            _make_ids([entry for entry in reader.unnamed if not entry[0].scoped], tops)
            reader.unnamed = [entry for entry in reader.unnamed if entry[0].scoped]
        # An override may have replaced an object's children.
        included, stack = {}, [top for top in tops if id(top) in reader.included]
        for blueprint in stack:
            included[str(blueprint.identity.id)] = reader.included[id(blueprint)]
            stack += [child for child in blueprint.children if id(child) in reader.included]
    return tops, included


def _read_headers(kind: type[Header], layers: list[Layer], folder: GameFolder, problems: list[str]) -> list[Header]:
    """Each holds its own file's objects and prefabs, and the settings of all the files up to it.

    Paths become relative to the game's folder here.
    """
    headers, shared = [], dict[str, Any]()
    for file, document in layers:
        plain = plain_table({name: field for name, field in kind.fields.items() if name != "include"}, document, file)
        with json_notation(is_json_file(file)):
            header, found = _read_header(kind(), merged(shared, plain), folder, file)
        headers.append(header)
        problems += found
        # A table with a mistake is not passed on, or the next file would get the blame as well.
        shared |= {
            key: merged(shared.get(key), plain[key]) for key in vars(header) if key in plain and key not in _UNSHARED
        }
    return headers


def _read_header(header: Header, document: dict[str, Any], folder: GameFolder, file: str) -> tuple[Header, list[str]]:
    problems: list[str] = []
    for key, value in document.items():
        found: list[FieldError] = []
        try:
            if key == "$schema":
                continue
            name = header.field_name(key)
            if name in vars(header):
                raise FieldError("is given twice, in different spellings. Remove one.", name)
            kind = header.fields[name].kind
            try:
                read = kind.record.from_table(value, found) if isinstance(kind, Nested) else read_within(kind, value)
                if isinstance(read, Record):
                    folder.find_all(read)
            except FieldError as error:
                raise error.within(name) from None
            header.__dict__[name] = read
        except FieldError as error:
            problems += [placed_at_top(file, early.within(key)) for early in found]
            if len(error.path) == 2 and error.path[0] == "actions" and fold(error.path[1]) in _COMPONENT_KEYS:
                place = spelt(toml="above [actions], under that [[objects]]", json='into its entry of "objects"')
                error = FieldError(f"{error.problem} If it is meant for an object, move it {place}.", *error.path)
            problems.append(placed_at_top(file, error))
    if header.format > FORMAT:
        raise JostleError(f"{file}: format: is {header.format}, but this Jostle reads up to {FORMAT}. Upgrade Jostle.")
    return header, problems


def _expanded(top: Blueprint) -> Iterable[Blueprint]:
    plain = not (top.children or top.instance or any(map(reference_fields, top.components)))
    return (top,) if plain else expand(top, str(top.identity.id), None, sharing=True)


def _make_ids(unnamed: list[tuple[Blueprint, str]], trees: list[Blueprint]) -> None:
    """A name serves as the id, with a number after it from its second use."""
    if not unnamed:
        return
    scope_of: dict[int, int] = {}
    taken: set[tuple[int, str | None]] = set()
    taken.update((0, tree.identity.id) for tree in trees)
    stack = [(tree, 0) for tree in trees if tree.children]
    while stack:
        blueprint, scope = stack.pop()
        if id(blueprint) not in scope_of:
            scope_of[id(blueprint)] = scope = scope if blueprint.scoped else 0
            taken.add((scope, blueprint.identity.id))
            inner = id(blueprint.children) if blueprint.instance else scope
            stack += [(child, inner) for child in blueprint.children]
    counts: dict[tuple[int, str], int] = {}
    for blueprint, name in unnamed:
        scope, made = scope_of.get(id(blueprint), 0), name
        while (scope, made) in taken:
            counts[scope, name] = counts.get((scope, name), 1) + 1
            made = f"{name}-{counts[scope, name]}"
        taken.add((scope, made))
        blueprint.identity.__dict__["id"] = made


def _link_problems(
    entries: list[Blueprint], prefabs: Mapping[str, Blueprint]
) -> Iterator[tuple[Blueprint, str, FieldError]]:
    ids: set[str] = set()
    for entry in entries:
        if (id := entry.identity.id or "") in ids:
            yield entry, f'object "{id}"', FieldError("is used twice. Give each object its own.", "id")
        ids.add(id)
    groups = [("object", entries), *(("prefab", list(expand(p, name, None))) for name, p in prefabs.items())]
    for kind, group in groups:
        inner = ids if group is entries else {str(entry.identity.id) for entry in group}
        for entry in group:
            for component in (
                (entry.transform, *entry.components) if "parent" in vars(entry.transform) else entry.components
            ):
                for name in reference_fields(component):
                    target = getattr(component, name)
                    if target not in ids and target not in inner:
                        path = (name,) if name == "parent" else (component.key, name)
                        problem = f'no object has the id "{target}". {suggest(target, sorted(ids | inner))}'
                        yield entry, f'{kind} "{entry.identity.id}"', FieldError(problem, *path)


def _parents_first(entries: list[Blueprint], scene: Scene, problems: list[str]) -> list[Blueprint]:
    by_id = {entry.identity.id: entry for entry in entries}
    if not any("parent" in vars(entry.transform) for entry in entries):
        return list(by_id.values())
    depths: dict[str | None, int] = {}
    for id, entry in by_id.items():
        if vars(entry.transform).get("parent") is None:
            depths.setdefault(id, 1)
            continue
        chain: dict[str | None, None] = {}
        while id in by_id and id not in depths and id not in chain:
            chain[id], id = None, by_id[id].transform.parent
        if id in chain:
            loop = " -> ".join(map(str, [*list(chain)[list(chain).index(id) :][:20], id]))
            cycle = FieldError(f"it would be its own ancestor: {loop}. Break the cycle.", "parent")
            problems.append(scene.about(by_id[id], f'object "{id}"', cycle))
        for depth, link in enumerate(reversed(chain), depths.get(id, 0) + 1):
            depths[link] = depth
            if depth == MAX_NESTING + 1:
                problem = f"is nested more than {MAX_NESTING} levels deep. Flatten it."
                problems.append(scene.about(by_id[link], f'object "{link}"', problem))
    return [by_id[id] for id in depths]
