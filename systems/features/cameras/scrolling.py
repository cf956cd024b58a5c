"""The dead zone and the bounds of a `follow_2d` camera."""

from jostle.components import Camera
from jostle.components.camera import Corners
from jostle.components.spatial import Vec
from jostle.systems.features.cameras.framing import box_of
from jostle.systems.world.view_hints import ViewHint
from jostle.systems.world.world import World


def dragged(zone: Vec, subject: Vec, size: tuple[float, float]) -> Vec:
    """The middle of the dead zone, moved just enough to hold the subject."""
    x, y = (min(max(zone[i], subject[i] - size[i] / 2), subject[i] + size[i] / 2) for i in (0, 1))
    return x, y, subject[2]


def confined(centre: Vec, half: tuple[float, float], bounds: Corners | None) -> Vec:
    """Bounds that are smaller than the view are kept in its middle."""
    if bounds is None:
        return centre
    x, y = (
        min(max(centre[i], low + half[i]), high - half[i]) if high - low > 2 * half[i] else (low + high) / 2
        for i, (low, high) in enumerate(zip(*bounds, strict=True))
    )
    return x, y, centre[2]


def bounds_of(camera: Camera, world: World, hints: list[ViewHint]) -> Corners | None:
    if not isinstance(camera.bounds, str):
        return camera.bounds
    node = world.nodes.get(camera.bounds)
    box = None if node is None else box_of(world, node, hints)
    if box is None:
        world.journal.warn(f'camera.bounds: "{camera.bounds}" is not a tile map or a shape. Name one, or give corners.')
        return None
    (left, bottom, _), (right, top, _) = box.tolist()
    return (left, bottom), (right, top)
