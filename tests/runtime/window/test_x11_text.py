"""Typing on X11 is mended through private parts of pyglet. test_menus.py types through them."""

import ast
import hashlib
import sys
from importlib.metadata import distribution

from jostle.runtime.window.x11_text import mend_typing


def test_the_private_parts_of_pyglet_are_as_they_were_when_it_was_written():
    """If this fails, read x11_text.py against the new pyglet, and drop what that has mended itself."""
    source = distribution("pyglet").locate_file("pyglet/window/xlib/__init__.py").read_text("utf-8")
    functions = {node.name: node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)}
    look_up = ast.get_source_segment(source, functions["_event_text_symbol"])
    assert hashlib.sha256(look_up.encode()).hexdigest()[:12] == "47c27d0dd1b9"
    assert "text, symbol = self._event_text_symbol(ev)" in ast.get_source_segment(source, functions["_event_key_view"])
    made = ast.get_source_segment(source, functions["_create"])
    assert "self._window = xlib.XCreateWindow(" in made and "self._x_display = " in made


def test_another_systems_window_is_left_alone(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyglet.libs.x11", None)
    parts = dict.fromkeys(("_event_text_symbol", "_window", "_x_display"), print)
    for module in ("win32", "cocoa", "headless"):
        mend_typing(window := type("Window", (), {**parts, "__module__": f"pyglet.window.{module}"})())
        assert not vars(window)
