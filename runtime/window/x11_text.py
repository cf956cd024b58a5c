"""Mends how pyglet turns X11's keys into letters."""

from ctypes import byref
from typing import Any

_PRIVATE = ("_event_text_symbol", "_window", "_x_display")


def mend_typing(window: Any) -> None:
    """Does nothing on other systems, or where pyglet's private parts are no longer as expected."""
    if type(window).__module__ != "pyglet.window.xlib" or not all(hasattr(window, name) for name in _PRIVATE):
        return
    from pyglet.libs.x11 import xlib

    look_up = window._event_text_symbol

    def decoded(event: Any) -> Any:
        try:
            return look_up(event)
        except UnicodeDecodeError as error:  # A letter past ASCII, in a locale that is not UTF-8.
            return error.object.decode("latin-1"), None
        except TypeError:  # It cannot take a letter that is composed of several characters.
            return None, None

    def text_and_symbol(event: Any) -> Any:
        # Keys come to the inner window while the pointer is over it, and accents are composed only for the outer.
        event.xany.window = window._window
        text, symbol = decoded(event)
        # A composed letter is put first in the queue, as a key with no code. pyglet would take later keys before it.
        if xlib.XQLength(display := window._x_display):
            xlib.XPeekEvent(display, byref(following := xlib.XEvent()))
            if following.type == xlib.KeyPress and not following.xkey.keycode:
                xlib.XNextEvent(display, byref(following))
                text = decoded(following)[0]
        return text, symbol

    window._event_text_symbol = text_and_symbol
