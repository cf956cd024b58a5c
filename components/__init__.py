"""Data only: what a thing is. Each module here is found by itself, and the records that it defines are exported."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

from jostle.components.schema.field_types import FieldError as FieldError
from jostle.components.schema.field_types import JostleError as JostleError
from jostle.components.schema.fields import Record as _Record

if TYPE_CHECKING:
    # For editors and type checkers, which cannot follow the search below.
    from jostle.components.body import *
    from jostle.components.camera import *
    from jostle.components.character import *
    from jostle.components.collider import *
    from jostle.components.conveyor import *
    from jostle.components.environment import *
    from jostle.components.identity import *
    from jostle.components.joint import *
    from jostle.components.light import *
    from jostle.components.material import *
    from jostle.components.model import *
    from jostle.components.navigation import *
    from jostle.components.particles import *
    from jostle.components.schema.fields import *
    from jostle.components.script import *
    from jostle.components.settings import *
    from jostle.components.shapes import *
    from jostle.components.soft_body import *
    from jostle.components.spatial import *
    from jostle.components.sprite import *
    from jostle.components.text import *
    from jostle.components.tilemap import *
    from jostle.components.transform import *
    from jostle.components.vehicle import *
    from jostle.components.water import *
    from jostle.components.widget import *
else:
    from jostle.components.schema.fields import Settings, setting
    from jostle.components.spatial import Vec3

    _found = {
        name: value
        for module in pkgutil.iter_modules(__path__)
        for name, value in vars(import_module(f"{__name__}.{module.name}")).items()
        if isinstance(value, type) and issubclass(value, _Record) and value is not _Record and name[0] != "_"
    }
    globals().update(_found)
    # A star import gives only the first release's names, so that it hides no game's own Sprite, or Pillow's Image.
    _RELEASED = """Body Camera Capsule Character Cloth Collider CollisionGroup Component Conveyor Cube Cylinder
        FieldError Hull Identity Joint JostleError Light Material Mesh Motor PhysicsSettings Script Scripts Shape
        SoftBody Sphere Spring Surface Text Transform Vec3 Vehicle Water Wheel WindowSettings setting"""
    __all__ = sorted(globals().keys() & _RELEASED.split())
