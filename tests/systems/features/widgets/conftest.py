import pytest

import jostle

REPORTS = """
function onClick() print(gameObject.getId() .. " click") end
function onChange(value) print(gameObject.getId() .. " " .. tostring(value)) end
function onSubmit(value) print(gameObject.getId() .. " submit " .. value) end
"""


class Menu:
    """A game in an 800 by 600 window. Each control without a script prints its callbacks."""

    def __init__(self, objects, folder, window=None, options=None, **scene):
        self.scene = {
            "window": {"size": [800, 600], **(window or {})},
            "objects": list(map(scripted, objects)),
            **scene,
        }
        self.game = jostle.Game(self.scene, folder=folder, **options or {})
        self.game.step()

    def send(self, *events, steps=1):
        """Gives what was printed."""
        self.game.input.feed_tables(events)
        self.game.step(steps)
        printed = list(self.game.journal.log)
        self.game.journal.log.clear()
        return printed

    def keys(self, *keys):
        return [line for key in keys for event in ({"press": key}, {"release": key}) for line in self.send(event)]

    def point(self, id, across=0.5):
        x, y, width, height = self.rect(id)
        return [x + across * width, y + height / 2]

    def click(self, id, across=0.5):
        return self.send({"mouse": self.point(id, across)}) + self.keys("mouse_left")

    def rect(self, id):
        return self.game.object(id).rect

    @property
    def focus(self):
        return next((each.id for each in self.game.objects() if each.has_focus), None)

    @property
    def usable(self):
        return [control.object.id for control in self.game.controls()]


def scripted(table):
    table = {**table, "children": list(map(scripted, table.get("children", ())))}
    return {"script": {"source": REPORTS}, **table} if table.keys() & {"button", "slider", "text_input"} else table


@pytest.fixture
def menu(tmp_path):
    made = []

    def start(*objects, **scene):
        made.append(Menu(objects, tmp_path, **scene))
        return made[-1]

    yield start
    errors = [str(error) for each in made for error in each.game.journal.errors.values()]
    for each in made:
        each.game.close()
    assert not errors
