from jostle.systems.world.app import App


def install(app: App) -> None:
    """Its queue outlives the scene, so the runtime adds it."""
