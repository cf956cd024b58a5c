"""The `draw` table: marks that last one step."""

from typing import Annotated

from jostle.components.schema.field_types import NOT_NEGATIVE, Number
from jostle.components.spatial import Vec
from jostle.systems.base.output import Label, Line, Marker, Output
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua

draw = Library("draw")
Color = Annotated[Vec, InLua(annotation="Color", check="data.color($label, $value)")]
Words = Annotated[str, InLua(annotation="string|number", check="args.words($label, $value)")]
Place = Annotated[Vec, InLua(check="args.place($label, $value)", decode="({0}, {1}, {2})[: 2 + ({2} is not None)]")]
_WHITE = (1, 1, 1)


@draw.using(labels=("start", "end", "colour"), signature="from: Vector, to: Vector, color?: Color")
def line(output: Output, /, start: Vec, end: Vec, color: Color = _WHITE) -> None:
    """For this step only, in world space."""
    output.draw(Line(start, end, color))


@draw.using(labels=("centre", "radius", "colour"))
def sphere(output: Output, /, centre: Vec, radius: Annotated[float, NOT_NEGATIVE] = 0.1, color: Color = _WHITE) -> None:
    """For this step only, in world space."""
    output.draw(Marker(centre, radius, color))


@draw.using(labels=("", "position", "colour"))
def text(
    output: Output, /, text: Words, position: Place, color: Color = _WHITE, size: Annotated[float, Number(1, 500)] = 18
) -> None:
    """For this step only. Two numbers are pixels; three are a place in the world."""
    output.draw(Label(text, position, size, color))
