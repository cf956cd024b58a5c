"""A glTF's primitives, as patches in the rest pose."""

from itertools import count, takewhile

import numpy as np

from jostle.components import JostleError
from jostle.components.limits import MAX_COORDINATE, MAX_MODEL_NODES
from jostle.systems.assets.gltf.document import Document
from jostle.systems.assets.gltf.entries import Entry, MalformedError
from jostle.systems.assets.gltf.materials import Materials, from_linear
from jostle.systems.assets.gltf.nodes import Nodes
from jostle.systems.assets.model_files import ModelFiles
from jostle.systems.assets.patches import Binding, Patch
from jostle.systems.assets.rig import NODE_WIDTH, Rig
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = _MODES = range(7)
_FEWEST_VERTICES = 200
"""What a morph target counts as, since reading even an empty one takes time."""


def read_gltf(files: ModelFiles) -> tuple[list[Patch], Rig]:
    try:
        # Numbers that overflow are refused once they are vertices.
        with np.errstate(all="ignore"):
            return _Reader(Document(files)).read()
    except MalformedError as error:
        kind = files.path.rpartition(".")[2].upper()
        raise JostleError(f'The mesh "{files.path}" is not a readable {kind} ({error}). Export it again.') from None


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document, self._materials, self._nodes = document, Materials(document), Nodes(document)
        self._rig = self._nodes.rig
        self._at_rest = self._rig.node_matrices(self._rig.rest[:, None])[:, 0]
        self._joints: dict[Entry, tuple[int, Array]] = {}
        """For a skin or a node: its first joint in the rig, and its joints' matrices at rest."""
        self._joint_nodes: list[int] = []
        self._inverse_binds = [self._rig.inverse_binds]

    def read(self) -> tuple[list[Patch], Rig]:
        patches = [self._patch(node, primitive) for node, primitive in self._placed_primitives()]
        self._rig.joints = np.array(self._joint_nodes, np.intp)
        self._rig.inverse_binds = np.concatenate(self._inverse_binds)
        return [patch for patch in patches if patch], self._rig

    def _placed_primitives(self) -> list[tuple[Entry, Entry]]:
        """They are all counted before any is read."""
        document, placed, triangles = self._document, list[tuple[Entry, Entry]](), 0
        for node in (node for node in self._nodes.shown if "mesh" in node):
            for primitive in document.follow(node, "mesh", "meshes").entries("primitives"):
                placed.append((node, primitive))
                if len(placed) > MAX_MODEL_NODES:
                    raise JostleError(
                        f'The mesh "{document.files.path}" has more than {MAX_MODEL_NODES:,} primitives. Join some.'
                    )
                if "POSITION" in (attributes := primitive.entry("attributes")):
                    source = (primitive, "indices") if "indices" in primitive else (attributes, "POSITION")
                    corners, mode = document.count(*source), primitive.choice("mode", _MODES, TRIANGLES)
                    triangles += corners // {TRIANGLES: 3, LINES: 2}.get(mode, 1)
                    document.files.check_count(triangles)
        return placed

    def _patch(self, node: Entry, primitive: Entry) -> Patch | None:
        document, attributes = self._document, primitive.entry("attributes")
        if "POSITION" not in attributes:
            document.files.drop("a primitive that has no positions")
            return None
        total = document.count(attributes, "POSITION")
        order = document.wholes(primitive, "indices", "SCALAR", total)[:, 0] if "indices" in primitive else None
        elements = _assemble(np.arange(total) if order is None else order, primitive.choice("mode", _MODES, TRIANGLES))
        if not len(elements):
            return None
        # Many primitives may share one large accessor, so each takes only the vertices that it uses.
        used, indices = np.unique(elements, return_inverse=True)
        vertices = _Vertices(document, total, used)
        points = vertices.read(attributes, "POSITION", "VEC3")
        patch = Patch(self._materials.of(primitive), points, indices.reshape(elements.shape), flat=True)
        if "NORMAL" in attributes:
            patch.normals = np.nan_to_num(vertices.read(attributes, "NORMAL", "VEC3"), posinf=0, neginf=0)
        if "COLOR_0" in attributes:
            patch.vertex_colors = from_linear(vertices.read(attributes, "COLOR_0", "VEC3", "VEC4"))
            if patch.shading.alpha_mode == "OPAQUE":
                patch.vertex_colors[:, 3] = 1
        self._read_uvs(patch, attributes, vertices)
        self._pose(patch, node, primitive, vertices)
        if not (np.abs(patch.vertices) <= MAX_COORDINATE).all():
            raise MalformedError(f"a vertex of {primitive.place} is not finite, or is too far away")
        return patch

    def _read_uvs(self, patch: Patch, attributes: Entry, vertices: "_Vertices") -> None:
        maps, sets = patch.shading.maps, {}
        for number in {0, *(texture.uv_set for texture in maps.values())}:
            if (key := f"TEXCOORD_{number}") in attributes:
                sets[number] = np.nan_to_num(vertices.read(attributes, key, "VEC2"), posinf=0, neginf=0)
        patch.map_uvs = {use: each.place(sets[each.uv_set]) for use, each in maps.items() if each.uv_set in sets}
        if len(patch.map_uvs) < len(maps):
            self._document.files.drop(f'a texture of "{patch.material}" whose coordinates are missing')
        patch.uvs = patch.map_uvs.get("color", sets[0] * (1, -1) + (0, 1) if 0 in sets else None)

    def _pose(self, patch: Patch, node: Entry, primitive: Entry, vertices: "_Vertices") -> None:
        """Applies the default morph weights, then the skin or the node's transform."""
        points, normals, weight_rows = patch.vertices, patch.normals, self._nodes.weights[node]
        targets = self._targets(primitive, vertices)
        moved = np.einsum("vtkc,t->kvc", targets, self._rig.rest[weight_rows][: targets.shape[1]])
        attributes = primitive.entry("attributes")
        if "skin" in node and "JOINTS_0" in attributes:
            first, at_rest = self._joints_of(self._document.follow(node, "skin", "skins"), is_skin=True)
            joints, weights = vertices.influences(attributes, len(at_rest))
            matrices = np.zeros((len(points), 3, 4))
            for column in range(joints.shape[1]):
                matrices += at_rest[joints[:, column], :3] * weights[:, column, None, None]
        else:
            first, at_rest = self._joints_of(node, is_skin=False)
            joints = np.broadcast_to(np.intp(0), (len(points), 4))
            weights, matrices = np.broadcast_to((1.0, 0.0, 0.0, 0.0), (len(points), 4)), at_rest[:, :3]
        # Cofactors carry normals as the inverse transpose does, and exist for a flattened node too.
        axes = matrices[:, :, :3].transpose(0, 2, 1)
        cofactors = arrays.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
        sign = -1.0 if np.sign(arrays.dot(cofactors[:, 0], axes[:, 0])).sum() < 0 else 1.0
        patch.indices = patch.indices[:, :: int(sign)]
        patch.vertices = np.einsum("...i,...ij->...j", points + moved[0], axes) + matrices[:, :, 3]
        if normals is not None:
            turned = np.einsum("...i,...ij->...j", normals + moved[1], cofactors) * sign
            patch.normals = np.nan_to_num(turned / arrays.lengths(turned)[:, None], posinf=0, neginf=0)
            normals = normals * sign
            targets[:, :, 1] *= sign
        if self._rig.clips:
            first_weight = weight_rows.start - len(self._rig.parents) * NODE_WIDTH
            patch.binding = Binding(points, normals, joints + first, weights, targets, first_weight)

    def _targets(self, primitive: Entry, vertices: "_Vertices") -> Array:
        listed = primitive.entries("targets")
        self._document.spend(len(listed) * max(len(vertices.used), _FEWEST_VERTICES) * 3)
        targets = np.zeros((len(vertices.used), len(listed), 2, 3))
        for number, target in enumerate(listed):
            for part, key in enumerate(("POSITION", "NORMAL")):
                if key in target:
                    targets[:, number, part] = np.nan_to_num(vertices.read(target, key, "VEC3"), posinf=0, neginf=0)
            if any(key.startswith(("TEXCOORD", "COLOR")) for key in target.data):
                self._document.files.drop("the colours and texture coordinates of its morph targets")
        return targets

    def _joints_of(self, owner: Entry, *, is_skin: bool) -> tuple[int, Array]:
        if owner not in self._joints:
            listed = self._document.all("nodes")
            joints = [listed[index] for index in owner.indices("joints", len(listed))] if is_skin else [owner]
            binds: Array = np.broadcast_to(np.eye(4), (len(joints), 4, 4))
            if is_skin and "inverseBindMatrices" in owner:
                binds = self._document.floats(owner, "inverseBindMatrices", "MAT4")[: len(joints)]
                if len(binds) < len(joints) or not np.isfinite(binds).all():
                    raise owner.problem("inverseBindMatrices", "must hold a finite matrix for each joint")
                binds = binds.reshape(-1, 4, 4).transpose(0, 2, 1)
            numbers = [self._nodes.number[joint] for joint in joints]
            self._joints[owner] = len(self._joint_nodes), self._at_rest[numbers] @ binds
            self._joint_nodes += numbers
            self._inverse_binds.append(binds)
        return self._joints[owner]


class _Vertices:
    """Reads attributes for the vertices that a primitive uses."""

    def __init__(self, document: Document, total: int, used: Slots) -> None:
        self._document, self._total, self.used = document, total, used

    def read(self, attributes: Entry, key: str, *types: str) -> Array:
        if (count := self._document.count(attributes, key)) < self._total:
            raise attributes.problem(key, f"has {count} elements for {self._total} vertices")
        return self._document.floats(attributes, key, *types, rows=self.used)

    def influences(self, attributes: Entry, joint_count: int) -> tuple[Slots, Array]:
        """Every set of joints and weights. Each vertex's weights add up to 1."""
        sets = list(takewhile(lambda number: f"JOINTS_{number}" in attributes, count()))
        joints = np.hstack([self.read(attributes, f"JOINTS_{number}", "VEC4") for number in sets])
        weights = np.hstack([self.read(attributes, f"WEIGHTS_{number}", "VEC4") for number in sets])
        weights = np.maximum(np.nan_to_num(weights, posinf=0), 0)
        weights[weights.sum(axis=1) == 0, 0] = 1
        # Exporters leave anything in a joint that has no weight.
        joints[weights == 0] = 0
        if not ((joints >= 0) & (joints < joint_count)).all():
            raise attributes.problem("JOINTS_0", f"names a joint that is not among the skin's {joint_count}")
        return joints.astype(np.intp), weights / weights.sum(axis=1, keepdims=True)


def _assemble(order: Slots, mode: int) -> Slots:
    """A row for each point, line or triangle."""
    if mode in (POINTS, LINES, TRIANGLES):
        width = {POINTS: 1, LINES: 2, TRIANGLES: 3}[mode]
        return order[: len(order) // width * width].reshape(-1, width)
    if mode in (LINE_LOOP, LINE_STRIP):
        return np.stack([order, np.roll(order, -1)], axis=1)[: None if mode == LINE_LOOP else -1]
    first = np.arange(max(len(order) - 2, 0))
    if mode == TRIANGLE_STRIP:
        return order[np.stack([first, first + 1 + first % 2, first + 2 - first % 2], axis=1)]
    return order[np.stack([first + 1, first + 2, first * 0], axis=1)]
