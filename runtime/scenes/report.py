"""The run report, which is what `--json` prints."""

import dataclasses
from typing import Any

from jostle.runtime.scenes.simulation import Simulation
from jostle.systems.rendering.optional_files import load_for
from jostle.systems.world.hashing import state_hash
from jostle.systems.world.node import Node
from jostle.systems.world.report import ReportFields


def build_report(simulation: Simulation, time: float) -> dict[str, Any]:
    world, journal = simulation.world, simulation.world.journal
    simulation.physics.solids.refresh()
    simulation.scripts.finish_advice()
    # A script may have named a font or an image that only drawing would have read.
    for node in world.nodes.values():
        for component in node.components.values():
            for field in component.optional_file_fields:
                load_for(node, component, field)
    return {
        "engine": simulation.physics.dynamics.engine.name,
        "engine_reason": simulation.physics.dynamics.chooser.reason,
        "steps": world.step,
        "time": round(time, 9),
        "state_hash": state_hash(simulation.app),
        "objects": {id: _describe(node, simulation) for id, node in world.nodes.items()},
        "contacts": [
            dict(zip(("step", "type", "a", "b", "trigger"), entry, strict=True)) for entry in journal.contacts
        ],
        "log": list(journal.log),
        "warnings": list(journal.warnings),
        "script_errors": [dataclasses.asdict(error) for error in journal.errors.values()],
    }


def _describe(node: Node, simulation: Simulation) -> dict[str, Any]:
    pose, state = node.pose, simulation.world.state
    entry: dict[str, Any] = {"name": node.name, "position": list(pose[:3]), "rotation": list(pose[3:])}
    solid = simulation.physics.solids.of.get(node)
    if not node.active:
        entry["enabled"] = False
    if "body" in node.components or (solid and solid.motion != "static" and solid.role != "trigger"):
        velocity = state.velocity[node.slot].tolist()
        entry.update(velocity=velocity[:3], angular_velocity=velocity[3:])
    if solid and solid.motion == "dynamic":
        entry.update(mass=solid.mass.mass, awake=bool(state.awake[node.slot]))
    for fields in simulation.app.all(ReportFields):
        if fields.key in node.components:
            entry.update(fields.describe(node))
    if solid:
        lower, upper = solid.bounds()
        entry["bounds"] = {"lower": list(lower), "upper": list(upper)}
    return entry
