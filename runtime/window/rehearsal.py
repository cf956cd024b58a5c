"""Draws once, unseen, what a scene may show later, so that no shader is compiled in the middle of play."""

from contextlib import closing, suppress
from dataclasses import replace

from jostle.components import Component, Identity, JostleError, Light, MapObject, Model, Particles, Transform
from jostle.components.blueprint import Blueprint
from jostle.runtime.scenes.manager import scratch_run
from jostle.runtime.scenes.simulation import Simulation
from jostle.systems.assets.models import read_model
from jostle.systems.base.game_lock import turn
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.rendering import appearance
from jostle.systems.rendering.draw_list import PANEL, DrawList
from jostle.systems.rendering.lighting import lighting_of
from jostle.systems.rendering.quality import Quality
from jostle.systems.rendering.render_scene import RenderScene
from jostle.systems.rendering.renderer import Frame, Renderer

_SIZE = (16, 16)
_MOST_SAMPLES = 200
_SPACING = 100.0


def rehearse(simulation: Simulation, frame: Frame, renderer: Renderer, quality: Quality) -> None:
    """It draws into a corner of the window, so call it just before drawing `frame`."""
    scene, nodes = simulation.scene, simulation.world.nodes
    waiting = [entry for entry in scene.objects if (node := nodes.get(str(entry.identity.id))) and not node.active]
    later = [part for entry in (*scene.prefab_objects(), *waiting) for part in entry.components]
    # A scene's first point light changes the shader of every shape.
    lit = bool(len(lighting_of(frame.scene, frame.draw.view).lights))
    lightings = {lit, lit or any(isinstance(part, Light) for part in later)}
    if len(lightings) > 1:
        renderer.draw(frame._replace(lit=True), _SIZE, quality)
    keys = {*appearance.KEYS, *(key for plugin in frame.scene.plugins for key in plugin.keys)} - {MapObject.key}
    samples: dict[str, list[Component]] = {}
    for entry in (*scene.prefab_objects(), *waiting):
        parts = [part.copy() for part in entry.components if isinstance(part, Component) and part.key in keys]
        if parts and len(samples) < _MOST_SAMPLES:
            samples.setdefault(repr(parts), parts)
    for part in (*later, *(part for _, part in simulation.world.each(Particles))):
        if isinstance(part, Particles):
            samples.setdefault(f"particles {part.texture}", [Particles(burst=1, texture=part.texture)])
    if samples:
        with turn():
            _draw_samples(simulation, list(samples.values()), renderer, quality, lightings)
            simulation.world.ecs.select()


def _draw_samples(
    simulation: Simulation, samples: list[list[Component]], renderer: Renderer, quality: Quality, lightings: set[bool]
) -> None:
    """In a scratch world. What is refused there is refused again, with its message, if the game spawns it."""
    run = scratch_run()
    run.engine = simulation.physics.dynamics.engine.name
    empty = replace(simulation.scene, objects=[], prefabs={})
    with suppress(JostleError), closing(Simulation(empty, run)) as scratch:
        for number, parts in enumerate(samples):
            with suppress(JostleError):
                scratch.spawner.create([Blueprint(Identity(), Transform(position=(number * _SPACING, 0, 0)), parts)])
        scratch.step()
        with closing(RenderScene(scratch.app)) as shown:
            for _ in range(2):
                shown.update(1.0)
                draw = DrawList(scratch.app[Cameras].view(1.0), _SIZE)
                draw.boxes((0, 0, 1, 1), PANEL)
                for lit in lightings:
                    renderer.draw(Frame(shown, draw, draw, draw, empty.window, lit), _SIZE, quality)
                # A model that plays a clip has another shader.
                still = [model for _, model in scratch.world.each(Model) if model.file and model.animation is None]
                for model in still:
                    model.animation = next(iter(read_model(empty.folder, str(model.file)).rig.clips), None)
                if not any(model.animation for model in still):
                    break
