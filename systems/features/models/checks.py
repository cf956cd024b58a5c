from jostle.components import Attachment, FieldError, JostleError, Model
from jostle.components.schema.field_types import suggest
from jostle.systems.assets.models import read_model
from jostle.systems.base.files import GameFolder


def check(component: Model | Attachment, folder: GameFolder) -> None:
    if not isinstance(component, Model):
        return
    if component.file is None:
        if component.animation is not None:
            raise FieldError("needs a file to play it from. Give the model a file.", "animation")
        return
    try:
        clips = read_model(folder, component.file).rig.clips
    except JostleError as error:
        raise FieldError(str(error), "file") from None
    if (name := component.animation) is not None and name not in clips:
        remedy = suggest(name, clips) if clips else "It has none."
        raise FieldError(f'"{component.file}" has no animation "{name[:60]}". {remedy}', "animation")
