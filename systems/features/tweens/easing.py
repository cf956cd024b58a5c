"""Easing curves: from a fraction of the time to a fraction of the way."""

import math
from collections.abc import Callable

from jostle.components.schema.field_types import Choice

Curve = Callable[[float], float]


def _bounce(t: float) -> float:
    # Four parabolic hops, each a quarter as high as the one that follows it.
    hops = ((0.0, 1.0), (1.5, 0.25), (2.25, 0.0625), (2.625, 0.015625))
    return max(0.0, *(height - (2.75 * (1 - t) - middle) ** 2 for middle, height in hops))


def _power(exponent: int) -> Curve:
    return lambda t: t**exponent


def _reversed(curve: Curve) -> Curve:
    return lambda t: 1 - curve(1 - t)


def _joined(first: Curve, second: Curve) -> Curve:
    return lambda t: first(2 * t) / 2 if t < 0.5 else 0.5 + second(2 * t - 1) / 2


_EASING_IN: dict[str, Curve] = {
    **{name: _power(exponent) for exponent, name in enumerate(("quad", "cubic", "quart", "quint"), 2)},
    "sine": lambda t: 1 - math.cos(t * math.pi / 2),
    "expo": lambda t: (1024**t - 1) / 1023,
    "circ": lambda t: 1 - math.sqrt(max(0.0, 1 - t * t)),
    "elastic": lambda t: (1024**t - 1) / 1023 * math.cos((t - 1) * math.tau / 0.3),
    "back": lambda t: t * t * (2.70158 * t - 1.70158),
    "bounce": _bounce,
}
CURVES: dict[str, Curve] = {"linear": lambda t: t}
for _name, _in in _EASING_IN.items():
    _out = _reversed(_in)
    CURVES |= {f"in_{_name}": _in, f"out_{_name}": _out}
    CURVES |= {f"in_out_{_name}": _joined(_in, _out), f"out_in_{_name}": _joined(_out, _in)}

EASING = Choice(*CURVES, easein="in_quad", easeout="out_quad", easeinout="in_out_quad", smooth="in_out_sine")
EASING.description = 'an easing, such as "linear", "in_quad", "out_bounce" or "in_out_sine"'
