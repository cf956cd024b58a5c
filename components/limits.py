"""The sizes past which input is refused."""

MAX_SCENE_BYTES = 64 * 1024 * 1024
MAX_OBJECTS = 200_000
MAX_SPAWNS_A_STEP = 60_000
"""By all the copies of one script."""
MAX_NESTING = 64
MAX_INCLUDES = 256
MAX_POLYGON_VERTICES = 2000
MAX_DATA_BYTES = 2 * 1024 * 1024
MAX_TRIANGLES = 1_000_000
MAX_MODEL_NODES = 65_536
MAX_MODEL_NUMBERS = 72_000_000
"""In one glTF's vertices, morph targets and clips together."""
MAX_HULL_VERTICES = 5_000
"""A hull with more corners keeps those that matter most."""
MAX_TILES = 16_777_216
"""Cells of one tile map, over all of its layers."""
MAX_MAP_LAYERS = 256
MAX_MAP_SHAPES = 200_000
"""That collide in one tile map. Like tiles side by side count as one."""
MAX_POSED_NODES = 250_000
"""Of all the animated models in a frame."""
MAX_SOFT_VERTICES = 100_000
MAX_PARTICLES = 100_000
MAX_LUA_BYTES = 256 * 1024 * 1024
MAX_CALLBACK_SECONDS = 2.0
MAX_COORDINATE = 1e9
MAX_MAGNITUDE = 1e15
"""For forces and masses, which are far larger than lengths."""
MAX_SPEED = 1e6
MIN_SIZE = 1e-4
MAX_SIZE = 1e6
MAX_LAYERS = 16
MAX_SPRITE_FRAMES = 100_000
"""In one sheet, and in its animations."""
MAX_SPRITE_IMAGES = 1000
"""In one animation."""
MAX_PATH_POLYGONS = 100_000
MAX_PATH_TILES = 500
"""Of the navigation mesh, in one search."""
MAX_EXPORTED_FILES = 50_000
MAX_VOICES = 32
MAX_BUSES = 64
MAX_CLUSTER_BYTES = 512 * 2**20
MAX_RECORDED_SECONDS = 1800
"""Of sound, which `--audio` holds in memory."""
