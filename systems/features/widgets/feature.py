from jostle.systems.features.widgets.system import Widgets
from jostle.systems.features.widgets.tree import KEYS
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App
from jostle.systems.world.node import Node
from jostle.systems.world.report import ReportFields


def install(app: App) -> None:
    widgets = app.add(Widgets(app))
    # After the scripts' clocks are set, and before their `update`.
    app.add_processor("timers", widgets, while_paused=True)
    app.add_processor("cleanup", lambda dt: widgets.settle_focus(), while_paused=True)
    app.add(Drawing(f"{__package__}.drawing:WidgetDrawing"))

    def describe(node: Node) -> dict[str, list[float]]:
        return {"rect": list(rect)} if (rect := widgets.rect_of(node)) else {}

    for key in (*KEYS, "text"):
        app.add(ReportFields(key, describe))
