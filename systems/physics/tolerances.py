"""Every distance and speed that physics treats as small, as a multiple of one length.

That length is a metre, which is `1 / physics.scale` world units. The 3D engines shorten it to suit their thinnest
dynamic body (`Engine3D.length_unit`). Speeds are in lengths a second.
"""

REST_OVERLAP = 0.0005
"""Of a body at rest, on Bullet."""
RAPIER_OVERLAP = 0.001
PYMUNK_OVERLAP = 0.002
DEEP_OVERLAP = 0.005
"""Resolving more than this in one step visibly throws a body."""
FLUSH = 0.001
"""Faces this far apart count as coplanar."""
MESH_MARGIN = 0.002
"""A little more than Bullet's collision margin on a mesh."""
LEVEL = 0.003
"""Bullet's collision margins, plus how far a resting body sinks between steps."""
CONTACT_BEGIN, CONTACT_END = 0.002, 0.01
"""The gaps within which Bullet's contacts begin, and beyond which they end."""
PREDICTION, RECYCLING = 0.005, 0.01
"""The gap within which an engine makes a contact, and the movement within which Rapier reuses one."""
CONTACT_MARGIN = 0.02
"""The gap within which contact tests find points, and a contact outlasts the rebuilding of a body."""
WAKE_MARGIN = 0.05
"""Sleepers this near to a solid that moved are woken."""
JOINT_ERROR = 0.01
"""A joint that has opened this far is overloaded."""

SLEEP_SPEED = 0.01
"""Also in radians a second. Anything faster is visible, and so stays awake."""
PYMUNK_SLEEP_SPEED = 0.005
EDGE_KICK_SPEED = 0.03
"""What a ball's spin may add along the normal of a mesh's contact."""
GHOST_JOLT_SPEED = 0.04
"""The least change of velocity that a ghost contact is blamed for."""
LANDING_SPEED = 0.5
"""A body that comes down faster is landing, not sliding."""
HARD_LANDING_SPEED = 2.0
JOINT_RECOVERY_SPEED = 20.0
"""At which a joint that was torn apart, as by a teleport, closes again on pymunk."""
