"""Menus and HUDs: panels, images, buttons, sliders and text inputs."""
