from jostle.systems.world.app import App


def install(app: App) -> None:
    pass
