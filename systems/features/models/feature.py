from jostle.components import Model
from jostle.systems.features.animation.system import Animations
from jostle.systems.features.models.attachments import Attachments
from jostle.systems.features.models.system import Models
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App
from jostle.systems.world.spawning import Spawner
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    models = app.add(Models(app.world, app[Animations]))
    # The prefabs' files are read now, so that a spawn does not wait for one and `jostle check` has their warnings.
    for prefab in (prefabs := list(app[Spawner].prefabs.values())):
        prefabs += prefab.children
        for component in prefab.components:
            if isinstance(component, Model):
                models.check(component, None)
    attachments = Attachments(app.world, models)
    app.world.offset_of = attachments.offset
    app.world.after_batch.append(attachments.follow_changes)
    app.add_processor("animation", attachments)
    # What the scripts change is followed before physics, and what the later callbacks change before the frame.
    for phase in ("systems", "cleanup"):
        app.add_processor(phase, lambda dt: attachments.follow_changes(), while_paused=True)
    app.add(ViewHint("model", extent=models.extent))
    app.add(Drawing(f"{__package__}.drawing:ModelDrawing"))
