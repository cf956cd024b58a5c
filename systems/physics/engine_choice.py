"""Which engine steps a game, and when it must hand over to another."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from jostle.components import FieldError, JostleError
from jostle.components.blueprint import Blueprint
from jostle.systems.base.libraries import import_problem, is_absent
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics import capabilities
from jostle.systems.physics.backend import Capability, Engine
from jostle.systems.physics.capabilities import FLAT_CONTACTS, FLAT_SIDES, Need
from jostle.systems.physics.depth import Depths
from jostle.systems.physics.locks import freedom_of
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.world.node import Node
from jostle.systems.world.spawning import expand

ORDER = ("pymunk", "bullet", "rapier")
_DEPTH, _FREE = Need("partial overlaps in Z"), Need("free bodies")
_ONE_WAY, _MESH = Need("one-way colliders"), Need("contacts with a triangle mesh")
_SHORTFALLS = ("cannot simulate", "gets wrong", "is not the best at")


class Backend(NamedTuple):
    engine: type[Engine]
    joints: Any
    """Makes a JointBackend of an engine."""
    lacks: frozenset[Capability]
    magnified: type[Engine]
    """What takes its place in a space that has small faces."""

    def shortfalls(self, needs: Iterable[Need]) -> list[list[Need]]:
        """The needs that it lacks, gets wrong, and is second best at."""
        grades = self.lacks, self.engine.gets_wrong, self.engine.second_best_at
        return [[need for need in needs if need.capability in grade] for grade in grades]


def load_backend(name: str) -> Backend | ImportError:
    """The error, where the engine's library does not import."""
    try:
        modules = [import_module(f"jostle.systems.physics.backends.{name}.{part}") for part in ("engine", "joints")]
    except ImportError as error:
        if (error.name or "").startswith("jostle"):
            raise
        return error
    engine, joints = getattr(modules[0], f"{name.title()}Engine"), getattr(modules[1], f"{name.title()}Joints")
    return Backend(engine, joints, engine.lacks | joints.lacks, getattr(modules[0], "Magnified", engine))


class EngineChooser:
    """Gathers what a game has needed so far. Needs only accumulate, so a game never switches back."""

    def __init__(self, solids: Solids) -> None:
        self._solids, self._world = solids, solids.world
        self._asked = self._world.physics.engine
        self._needs: dict[Need, str] = {}
        """With the first object that needed each, in quotes."""
        self._has_bodies = self._world.physics.dimensions == 2
        self._first_body = self._first_cylinder = ""
        self._grounds: dict[Need, str] = {}
        """What characters deal with by themselves, so that only a dynamic body needs it of an engine."""
        self._choice: Backend | None = None if self._asked == "auto" else _required(self._asked)
        self._fresh: dict[Need, str] = {}
        self._advised: set[str | Need] = set()
        """Needs that have one remedy get one warning."""
        self._passed_over: dict[str, str] = {}
        """Why `auto` did not take each engine."""
        self._changed = self._world.watch()
        self._guarding = False
        self._unseen: dict[Node, None] = {}
        self._depths: Depths | None = Depths(solids.filters) if self._asked in ("auto", "pymunk") else None
        self.work = self._changed, self._unseen, self._fresh
        """While these are empty and nothing is placed, a running game's choice stands."""
        solids.listeners.append(self._solid_changed)

    def watch(self, key: str) -> None:
        """Takes account of a component that may need something of an engine."""
        self._world.watch(key, into=self._changed)
        if self._guarding:
            self._world.checks.setdefault(key, []).append(self._check)

    def start(self, prefabs: Iterable[Blueprint]) -> None:
        """Refuses a scene that its named engine cannot run, and guards against later requests of that kind."""
        self._solids.refresh()
        for node in self._world.nodes.values():
            if not node.active and (solid := self._solids.if_enabled(node)):
                self._note(solid)
        self._update(())
        if self._asked != "auto":
            problems = [self._refusal(need, who) for need, who in self._needs.items() if self._refuses(need)]
            if problems:
                raise JostleError("\n".join(problems))
            self._guard()
            return
        for prefab in prefabs:
            found, has_bodies = capabilities.of_blueprints(
                self._solids, list(expand(prefab, prefab.identity.id or "prefab", None))
            )
            self._has_bodies |= has_bodies
            for need, id in found.items():
                self.need(need, f'"{id}"')
            self._first_body = self._first_body or found.get(_FREE, "")
        self._need_grounds()

    def import_successors(self) -> None:
        """Imports the engines that `auto` may hand over to in play."""
        name = self.choose(running=False).engine.name
        for successor in ORDER[ORDER.index(name) + 1 :] if self._asked == "auto" else ():
            load_backend(successor)

    def choose(self, placed: Iterable[Solid] = (), *, running: bool) -> Backend:
        """The engine for the next step. Until the game is running, `auto` is free to change its mind."""
        self._update(placed)
        if self._asked == "auto" and (self._choice is None or not running):
            planar = self._has_bodies and _FREE not in self._needs
            self._passed_over = {} if planar else {"pymunk": self._why_not_planar()}
            self._choice = self._first_able(ORDER[not planar :])
        assert self._choice is not None
        if self._fresh:
            if self._asked == "auto" and any(self._choice.shortfalls(self._fresh)):
                self._choice = self._first_able(ORDER[ORDER.index(self._choice.engine.name) :])
            lacking, wrong, _ = self._choice.shortfalls(self._fresh)
            for need in (*lacking, *wrong):
                remedy = capabilities.REMEDIES.get(need.capability, need)
                if remedy in self._advised:
                    continue
                self._advised.add(remedy)
                refusal = self._refusal(need, self._fresh[need])
                self._world.journal.warn(f"{refusal} Until then it will not behave as written.")
            self._fresh.clear()
        if self._choice.magnified is not self._choice.engine and capabilities.SMALL_FACES in self._needs:
            self._choice = self._choice._replace(engine=self._choice.magnified)
        if running and self._choice.engine.name != "pymunk":
            self._depths = None
        return self._choice

    @property
    def reason(self) -> str:
        """Why the last choice was made."""
        assert self._choice is not None
        if self._asked != "auto":
            return "It was asked for by name."
        others = [why for name, why in self._passed_over.items() if name != self._choice.engine.name]
        return " ".join(others) or "Every dynamic body has lock_2d, and nothing needs 3D."

    def _why_not_planar(self) -> str:
        if _FREE in self._needs:
            return f"{self._needs[_FREE]} has no lock_2d, so the scene is 3D."
        return "No body has lock_2d, so the scene is 3D."

    def _first_able(self, names: Sequence[str]) -> Backend:
        """The first engine that is good at every need, or else the last of those that fall least short."""
        installed: list[Backend] = []
        for name in names:
            found = load_backend(name)
            if isinstance(found, ImportError):
                self._passed_over[name] = f"The {name} engine is not available."
                if not is_absent(name, found):
                    self._world.journal.warn(_unavailable(name, found))
            elif shortfall := _shortfall(found, self._needs):
                self._passed_over[name] = shortfall
                installed.insert(0, found)
            else:
                return found
        if not installed:
            return _required(names[-1])
        return min(installed, key=lambda backend: [len(found) for found in backend.shortfalls(self._needs)])

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if new is not None:
            self._unseen[new.node] = None
        elif old is not None:
            self._unseen.pop(old.node, None)
        if old is not None and self._depths is not None:
            self._depths.forget(old.node)

    def _update(self, placed: Iterable[Solid]) -> None:
        self._solids.refresh()
        if not (self._changed or self._unseen or placed):
            return
        for node in self._changed.drain():
            if node.alive:
                for need in capabilities.of_components(self._solids, node.components, node.pose[3:]):
                    self.need(need, f'"{node.id}"')
        solids = [self._solids.of[node] for node in self._unseen]
        self._unseen.clear()
        for solid in solids:
            self._note(solid)
        if self._depths is None or (self._asked == "auto" and self._needs.keys() & {_FREE, _DEPTH}):
            return
        if clash := self._depths.note(solid for solid in (*solids, *placed) if solid.in_engine):
            self.need(_DEPTH, f'"{clash[0].node.id}" with "{clash[1].node.id}"')

    def _note(self, solid: Solid) -> None:
        self._has_bodies |= solid.dynamic or solid.role == "capsule"
        if solid.one_way:
            self._grounds.setdefault(_ONE_WAY, solid.node.id)
        if type(solid.parts[0].form) is TriangleMesh and solid.role == "rigid":
            self._grounds.setdefault(_MESH, solid.node.id)
        if FLAT_CONTACTS not in self._needs and capabilities.has_unboxed_face(solid):
            self._grounds.setdefault(FLAT_CONTACTS, solid.node.id)
        if solid.dynamic:
            self._first_body = self._first_body or solid.node.id
            if FLAT_CONTACTS not in self._needs and capabilities.has_cylinder(solid):
                self._first_cylinder = self._first_cylinder or solid.node.id
                if self._first_cylinder != solid.node.id:
                    self.need(FLAT_CONTACTS, f'"{self._first_cylinder}" with "{solid.node.id}"')
            for need in capabilities.of_shape(solid, self._world.physics.gravity, 1 / self._world.physics.rate):
                self.need(need, f'"{solid.node.id}"')
            for need in capabilities.of_dynamic_body(solid.freedom, solid.surface_velocity):
                self.need(need, f'"{solid.node.id}"')
        if self._grounds and self._first_body:
            self._need_grounds()

    def _need_grounds(self) -> None:
        first = self._first_body and f'"{self._first_body}"'
        for need, ground in list(self._grounds.items()):
            if body := self._needs.get(FLAT_SIDES) if need == FLAT_CONTACTS else first:
                self.need(need, " with ".join(dict.fromkeys((body, f'"{ground}"'))))
                del self._grounds[need]

    def look_again(self) -> None:
        """For a new gravity, beside which bodies are large or small."""
        self._unseen.update((node, None) for node, solid in self._solids.of.items() if solid.dynamic)

    def need(self, need: Need, who: str) -> None:
        """Takes effect before the next step. `who` names the objects, each in quotes."""
        if need not in self._needs:
            self._needs[need] = self._fresh[need] = who

    def report(self, capability: Capability, a: Solid, b: Solid) -> None:
        self.need(Need(capability), f'"{a.node.id}" on "{b.node.id}"')

    def has(self, need: Need) -> bool:
        return need in self._needs

    def allows(self, capability: Capability) -> bool:
        """Whether the named engine has it, or `auto` may look for one that does."""
        return not self._refuses(Need(capability))

    def _refuses(self, need: Need) -> bool:
        return self._asked != "auto" and self._choice is not None and need.capability in self._choice.lacks

    def _refusal(self, need: Need, who: str) -> str:
        assert self._choice is not None
        remedies, why = [capabilities.REMEDIES.get(need.capability)], ""
        if self._choice.engine.name != "rapier":
            remedies.insert(0, 'use engine = "auto" or "rapier"')
            if self._asked == "auto" and isinstance(error := load_backend("rapier"), ImportError):
                remedies[0], why = "use Rapier", f" {_unavailable('rapier', error)}"
        remedy = ", or ".join(filter(None, remedies)) or "name another engine"
        return f"{_shortfall(self._choice, {need: who})} {remedy[0].upper()}{remedy[1:]}.{why}"

    def _guard(self) -> None:
        if self._choice is not None and self._choice.lacks:
            self._guarding = True
            for key in ("body", *(rules.key for rules in self._solids.rules)):
                self._world.checks.setdefault(key, []).append(self._check)
            self._world.vetoes.append(self._veto)

    def _veto(self, entries: Sequence[Blueprint]) -> None:
        for need, id in capabilities.of_blueprints(self._solids, entries)[0].items():
            if self._refuses(need):
                raise JostleError(self._refusal(need, f'"{id}"' if id else "The new object"))

    def _check(self, component: Any, node: Node | None) -> None:
        key = component.key
        wanted = list(capabilities.of_components(self._solids, {key: component}, node.pose[3:] if node else None))
        if node and (key == "body" or any(self._solids.surface_velocity({key: component}))):
            solid = self._solids.get(node) if node.active else self._solids.if_enabled(node)
            held = {**node.components, key: component}
            if solid and solid.role == "rigid" and (component if key == "body" else solid).motion == "dynamic":
                freedom = freedom_of(held.get("body", self._solids.inherited_body))
                wanted += capabilities.of_dynamic_body(freedom, self._solids.surface_velocity(held))
        for need in wanted:
            if self._refuses(need):
                raise FieldError(self._refusal(need, f'"{node.id}"' if node else "The new object"))


def _shortfall(backend: Backend, needs: dict[Need, str]) -> str:
    """The gravest, as a sentence, or nothing."""
    for words, found in zip(_SHORTFALLS, backend.shortfalls(needs), strict=True):
        for need in found:
            what = need.label or need.capability
            return f"{needs[need]} needs {what}, which the {backend.engine.name} engine {words}."
    return ""


def _required(name: str) -> Backend:
    found = load_backend(name)
    if isinstance(found, ImportError):
        raise JostleError(_unavailable(name, found))
    return found


def _unavailable(name: str, error: ImportError) -> str:
    return import_problem(f"The {name} engine", name, error)
