from jostle.systems.world.app import App


def install(app: App) -> None:
    """Its state outlives the scene, so the runtime adds it and advances it."""
