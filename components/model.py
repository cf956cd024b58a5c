from jostle.components.schema.field_types import FLAG, NAME, ROTATION, SCALE, VECTOR, FilePath, Maybe, Number
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import NO_ROTATION, ONE, ZERO, Quat, Vec


class Model(Component):
    """A 3D model with its clips, drawn in place of the object's shape or capsule. It never collides."""

    key = "model"
    faces_forward = replaces_look = True
    reads_own_files = True
    excludes = ("sprite", "soft_body", "cloth")
    file: str | None = setting(Maybe(FilePath(".glb", ".gltf", ".obj", ".stl"), "none"), "The model.", default=None)
    offset: Vec = setting(VECTOR, "From the object to the model's origin.", default=ZERO)
    rotation: Quat | Vec = setting(ROTATION, "[0, 180, 0] turns a glTF's front forward.", default=NO_ROTATION)
    scale: Vec | float = setting(SCALE, "Resizes the model alone.", default=ONE)
    animation: str | None = setting(Maybe(NAME, "none"), "The clip that plays.", default=None)
    speed: float = setting(Number(-1000, 1000), "Of its clips. Below 0 they run backwards.", default=1.0)
    loop: bool = setting(FLAG, "Whether its clips repeat.", default=True)

    def lint(self) -> str | None:
        return None if self.file else "has a model with no file, which shows nothing. Give it a file."

    @classmethod
    def remedy(cls, key: str) -> str:
        return 'To move the model alone, use "offset".' if key == "position" else super().remedy(key)


class Attachment(Component):
    """Makes a child follow a node of its parent's model. Its position and rotation are from that node."""

    key = "attachment"
    node: str | None = setting(Maybe(NAME, "none"), "The name of a bone, or of any other node.", default=None)

    def lint(self) -> str | None:
        return None if self.node else "has an attachment with no node, which does nothing. Name a node."
