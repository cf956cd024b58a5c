"""Turns the commonest scripting mistakes into messages that mend them."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from jostle.components.schema.field_types import fold
from jostle.systems.scripting.run_state import Callbacks
from jostle.systems.world.app import App, Feature

CALLBACKS = (
    *("init", "update", "lateUpdate", "onMessage", "onDestroy"),
    *("onCollisionEnter", "onCollisionExit", "onTriggerEnter", "onTriggerExit"),
    *("fixed_update", "late_update", "on_reload", "final"),
)
_MEANT = {
    **dict.fromkeys(("start", "onstart", "awake", "ready", "setup", "oninit"), "init"),
    **dict.fromkeys(("onupdate", "process", "tick"), "update"),
    **dict.fromkeys(("oncollision", "oncollide", "onhit"), "onCollisionEnter"),
    "ontrigger": "onTriggerEnter",
}
"""By folded name: what other engines call a callback."""
_FENCED = "Scripts cannot reach files or the system: use require, game.save and game.load."
_REMEDIES = {
    "setDestination": 'Use gameObject.set("agent", "destination", place).',
    "self": "Name it as the callback's first parameter: function init(self).",
    **dict.fromkeys(("io", "package", "dofile", "loadfile", "execute", "getenv", "exit", "python", "sys"), _FENCED),
}
_OTHER = "gameObject.getObject(other.id)"
_FIELDS = {
    "other": {
        "other.id": "id",
        "other.position": "position pos x y z",
        "other.rotation": "rotation",
        "other.normal": "normal contactnormal",
        "other.contactPoint": "contactpoint point contact",
        "other.contactDepth": "contactdepth depth penetration distance",
        "other.isTrigger": "istrigger trigger sensor issensor",
        "impact.speed, of the callback's second parameter": "speed impact impulse force relativevelocity",
        _OTHER: "object gameobject entity body collider node other",
        f"other.id, or {_OTHER}.getName()": "name",
        f"{_OTHER}.hasTag(tag)": "tag tags type",
        f"{_OTHER}.getLinearVelocity()": "velocity linearvelocity",
        f"{_OTHER}.getMass()": "mass",
        f"{_OTHER}.getScale()": "scale",
        f"{_OTHER}.getParent()": "parent",
        f"{_OTHER}.getVar(name), with setVar in its script": "properties vars",
        f'{_OTHER}.get("collider", "layer")': "layer group",
    },
    "impact": {
        "impact.speed": "speed velocity relativevelocity impulse force strength magnitude",
        "other.normal": "normal",
        "other.contactPoint": "point position contactpoint",
        "other.contactDepth": "depth contactdepth",
    },
    "hit": {
        "hit.shape, which is the object's id": "id name",
        "gameObject.getObject(hit.shape)": "object gameobject entity body collider",
        "hit.point": "position pos contactpoint",
        "game.castRay, whose hit has one": "normal",
    },
    "cast": {
        "hit.object.getId()": "id shape",
        "hit.object.getName()": "name",
        "hit.object.hasTag(tag)": "tag tags",
        "hit.object": "gameobject entity body collider",
        "hit.point": "position pos contactpoint",
        "hit.distance": "fraction",
    },
}
"""For each kind of result: what to write, and the folded names that people try for it."""
_GRACE_STEPS = 120
Setup = tuple[str, int]
"""The warning to give without it, and the number of the compiled program that needs it."""


def explain(message: str, known: Sequence[str], methods: Sequence[str], features: Sequence[Feature]) -> str:
    """Adds a remedy to Lua's complaint about a name that is not there. `known` has names such as "vmath.dot"."""
    if message == "attempt to index a nil value":
        return f"{message}. A call on this line gave nil, as getObject does for an id that is not there."
    found = re.search(r"attempt to (?:call|index) a nil value \((field|method|global) '(\w+)'\)", message)
    if found is None:
        return message
    kind, name = found.groups()
    modules = filter(find_spec, (f"{feature.package}.advice" for feature in features if feature.lua_names))
    for remedies in (_REMEDIES, *(import_module(module).REMEDIES for module in modules)):
        if name in remedies:
            return f"{message}. {remedies[name]}"
    if name in methods and kind != "global":
        return (
            f"{message}. {name} is a method of game objects, and this is not one. For a callback's `other`, "
            f"use gameObject.getObject(other.id).{name}; for a list of objects, loop over it with ipairs; "
            f"for this script's own, use gameObject.{name}."
        )
    # Later names win, so Jostle's own are preferred unless the script wrote in Defold's style.
    alike = sorted(known, key=lambda full: (("_" in full) != ("_" in name), full), reverse=True)
    groups = [alike, [f"gameObject.{method}" for method in methods]]
    by_fold = {fold(full.rpartition(".")[2]): full for group in groups[:: -1 if "_" in name else 1] for full in group}
    wanted = fold(name)
    tries = (wanted, f"get{wanted}", wanted.replace("apply", "add", 1), wanted.replace("veloc", "linearveloc", 1))
    nearest = [word for word in tries if word in by_fold] or difflib.get_close_matches(wanted, by_fold, n=1, cutoff=0.8)
    return f"{message}. Did you mean {by_fold[nearest[0]]}?" if nearest else message


def explain_field(kind: str, name: str) -> str | None:
    """For a field that a result lacks. None if the name may be the script's own, or is only absent this time."""
    for remedy, tried in _FIELDS[kind].items():
        if fold(name) in tried.split() and remedy != f"{kind}.{name}":
            return f"{'hit' if kind == 'cast' else kind}.{name} is always nil. Use {remedy}."
    return None


def explain_global(name: str, owner: str) -> str:
    return (
        f"{name} is a global of {owner}, and each script and module has globals of its own. "
        "Pass it as an argument, return it from a module, or keep it in game.state."
    )


class Advice:
    def __init__(self, app: App) -> None:
        self._world, self._journal, self._declared = app.world, app.world.journal, app.all(Callbacks)
        self._awaited: dict[Setup, tuple[int, str]] = {}
        self._warned: dict[Setup, str] = {}
        self._done: set[Setup] = set()

    def check_callback_names(self, file: str, source: str) -> None:
        """Warns of a function that looks like a callback, is not one, and is never used."""
        callbacks = [*CALLBACKS, *(name for declared in self._declared for name in declared.names)]
        meant = {fold(name): name for name in reversed(callbacks)} | _MEANT
        uses = Counter(re.findall(r"\w+", source))
        for local, name in re.findall(r"\b(local[ \t]+)?function[ \t]+(\w{1,40})[ \t]*\(", source)[:1000]:
            if uses[name] > 1 or (name in callbacks and not local):
                continue
            for word in difflib.get_close_matches(fold(name), meant, n=1, cutoff=0.93):
                remedy = "Remove `local`." if name in callbacks else f"Did you mean {meant[word]}?"
                if name in callbacks or not uses[meant[word]]:
                    self._journal.warn(f"{file} defines {name}, which is never called. {remedy}")

    def note_setup(self, key: Setup, script: str, done: bool) -> None:
        """A script's handlers wait for a call that it has made, or has yet to make."""
        if done:
            self._done.add(key)
            self._awaited.pop(key, None)
            self._journal.warnings.pop(self._warned.pop(key, ""), None)
        elif key not in self._done and key not in self._warned:
            self._awaited.setdefault(key, (self._world.step, script))

    def warn_of_missing_setup(self, *, patient: bool) -> None:
        """The call may come late, so a script is given some steps, or until the report."""
        for key, (since, script) in list(self._awaited.items()):
            if not patient or self._world.step - since >= _GRACE_STEPS:
                del self._awaited[key]
                self._warned[key] = f"{script} {key[0]}"
                self._journal.warn(self._warned[key])
