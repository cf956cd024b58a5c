"""Jostle: an entity-component-system runtime for 2D and 3D games."""

import os

# A clone made without symlinks, as Git for Windows makes them, has text files in place of the links beside this file.
if not os.path.isdir(os.path.join(__path__[0], "runtime")):
    __path__.append(os.path.dirname(os.path.dirname(__path__[0])))

from jostle.systems.base.garbage import collector_paused

with collector_paused():
    # First, while the call stack is shallow. Deeper, its imports cross the end of one of CPython's blocks of frames a
    # thousand times, and each crossing maps memory anew.
    import numpy  # noqa: F401

    from jostle.systems.rendering.extensions import DebugDraw, DebugView
    from jostle.components import JostleError
    from jostle.runtime.api.game import Game
    from jostle.runtime.api.game_object import ContactEvent, GameObject
    from jostle.runtime.api.queries import CastHit, ContactPoint, Filter, Hit, RayBatch
    from jostle.runtime.replay.recording import Recording
    from jostle.runtime.scenes.documents import SceneError
    from jostle.runtime.scenes.scene import DEMOS
    from jostle.systems.base.output import Label, Line, Marker
    from jostle.systems.world.app import App
    from jostle.systems.world.report import ReportFields
    from jostle.systems.scripting.functions import Library
    from jostle.components.schema.field_types import Integer, Number, Vector

__all__ = [
    "DEMOS",
    "App",
    "ContactEvent",
    "ContactPoint",
    "DebugDraw",
    "DebugView",
    "Filter",
    "Game",
    "GameObject",
    "Hit",
    "CastHit",
    "JostleError",
    "Label",
    "Library",
    "Line",
    "Marker",
    "Integer",
    "Number",
    "Vector",
    "RayBatch",
    "Recording",
    "ReportFields",
    "SceneError",
]
