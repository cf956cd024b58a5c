from jostle.systems.world.app import App


def install(app: App) -> None:
    """The saves outlive the scene, so the runtime adds them."""
