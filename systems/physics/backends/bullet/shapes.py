"""From a solid's parts to pybullet's bodies."""

import math
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from jostle.components.spatial import NO_ROTATION, ORIGIN, ZERO, Pose, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.convex import Ball, Box, Capsule, Cylinder, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.backends.bullet.client import pb
from jostle.systems.physics.solid import Part, Solid

Kind = Literal["rigid", "driven", "planar"]
"""A plain rigid body; a multibody with a fixed base, whose velocity contacts feel; or a chain of joints in XY."""

_Z_TO_Y: Pose = (0.0, 0.0, 0.0, -math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5))
"""Bullet's capsules and cylinders lie along Z."""
_MOST_VERTICES = 8_000 if sys.platform == "darwin" else 130_000
"""What one call can upload."""
_EDGE_RADIUS = 0.08
_TINY_OFFSET: Pose = (1e-12, 0.0, 0.0, *NO_ROTATION)
"""An offset that only makes Bullet put a compound around a shape."""
_LONG = 1.0
"""Half the length of a dynamic box that others have room to slide along."""
_FOOT = 0.69
"""Half the side of a square that fits within a circle of radius 1."""
_BATCH, _FAR = 1000, 1e10
_FLAGS = pb.URDF_ENABLE_SLEEPING | pb.URDF_IGNORE_VISUAL_SHAPES


def native_frame(solid: Solid) -> tuple[Pose, Vec]:
    """The frame whose pose Bullet holds, within the object's, and the inertia about its axes."""
    mass = solid.mass
    frame: Pose = (*mass.centre, *mass.axes)
    if len(solid.parts) == 1 and isinstance(solid.parts[0].form, Capsule | Cylinder):
        x, y, z = mass.inertia
        return vectors.compose(frame, _Z_TO_Y), (x, z, y)
    return (ORIGIN if frame == ORIGIN else frame), mass.inertia


def planar_axes(solid: Solid, pose: Pose) -> list[Vec]:
    """The world's X, Y and Z in a body's own frame: two to slide along, and one to turn about if it may."""
    axes = [vectors.unrotate(pose[3:], axis) for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))]
    return axes[:2] if solid.lock_rotation else axes


class Shapes:
    """pybullet never frees a shape, so each is made once."""

    def __init__(self, client: int) -> None:
        self._client = client
        self._made: dict[tuple[Form, Pose, float, bool], list[int]] = {}
        self._expected: Counter[Form] = Counter()
        self._spare: dict[int, list[int]] = {}
        """By shape: static bodies that were made in a batch, and are yet to be placed."""
        self.on_triangles = False
        """Whether boxes are to have the faces and edges that make them steady on a mesh, at a slower spawn."""
        self.memory = 0
        """Roughly how many bodies' worth of memory has been taken."""

    def forget(self) -> None:
        self._made, self._spare, self.memory = {}, {}, 0
        self._expected.clear()

    def expect(self, statics: Iterable[Solid]) -> None:
        """Lets these be made in batches, which cost a fifth as much a body."""
        self._expected = Counter(solid.parts[0].form for solid in statics if _is_plain(solid))

    def margin(self, solid: Solid) -> float:
        """The radius that rounds the edges of a cylinder or a hull, so that it rides over those between triangles."""
        form = solid.parts[0].form
        rounded = (
            self.on_triangles and solid.dynamic and len(solid.parts) == 1 and isinstance(form, Cylinder | Polytope)
        )
        return form.inner * _EDGE_RADIUS if rounded and form.inner > form.reach / 100 else 0.0

    def create(self, solid: Solid, kind: Kind, frame: Pose, pose: Pose, mass: float) -> list[tuple[int, Part]]:
        """Bodies with `frame` at `pose`, each with the part that gives its friction. Only a mesh takes several."""
        axes = planar_axes(solid, pose) if kind == "planar" else []
        form = solid.parts[0].form
        compound = len(solid.parts) > 1 and not isinstance(form, TriangleMesh)
        if compound or (self.on_triangles and solid.dynamic and isinstance(form, Box)):
            return [(self._load(_urdf(solid, frame, axes, mass), kind, pose, solid), solid.parts[0])]
        if kind == "rigid" and not mass and self._expected[form] and _is_plain(solid):
            (shape,) = self._shapes_of(form, _within(frame, solid.parts[0]), 0.0, False)
            return [(self._static(form, shape, pose), solid.parts[0])]
        return [
            (self._body(shape, kind, pose, axes, mass), part)
            for part in solid.parts
            for shape in self._shapes_of(part.form, _within(frame, part), self.margin(solid), solid.dynamic)
        ]

    def _static(self, form: Form, shape: int, pose: Pose) -> int:
        count = min(self._expected[form], _BATCH)
        self._expected[form] -= 1
        if not self._spare.get(shape):
            if count == 1:
                return self._body(shape, "rigid", pose, [], 0.0)
            # Far off and apart, so that they meet nothing until they are placed.
            places = [(_FAR + 4 * form.reach * index, _FAR, _FAR) for index in range(count)]
            options = {"batchPositions": places, "useMaximalCoordinates": True, "flags": _FLAGS}
            self._spare[shape] = list(pb.createMultiBody(0.0, shape, physicsClientId=self._client, **options))[::-1]
        self.memory += 1
        body = self._spare[shape].pop()
        pb.resetBasePositionAndOrientation(body, pose[:3], pose[3:], self._client)
        return body

    def _body(self, shape: int, kind: Kind, pose: Pose, axes: list[Vec], mass: float) -> int:
        self.memory += 1 + len(axes)
        options: dict[str, Any] = {"baseMass": mass, "baseCollisionShapeIndex": shape}
        if count := len(axes):
            options = {
                "linkMasses": [0.0] * (count - 1) + [mass],
                "linkCollisionShapeIndices": [-1] * (count - 1) + [shape],
                "linkVisualShapeIndices": [-1] * count,
                "linkPositions": [ZERO] * count,
                "linkOrientations": [NO_ROTATION] * count,
                "linkInertialFramePositions": [ZERO] * count,
                "linkInertialFrameOrientations": [NO_ROTATION] * count,
                "linkParentIndices": list(range(count)),
                "linkJointTypes": [pb.JOINT_PRISMATIC, pb.JOINT_PRISMATIC, pb.JOINT_REVOLUTE][:count],
                "linkJointAxis": axes,
            }
        if kind == "rigid":
            options["useMaximalCoordinates"] = True
        body: int = pb.createMultiBody(
            basePosition=pose[:3], baseOrientation=pose[3:], flags=_FLAGS, physicsClientId=self._client, **options
        )
        return body

    def _load(self, urdf: str, kind: Kind, pose: Pose, solid: Solid) -> int:
        """Only a file can give a body more than sixteen parts, or a box its faces."""
        self.memory += 4 + len(solid.parts)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "compound.urdf")
            path.write_text(urdf)
            for hull, number in _hulls(solid).items():
                path.with_name(f"{number}.obj").write_text(_obj(hull))
            body: int = pb.loadURDF(
                *(str(path), pose[:3], pose[3:]),
                useMaximalCoordinates=kind == "rigid",
                flags=_FLAGS | pb.URDF_USE_IMPLICIT_CYLINDER | pb.URDF_INITIALIZE_SAT_FEATURES * self.on_triangles,
                physicsClientId=self._client,
            )
        return body

    def _shapes_of(self, form: Form, offset: Pose, margin: float, dynamic: bool) -> list[int]:
        key = form, offset, margin, dynamic
        if key not in self._made:
            if isinstance(form, Box) and offset is ORIGIN and (not dynamic or max(form.half) > _LONG):
                # Only a compound drops stale contact points before it adds new ones. Otherwise they crowd out
                # the corners of a box that slides on this one, which then rocks and veers.
                offset = _TINY_OFFSET
            if isinstance(form, Cylinder) and dynamic and not margin:
                self._made[key] = [self._cylinder_with_box(form, offset)]
            else:
                self._made[key] = [
                    pb.createCollisionShape(physicsClientId=self._client, **options)
                    for options in _options(form, offset, margin)
                ]
            self.memory += 3 + (len(form.triangles) // 4 if isinstance(form, TriangleMesh | Polytope) else 0)
        return self._made[key]

    def _cylinder_with_box(self, cylinder: Cylinder, offset: Pose) -> int:
        """A cylinder finds one contact point a step, and so totters on its end. A box within it finds four."""
        shape: int = pb.createCollisionShapeArray(
            [pb.GEOM_CYLINDER, pb.GEOM_BOX],
            radii=[cylinder.rim] * 2,
            lengths=[2 * cylinder.half_height] * 2,
            halfExtents=[(_FOOT * cylinder.rim, _FOOT * cylinder.rim, cylinder.half_height)] * 2,
            collisionFramePositions=[offset[:3]] * 2,
            collisionFrameOrientations=[offset[3:]] * 2,
            physicsClientId=self._client,
        )
        return shape


def _is_plain(solid: Solid) -> bool:
    return len(solid.parts) == 1 and solid.parts[0].offset is ORIGIN and not solid.members


def _within(frame: Pose, part: Part) -> Pose:
    offset = vectors.compose(part.offset, _Z_TO_Y) if isinstance(part.form, Capsule | Cylinder) else part.offset
    if frame is not ORIGIN:
        offset = vectors.relative(frame, offset)
    # A shape that is exactly at the origin needs no compound around it.
    return ORIGIN if max(map(abs, offset[:6])) < 1e-12 else offset


def _options(form: Form, offset: Pose, margin: float) -> list[dict[str, Any]]:
    if isinstance(form, TriangleMesh):
        pieces = []
        for first in range(0, len(form.triangles), _MOST_VERTICES // 3):
            used, indices = np.unique(form.triangles[first : first + _MOST_VERTICES // 3].ravel(), return_inverse=True)
            pieces.append({"vertices": form.vertices[used].tolist(), "indices": indices.tolist()})
        return [{"shapeType": pb.GEOM_MESH, "flags": pb.GEOM_CONCAVE_INTERNAL_EDGE, **piece} for piece in pieces]
    if isinstance(form, Polytope):
        vertices = _inset(form, margin) if margin else form.vertices
        vertices = vertices[:: math.ceil(len(vertices) / _MOST_VERTICES)]
        moved = arrays.rotate(np.array(offset[3:]), vertices) + offset[:3]
        return [{"shapeType": pb.GEOM_MESH, "vertices": moved.tolist()}]
    options: dict[str, Any]
    if isinstance(form, Box):
        options = {"shapeType": pb.GEOM_BOX, "halfExtents": form.half}
    elif isinstance(form, Capsule):
        options = {"shapeType": pb.GEOM_CAPSULE, "radius": form.radius, "height": 2 * form.half_height}
    elif isinstance(form, Cylinder):
        options = {"shapeType": pb.GEOM_CYLINDER, "radius": form.rim, "height": 2 * form.half_height}
    else:
        options = {"shapeType": pb.GEOM_SPHERE, "radius": form.radius}
    return [{"collisionFramePosition": offset[:3], "collisionFrameOrientation": offset[3:], **options}]


def _inset(hull: Polytope, depth: float) -> Array:
    """Bullet adds a hull's margin on the outside."""
    # In the dual hull, each face is a corner and each corner a face.
    dual = Polytope(hull.normals / (hull.offsets - depth - hull.normals @ hull.centroid)[:, None])
    corners = dual.normals / dual.offsets[:, None]
    distinct = np.unique(np.round(corners / hull.reach, 9), axis=0, return_index=True)[1]
    inset: Array = corners[distinct] + hull.centroid
    return inset


def _hulls(solid: Solid) -> dict[Polytope, int]:
    """With the number of each one's file. A map's slopes are a few forms, many times over."""
    return {part.form: number for number, part in enumerate(solid.parts) if isinstance(part.form, Polytope)}


def _urdf(solid: Solid, frame: Pose, axes: list[Vec], mass: float) -> str:
    hulls = _hulls(solid)
    # The reader breaks any line after 8,192 characters.
    shapes = "\n".join(_collision(part.form, _within(frame, part), hulls) for part in solid.parts)
    lines = [_link(number, 0.0, "") for number in range(len(axes))]
    lines.append(_link(len(axes), mass, shapes))
    for number, axis in enumerate(axes):
        lines.append(
            f'<joint name="j{number}" type="{"prismatic" if number < 2 else "continuous"}">'
            f'<parent link="l{number}"/><child link="l{number + 1}"/><axis xyz="{_words(axis)}"/>'
            '<limit lower="1" upper="-1" effort="0" velocity="0"/></joint>'
        )
    return f'<robot name="compound">{"".join(lines)}</robot>'


def _link(number: int, mass: float, shapes: str) -> str:
    inertia = f'<inertia ixx="{mass}" iyy="{mass}" izz="{mass}" ixy="0" ixz="0" iyz="0"/>'
    return f'<link name="l{number}"><inertial><mass value="{mass}"/>{inertia}</inertial>{shapes}</link>'


def _obj(hull: Polytope) -> str:
    rows = (("v", hull.vertices), ("f", hull.triangles + 1))
    return "".join(f"{letter} {_words(row)}\n" for letter, table in rows for row in table.tolist())


def _collision(form: Form, offset: Pose, hulls: dict[Polytope, int]) -> str:
    if isinstance(form, Polytope):
        shape = f'mesh filename="{hulls[form]}.obj"'
    elif isinstance(form, Box):
        shape = f'box size="{_words(vectors.scaled(form.half, 2))}"'
    elif isinstance(form, Capsule):
        shape = f'capsule radius="{form.radius}" length="{2 * form.half_height}"'
    elif isinstance(form, Cylinder):
        shape = f'cylinder radius="{form.rim}" length="{2 * form.half_height}"'
    else:
        assert isinstance(form, Ball)
        shape = f'sphere radius="{form.radius}"'
    a, _, _, d, e, f, g, h, i = vectors.matrix_of(offset[3:])
    level = math.hypot(a, d)
    roll, yaw = (math.atan2(h, i), math.atan2(d, a)) if level > 1e-7 else (math.atan2(-f, e), 0.0)
    origin = f'<origin xyz="{_words(offset[:3])}" rpy="{_words((roll, math.atan2(-g, level), yaw))}"/>'
    return f"<collision>{origin}<geometry><{shape}/></geometry></collision>"


def _words(numbers: Iterable[float]) -> str:
    return " ".join(map(str, numbers))
