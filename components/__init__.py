"""Data only: what a thing is."""

from jostle.components.body import Body
from jostle.components.camera import Camera
from jostle.components.character import Character
from jostle.components.collider import Collider
from jostle.components.conveyor import Conveyor
from jostle.components.identity import Identity
from jostle.components.joint import Joint, Motor, Spring
from jostle.components.light import Light
from jostle.components.material import Material
from jostle.components.schema.field_types import FieldError, JostleError
from jostle.components.schema.fields import Component, Settings, setting
from jostle.components.script import Script, Scripts
from jostle.components.settings import CollisionGroup, PhysicsSettings, WindowSettings
from jostle.components.shapes import Capsule, Cube, Cylinder, Hull, Mesh, Shape, Sphere, Surface
from jostle.components.soft_body import Cloth, SoftBody
from jostle.components.spatial import Vec3
from jostle.components.text import Text
from jostle.components.transform import Transform
from jostle.components.vehicle import Vehicle, Wheel
from jostle.components.water import Water

__all__ = [
    "Body",
    "Camera",
    "Capsule",
    "Character",
    "Cloth",
    "Collider",
    "CollisionGroup",
    "Component",
    "Conveyor",
    "Cube",
    "Cylinder",
    "FieldError",
    "Hull",
    "Identity",
    "Joint",
    "JostleError",
    "Light",
    "Material",
    "Mesh",
    "Motor",
    "PhysicsSettings",
    "Script",
    "Scripts",
    "Settings",
    "Shape",
    "SoftBody",
    "Sphere",
    "Spring",
    "Surface",
    "Text",
    "Transform",
    "Vec3",
    "Vehicle",
    "Water",
    "Wheel",
    "WindowSettings",
    "setting",
]
