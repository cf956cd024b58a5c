"""How a feature adds to the run report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from jostle.systems.world.node import Node


@dataclass(frozen=True)
class ReportFields:
    """Further fields in the entry of each object that has a component."""

    key: str
    describe: Callable[[Node], Mapping[str, Any]]
