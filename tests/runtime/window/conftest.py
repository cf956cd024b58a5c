import pytest
import tomlkit

import jostle
from jostle.runtime.window.capture import OffscreenRenderer
from screens import Desk, pixels, require_opengl, xvfb

SIZE = (240, 160)
PIXELS_A_METRE = 20


class Studio:
    """A game seen along -Z with no perspective, on black: a metre is 20 pixels, and the origin is in the middle."""

    def __init__(self, game, views):
        self.game, self.offscreen = game, OffscreenRenderer(game, views)

    def frame(self):
        return pixels(self.offscreen.image())

    def step(self, count):
        for _ in range(count):
            self.game.step()
            self.offscreen.observe()
        return self.frame()

    @staticmethod
    def at(frame, x, y):
        return frame[round(SIZE[1] / 2 - y * PIXELS_A_METRE), round(SIZE[0] / 2 + x * PIXELS_A_METRE)]

    @staticmethod
    def extent(mask):
        """Left, bottom, right and top of some pixels, in metres."""
        rows, columns = mask.nonzero()
        assert len(rows), "No pixel matches."
        left, right = columns.min() - SIZE[0] / 2, columns.max() + 1 - SIZE[0] / 2
        bottom, top = SIZE[1] / 2 - rows.max() - 1, SIZE[1] / 2 - rows.min()
        return [edge / PIXELS_A_METRE for edge in (left, bottom, right, top)]


@pytest.fixture
def studio(tmp_path):
    require_opengl()
    made = []

    def start(*objects, views=(), gravity=0, background="#000000", above=False, camera=True, engine=None):
        """From `above`, the picture's Y is the world's -Z."""
        pose = {"position": [0, 20, 0], "rotation": [-90, 0, 0]} if above else {"position": [0, 0, 20]}
        eye = [{**pose, "camera": {"orthographic_size": SIZE[1] / 2 / PIXELS_A_METRE}}] if camera else []
        window = {"size": SIZE, "background": background}
        scene = {"window": window, "physics": {"gravity": [0, -gravity, 0]}, "objects": [*eye, *objects]}
        made.append(Studio(jostle.Game(scene, folder=tmp_path, engine=engine), views))
        return made[-1]

    yield start
    for entry in made:
        entry.offscreen.close()
        entry.game.close()


@pytest.fixture(scope="session")
def display():
    require_opengl()
    with xvfb() as environment:
        yield environment


@pytest.fixture(scope="session")
def _desk(display):
    desk = Desk(display)
    yield desk
    desk.close()


@pytest.fixture
def window(_desk, tmp_path):
    """Opens a real window on some objects, or on the text of a scene. Its file is main.toml in `tmp_path`."""

    def start(*objects, text=None, size=(480, 320), options=None, **scene):
        text = text or tomlkit.dumps({"window": {"size": list(size)}, **scene, "objects": list(objects)})
        (tmp_path / "main.toml").write_text(text)
        _desk.open(tmp_path / "main.toml", **options or {})
        return _desk

    yield start
    _desk("stop()")
