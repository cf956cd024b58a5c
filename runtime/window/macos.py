"""Cmd-Q and the Dock's Quit, which would otherwise end the process at once, before anything is written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_TERMINATE_CANCEL = 0


@contextmanager
def quit_handled_by(on_quit: Callable[[], object]) -> Iterator[None]:
    """Stands in for pyglet's application delegate."""
    from pyglet.libs.darwin import cocoapy

    objc: Any = cocoapy
    application = objc.ObjCClass("NSApplication").sharedApplication()
    delegate = _delegate_class(objc)[0].alloc().init()
    delegate.on_quit, delegate.original = on_quit, application.delegate()
    application.setDelegate_(delegate)
    try:
        yield
    finally:
        application.setDelegate_(delegate.original)


@cache
def _delegate_class(objc: Any) -> tuple[Any, Any]:
    """The class, and its definition, which holds the methods and so must stay alive."""
    definition = objc.ObjCSubclass("NSObject", "JostleApplicationDelegate")

    def applicationShouldTerminate_(self: Any, sender: Any) -> int:
        self.on_quit()
        return _TERMINATE_CANCEL

    def applicationDidFinishLaunching_(self: Any, notification: Any) -> None:
        self.original.applicationDidFinishLaunching_(notification)

    definition.method(objc.NSUIntegerEncoding + b"@")(applicationShouldTerminate_)
    definition.method(b"v@")(applicationDidFinishLaunching_)
    return objc.ObjCClass("JostleApplicationDelegate"), definition
