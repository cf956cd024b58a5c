"""Every soft body's arrays, end to end, so that one call of a kernel steps them all."""

import numpy as np

from jostle.systems.features.soft_bodies.body import SoftBodyState
from jostle.systems.features.soft_bodies.records import Table
from jostle.systems.features.soft_bodies.shells import tree_size


class Pool:
    """Made anew when a body comes, goes or changes its settings. The bodies are left with views into it."""

    def __init__(self, members: list[SoftBodyState]) -> None:
        self.members = members
        self.bodies = bodies = joined([member.record for member in members])
        self.x = np.concatenate([member.x for member in members])
        self.previous = np.concatenate([member.previous for member in members])
        self.vertices = joined([member.vertices for member in members])
        edges, self.tets = joined([m.edges for m in members]), joined([m.tets for m in members])
        triangles = np.concatenate([member.mesh.triangles for member in members])
        counts = {
            "vertex": [len(member.x) for member in members],
            "edge": [len(member.edges) for member in members],
            "tet": [len(member.tets) for member in members],
            "triangle": [len(member.mesh.triangles) for member in members],
            "box": [tree_size(len(member.mesh.triangles)) for member in members],
        }
        for name, sizes in counts.items():
            bodies[f"end_{name}"] = np.cumsum(sizes)
            bodies[f"first_{name}"] = bodies[f"end_{name}"] - sizes
        bodies["end_skin_edge"] = bodies["first_edge"] + [member.mesh.skin_edges for member in members]
        firsts = bodies["first_vertex"]
        triangles += np.repeat(firsts, counts["triangle"])[:, None]
        for table, name, corners in ((edges, "edge", "ab"), (self.tets, "tet", "abcd")):
            for corner in corners:
                table[corner] += np.repeat(firsts, counts[name]).astype(np.uint32)
        self.arrays = (self.x, self.vertices, edges, triangles, np.zeros((sum(counts["box"]), 6)))
        """What the kernels call the pool: positions, vertices, edges, triangles, and the boxes of the trees."""
        for index, (member, first) in enumerate(zip(members, firsts.tolist(), strict=True)):
            own = slice(first, first + len(member.x))
            member.x, member.previous, member.vertices = self.x[own], self.previous[own], self.vertices[own]
            member.record = bodies[index : index + 1]


def joined(tables: list[Table]) -> Table:
    """As bytes, because numpy compares the fields of each table that it joins, which is slow."""
    return np.concatenate([table.view(np.uint8) for table in tables]).view(tables[0].dtype)
