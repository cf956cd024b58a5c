"""The `jostle` command."""

from jostle.runtime.cli.commands import main

__all__ = ["main"]
