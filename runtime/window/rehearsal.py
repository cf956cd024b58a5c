"""Draws once, unseen, what a scene may show later, so that no shader is compiled in the middle of play."""

from contextlib import closing

from jostle.components import Component, Identity, Light, MapObject, Model, Particles, Transform
from jostle.components.blueprint import Blueprint
from jostle.runtime.scenes.manager import scratch_run
from jostle.runtime.scenes.simulation import Simulation
from jostle.runtime.scenes.warming import try_out
from jostle.systems.assets.models import read_model
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.rendering import appearance
from jostle.systems.rendering.draw_list import PANEL, DrawList
from jostle.systems.rendering.lighting import lighting_of
from jostle.systems.rendering.quality import Quality
from jostle.systems.rendering.render_scene import RenderScene
from jostle.systems.rendering.renderer import Frame, Renderer

_SIZE = (16, 16)
_MOST_SAMPLES = 200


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
    blueprints = [Blueprint(Identity(), Transform(), parts) for parts in samples.values()]
    try_out(simulation, scratch_run(), blueprints, lambda scratch: _draw(scratch, renderer, quality, lightings))


def _draw(scratch: Simulation, renderer: Renderer, quality: Quality, lightings: set[bool]) -> None:
    with closing(RenderScene(scratch.app)) as shown:
        for _ in range(2):
            shown.update(1.0)
            draw = DrawList(scratch.app[Cameras].view(1.0), _SIZE)
            draw.boxes((0, 0, 1, 1), PANEL)
            for lit in lightings:
                renderer.draw(Frame(shown, draw, draw, draw, scratch.scene.window, lit), _SIZE, quality)
            # A model that plays a clip has another shader.
            still = [model for _, model in scratch.world.each(Model) if model.file and model.animation is None]
            for model in still:
                model.animation = next(iter(read_model(scratch.scene.folder, str(model.file)).rig.clips), None)
            if not any(model.animation for model in still):
                break
