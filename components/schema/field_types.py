"""The kinds of value that a field can hold. Each reads, writes and describes its values."""

import difflib
import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from jostle.components.limits import MAX_COORDINATE, MAX_NESTING
from jostle.components.notation import PLANAR, with_tables
from jostle.components.notation import show as show
from jostle.components.spatial import euler_from_quat, quat_from_euler

Schema = dict[str, Any]
_PLAIN_NUMBERS, _SEQUENCES = (float, int), (list, tuple)


class JostleError(ValueError):
    """A mistake in a scene, a script or a call. The message says how to mend it."""


class RunawayError(JostleError):
    """A limit that only a runaway script reaches. The script is switched off."""


class FieldError(JostleError):
    """A value that a field refuses. `path` leads to the field."""

    def __init__(self, problem: str, *path: str) -> None:
        super().__init__(f"{'.'.join(path)}: {problem}" if path else problem)
        self.problem = problem
        self.path = path

    def within(self, *outer: str) -> "FieldError":
        return FieldError(self.problem, *outer, *self.path)


class ObjectError(JostleError):
    """Why an object cannot be built. `problem` is a FieldError where one field is to blame."""

    def __init__(self, id: str | None, problem: JostleError) -> None:
        super().__init__(id, problem)
        self.id, self.problem = id, problem

    def __str__(self) -> str:
        return f'object "{self.id}": {self.problem}'


@lru_cache(maxsize=4096)
def fold(word: str) -> str:
    """The form in which `half_height`, `halfHeight` and `HALF_HEIGHT` are equal."""
    return word.lower().replace("_", "")


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown word: the nearest known one, or else the choices."""
    by_fold = {fold(name): name for name in known}
    nearest = difflib.get_close_matches(fold(word[:80]), list(by_fold)[:5000], n=1, cutoff=0.65)
    if nearest:
        return f'Did you mean "{by_fold[nearest[0]]}"?'
    names = list(by_fold.values())
    if not names:
        return "There are none."
    return f"Use one of: {', '.join(names[:16])}{', ...' if len(names) > 16 else ''}."


def is_list(value: object) -> bool:
    return isinstance(value, _SEQUENCES) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _is_number(value: object) -> bool:
    """Asking the abstract class about a list is slow."""
    return type(value) not in _SEQUENCES and isinstance(value, numbers.Real)


class Kind:
    """Reading is strict about meaning and lenient about spelling."""

    description = "a value"
    immutable = False
    """Whether every value that it reads is, so that copies may share it."""

    def read(self, value: Any) -> Any:
        return value

    def write(self, value: Any) -> Any:
        """The value as TOML and JSON hold it."""
        return value

    def schema(self) -> Schema:
        return {}

    def form_of(self, value: Any) -> "Kind":
        """Of a kind that has several forms, such as a number or a range, the one that this value has."""
        return self

    def widened(self, value: Any) -> Any:
        """Where one number stands for both parts of a pair, that pair."""
        return value

    def refuse(self, value: object, hint: str = "") -> FieldError:
        return FieldError(f"got {show(value)}, but needs {with_tables(self.description)}.{' ' + hint if hint else ''}")


class Number(Kind):
    noun, json_type = "a number", "number"
    immutable = True

    def __init__(self, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE) -> None:
        self.low, self.high = low, high
        self.description = f"{self.noun} from {low:g} to {high:g}"

    def read(self, value: Any) -> Any:
        if type(value) not in _PLAIN_NUMBERS and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
            raise self.refuse(value, "Write it without quotes." if isinstance(value, str) else "")
        number: Any = value
        if not self.low <= number <= self.high:
            raise self.refuse(value)
        return float(number)

    def schema(self) -> Schema:
        return {"type": self.json_type, "minimum": self.low, "maximum": self.high}


class Integer(Number):
    noun, json_type = "a whole number", "integer"

    def read(self, value: Any) -> int:
        number = super().read(value)
        if not number.is_integer():
            raise self.refuse(value)
        return int(number)


class Flag(Kind):
    description = "true or false"
    immutable = True

    def read(self, value: Any) -> bool:
        if not isinstance(value, bool | np.bool_):
            raise self.refuse(value, "Write it without quotes." if isinstance(value, str) else "")
        return bool(value)

    def schema(self) -> Schema:
        return {"type": "boolean"}


class String(Kind):
    description = "text in quotes"
    immutable = True

    def read(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self.refuse(value)
        # JSON can spell half of a surrogate pair, which nothing can print or save.
        return value if value.isascii() else value.encode("utf-8", "replace").decode()

    def schema(self) -> Schema:
        return {"type": "string"}


class Name(String):
    description = "a name in quotes, of 1 to 1000 characters"

    def read(self, value: Any) -> str:
        name = value if type(value) is str and value.isascii() else super().read(value)
        if not 0 < len(name) <= 1000:
            raise self.refuse(value)
        return name


class Reference(Name):
    """The id of another object. Inside a prefab it resolves among the instance's children first."""

    description = "an object's id"

    def read(self, value: Any) -> str:
        """Python may give the object itself."""
        return super().read(getattr(value, "id", value))


class FilePath(Name):
    """Once loaded, a path is relative to the game's folder."""

    def __init__(self, *suffixes: str, optional: bool = False) -> None:
        """The game goes on without an `optional` file, where a scene that lacks another is refused."""
        self.suffixes, self.optional = suffixes, optional
        self.description = f"the path of a file ({', '.join(suffixes)})"

    def read(self, value: Any) -> str:
        path = super().read(str(value) if hasattr(value, "__fspath__") else value).replace("\\", "/")
        if "\0" in path or not path.lower().endswith(self.suffixes):
            raise self.refuse(value)
        return path


class Choice(Kind):
    immutable = True

    def __init__(self, *words: str, **aliases: str) -> None:
        self.words = words
        self._by_fold = {fold(word): word for word in words} | aliases
        self.description = "one of " + ", ".join(f'"{word}"' for word in words)

    def read(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self.refuse(value)
        if fold(value) not in self._by_fold:
            hint = suggest(value, self.words)
            raise self.refuse(value, hint if hint.endswith("?") else "")
        return self._by_fold[fold(value)]

    def schema(self) -> Schema:
        return {"enum": list(dict.fromkeys([*self.words, *(k for k, v in self._by_fold.items() if k != fold(v))]))}


class Vector(Kind):
    """In 2D, a vector of x, y and z may leave out z. That is then 0, or 1 for a size."""

    immutable = True

    def __init__(self, part: Number | None = None, axes: Sequence[str] = "xyz") -> None:
        self.part, self.axes = part or Number(), tuple(axes)
        self._of_three_numbers = len(self.axes) == 3 and type(self.part) is Number
        self._usual_z = None if axes != "xyz" else 1.0 if self.part.low > 0 else 0.0
        self.description = f"[{', '.join(axes)}], each {self.part.description}"

    def read(self, value: Any) -> tuple[float, ...]:
        if type(value) in _SEQUENCES and len(value) == 3 and self._of_three_numbers:
            x, y, z = value
            if type(x) in _PLAIN_NUMBERS and type(y) in _PLAIN_NUMBERS and type(z) in _PLAIN_NUMBERS:
                low, high = self.part.low, self.part.high
                if low <= x <= high and low <= y <= high and low <= z <= high:
                    return float(x), float(y), float(z)
        parts = value
        if not is_list(value):
            if not isinstance(value, Mapping):
                raise self.refuse(value)
            by_axis = {str(key).lower(): part for key, part in value.items()}
            parts = [by_axis.get(axis) for axis in self.axes[: len(value)]] if len(value) <= len(self.axes) else []
        if len(parts) != len(self.axes):
            if len(parts) != 2 or self._usual_z is None:
                raise self.refuse(value)
            if not PLANAR.get():
                raise self.refuse(value, "Two numbers need physics.dimensions = 2.")
            parts = (*parts, self._usual_z)
        try:
            return tuple(map(self.part.read, parts))
        except FieldError:
            raise self.refuse(value) from None

    def write(self, value: Any) -> Any:
        return list(value)

    def schema(self) -> Schema:
        part, count = self.part.schema(), len(self.axes)
        least = count if self._usual_z is None else 2
        as_table = {"properties": dict.fromkeys(self.axes, part), "required": list(self.axes[:least])}
        as_list = {"type": "array", "items": part, "minItems": least, "maxItems": count}
        return {"anyOf": [as_list, {"type": "object", "additionalProperties": False, **as_table}]}


class Spin(Vector):
    """Amounts about each axis. In 2D, one number is the amount about Z."""

    def __init__(self, part: Number | None = None) -> None:
        super().__init__(part)
        self._usual_z = None

    def read(self, value: Any) -> tuple[float, ...]:
        if not _is_number(value):
            return super().read(value)
        if not PLANAR.get():
            raise self.refuse(value, "One number needs physics.dimensions = 2.")
        return 0.0, 0.0, self.part.read(value)

    def schema(self) -> Schema:
        return {"anyOf": [*super().schema()["anyOf"], self.part.schema()]}


class Direction(Vector):
    def read(self, value: Any) -> tuple[float, ...]:
        parts = super().read(value)
        if math.hypot(*parts) < 1e-12:
            raise FieldError(f"got {show(value)}, which has no direction. Make one part non-zero.")
        return parts


class Range(Vector):
    def __init__(self, part: Number | None = None) -> None:
        super().__init__(part, axes=("min", "max"))

    def read(self, value: Any) -> tuple[float, ...]:
        low, high = super().read(value)
        if low > high:
            raise self.refuse(value, "Put the smaller one first.")
        return low, high


class Square(Vector):
    """One number stands for both x and y."""

    def __init__(self, part: Number) -> None:
        super().__init__(part, "xy")
        self.description += ", or one number for both"

    def read(self, value: Any) -> tuple[float, ...]:
        return (self.part.read(value),) * 2 if isinstance(value, numbers.Real) else super().read(value)

    def schema(self) -> Schema:
        return {"anyOf": [self.part.schema(), *super().schema()["anyOf"]]}


class Scale(Vector):
    def __init__(self) -> None:
        super().__init__(Number(1e-4, 1e6))
        self.description = f"{self.part.description}, or three of them"

    def read(self, value: Any) -> tuple[float, ...]:
        try:
            return (self.part.read(value),) * 3 if _is_number(value) else super().read(value)
        except FieldError:
            if is_list(value) and any(isinstance(part, int | float) and part < 0 for part in value):
                raise self.refuse(value, "To mirror a sprite, set its flip_x or flip_y.") from None
            raise

    def schema(self) -> Schema:
        return {"anyOf": [self.part.schema(), *super().schema()["anyOf"]]}


class Rotation(Kind):
    """Held as a unit quaternion."""

    description = "Euler degrees [x, y, z] or a non-zero quaternion [x, y, z, w]"
    immutable = True
    _euler, _quat = Spin(), Direction(axes="xyzw")

    def read(self, value: Any) -> tuple[float, ...]:
        try:
            if (is_list(value) or isinstance(value, Mapping)) and len(value) == 4:
                parts = self._quat.read(value)
                length = math.hypot(*parts)
                return tuple(part / length for part in parts)
            x, y, z = self._euler.read(value)
        except FieldError:
            lone = isinstance(value, numbers.Real) and not PLANAR.get()
            raise self.refuse(value, "One number needs physics.dimensions = 2." * lone) from None
        return quat_from_euler((x, y, z))

    def write(self, value: Any) -> Any:
        return [round(angle, 6) + 0.0 for angle in euler_from_quat(value)]

    def schema(self) -> Schema:
        return {"anyOf": [*self._euler.schema()["anyOf"], *self._quat.schema()["anyOf"]]}


class Color(Vector):
    _HEX = "^#[0-9a-fA-F]{6}$"

    def __init__(self) -> None:
        super().__init__(Number(0, 1), "rgb")
        self.description = '[r, g, b] from 0 to 1, or "#rrggbb"'

    def read(self, value: Any) -> tuple[float, ...]:
        if isinstance(value, str) and re.fullmatch(self._HEX, value):
            return tuple([byte / 255 for byte in bytes.fromhex(value[1:])])
        if re.fullmatch("#[0-9a-fA-F]{8}", value) if isinstance(value, str) else is_list(value) and len(value) == 4:
            raise self.refuse(value, "A colour has no alpha. Give that as an opacity.")
        return super().read(value)

    def schema(self) -> Schema:
        return {"anyOf": [{"type": "string", "pattern": self._HEX}, *super().schema()["anyOf"]]}


class Maybe(Kind):
    """A value, or None. `word` spells None in TOML, which has no null."""

    def __init__(self, kind: Kind, word: str | None = None) -> None:
        self.kind, self.word, self.immutable = kind, word, kind.immutable
        self.description = kind.description + (f', or "{word}"' if word else "")

    def read(self, value: Any) -> Any:
        if value is None or (isinstance(value, str) and value.lower() == self.word):
            return None
        return self.kind.read(value)

    def write(self, value: Any) -> Any:
        return None if value is None else self.kind.write(value)

    def schema(self) -> Schema:
        return {"anyOf": [self.kind.schema(), {"enum": [None, self.word] if self.word else [None]}]}


def bare(kind: Kind) -> Kind:
    """The kind of a field's value when it has one."""
    return kind.kind if isinstance(kind, Maybe) else kind


class ListOf(Kind):
    def __init__(self, kind: Kind, least: int = 0, most: int = 100_000) -> None:
        self.kind, self.least, self.most, self.immutable = kind, least, most, kind.immutable
        self.description = f"a list of {least} to {most} entries, each {kind.description}"
        if (least, most) == (0, 100_000):
            self.description = f"a list, each entry {kind.description}"

    def read(self, value: Any) -> tuple[Any, ...]:
        # Lua has one empty table for both lists and maps.
        entries = () if isinstance(value, Mapping) and not value else value
        if not is_list(entries) or not self.least <= len(entries) <= self.most:
            raise self.refuse(value)
        return tuple(read_within(self.kind, entry, str(index + 1)) for index, entry in enumerate(entries))

    def write(self, value: Any) -> Any:
        return [self.kind.write(entry) for entry in value]

    def schema(self) -> Schema:
        return {"type": "array", "items": self.kind.schema(), "minItems": self.least, "maxItems": self.most}


class OneOrList(ListOf):
    """A list of words, or one by itself."""

    def read(self, value: Any) -> tuple[Any, ...]:
        return (self.kind.read(value),) if isinstance(value, str) else super().read(value)

    def schema(self) -> Schema:
        return {"anyOf": [super().schema(), self.kind.schema()]}


class Axes(Kind):
    """All of the world's axes, none, or some. A list is held as a tuple, in the order x, y, z."""

    description = 'true or false, or a list of axes such as ["x", "z"]'
    immutable = True
    axes: tuple[str, ...] = ("x", "y", "z")
    _names = OneOrList(Choice(*axes))

    def read(self, value: Any) -> bool | tuple[str, ...]:
        if isinstance(value, bool | np.bool_):
            return bool(value)
        try:
            return tuple(sorted(set(self._names.read(value))))
        except FieldError:
            quoted = isinstance(value, str) and value.lower() in ("true", "false")
            raise self.refuse(value, "Write it without quotes." if quoted else "") from None

    def write(self, value: Any) -> Any:
        return value if isinstance(value, bool) else list(value)

    def schema(self) -> Schema:
        return {"anyOf": [{"type": "boolean"}, self._names.schema()]}


class MapOf(Kind):
    """A table whose keys are the user's own names."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.description = f"a table of names, each with {kind.description}"

    def read(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
            raise self.refuse(value)
        return {TEXT.read(key): read_within(self.kind, entry, key) for key, entry in value.items()}

    def write(self, value: Any) -> Any:
        return {key: self.kind.write(entry) for key, entry in value.items()}

    def schema(self) -> Schema:
        return {"type": "object", "additionalProperties": self.kind.schema()}


class Data(Kind):
    """The user's own values, copied."""

    description = "text, a finite number, true or false, or a list or table of those"

    def read(self, value: Any, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            raise FieldError(f"is nested more than {MAX_NESTING} levels deep. Flatten it.")
        if isinstance(value, Mapping):
            return {self.read(key): self.read(entry, depth + 1) for key, entry in value.items()}
        if is_list(value):
            return [self.read(entry, depth + 1) for entry in value]
        if isinstance(value, str):
            return TEXT.read(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
            return int(value)
        if isinstance(value, float | np.floating) and math.isfinite(value):
            return float(value)
        raise self.refuse(value)


def read_within(kind: Kind, value: Any, *path: str) -> Any:
    """Reads a value, and names its place in the error."""
    try:
        return kind.read(value)
    except FieldError as error:
        raise error.within(*path) from None


FLAG, TEXT, NAME, DATA = Flag(), String(), Name(), Data()
VECTOR, ROTATION, SCALE, COLOR = Vector(), Rotation(), Scale(), Color()
FRACTION, NOT_NEGATIVE = Number(0, 1), Number(0)
