"""Changes values in a TOML or JSON text, and leaves every other character as it is.

tomlkit would regroup `[[objects]]` that stand apart, and part a comment from the header below it.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from jostle.components import JostleError
from jostle.components.notation import with_tables
from jostle.components.schema.field_types import is_list, show
from jostle.runtime.scenes.documents import holds_json, parse
from jostle.runtime.scenes.outline import Entry, KeyPath, Outline, Section

_WIDTH = 100
_MOST_SINGLE_EDITS = 40
_OPENING_COMMENTS = re.compile(r"(?:#[^\n]*\n)+\n|#:schema[^\n]*\n|")


class Source:
    def __init__(self, text: str, file: str) -> None:
        self._file, self._is_json = file, holds_json(text, file)
        self.reset(text)

    def reset(self, text: str) -> None:
        self.text, self.data = text, parse(text, self._file)

    def get(self, path: KeyPath) -> Any:
        """None where there is nothing."""
        value = self.data
        for part in path:
            if not (isinstance(value, dict) or (isinstance(value, list) and part in range(len(value)))):
                return None
            value = value.get(part) if isinstance(value, dict) else value[int(part)]
        return value

    def put(self, path: KeyPath, value: Any) -> None:
        """Rewrites only the parts that differ. The parent must exist; an index one past a list's end appends."""
        parent, old = self.get(path[:-1]), self.get(path)
        if path and path[-1] not in (parent if isinstance(parent, dict) else range(len(parent))):
            self._insert(path, value)
        elif isinstance(old, dict) and isinstance(value, Mapping) and _is_small_change(path, old, value):
            for key, entry in value.items():
                if key not in old or entry is not old[key]:
                    self.put((*path, key), entry)
            for key in [key for key in old if key not in value]:
                self.remove((*path, key))
        elif old and _holds_containers(old) and _holds_containers(value) and _is_small_change(path, old, value):
            for index, entry in enumerate(value):
                self.put((*path, index), entry)
            for index in reversed(range(len(value), len(old))):
                self.remove((*path, index))
        elif self._spell(old, strict=False) != self._spell(value):
            if entry := Outline(self.text, self._is_json).entries.get(path):
                self._splice(entry.value, entry.end, self._spell(value, self._indent(entry.start), not entry.inline))
            elif isinstance(path[-1], int):
                raise JostleError(f"{self._file}: {path[-2]}: got {show(value)}, but needs {with_tables('a table')}.")
            else:
                self.remove(path)
                self._make_table(path[:-1])
                self._insert(path, value)

    def remove(self, path: KeyPath) -> None:
        """A table takes along the comment lines right above its header."""
        while True:
            outline = Outline(self.text, self._is_json)
            own = [e for p, e in outline.entries.items() if p[: len(path)] == path and len(e.owner) < len(path)]
            sections = [section for section in outline.sections if section.path[: len(path)] == path]
            if sections:
                self._remove_sections(sections)
            elif own:
                self._remove_entry(own[-1], outline)
            if isinstance(path[-1], int) or not (own or sections):
                break
        # A table or a list that was only implied by what it held must not vanish with it.
        if len(path) > 2 and self.get(path[:-1]) is None:
            self._make_table(path[:-2])
            self._insert(path[:-1], [] if isinstance(path[-1], int) else {})

    def _make_table(self, path: KeyPath) -> None:
        if self.get(path) is None:
            self._make_table(path[:-1])
            self._insert(path, {})

    def _insert(self, path: KeyPath, value: Any) -> None:
        outline, parent = Outline(self.text, self._is_json), path[:-1]
        depth = len(parent)
        siblings = [
            (p, e) for p, e in outline.entries.items() if p[:depth] == parent and len(e.owner) <= depth < len(p)
        ]
        sections = [section for section in outline.sections if section.path[:depth] == parent]
        wants_header = not self._is_json and bool(value) and (isinstance(value, Mapping) or _holds_tables(value))
        if wants_header and not parent:
            before = next((s for s in sections if s.path[:1] == ("objects",)), None)
            index = sections.index(before) - 1 if before else -1
            self._add_sections(sections[index], path, value)
        elif wants_header and depth == 1 and parent not in outline.entries and not siblings:
            self._add_sections(sections[-1], path, value)
        elif siblings:
            last = siblings[-1][1]
            self._add_after(last, path[len(last.owner) :], value, outline)
        elif parent in outline.entries:
            entry = outline.entries[parent]
            whole = [value] if isinstance(path[-1], int) else {path[-1]: value}
            if depth == 1 and wants_header:
                self.remove(parent)
                self._insert(parent, whole)
            else:
                self._splice(entry.value, entry.end, self._spell(whole, self._indent(entry.start)))
        elif own := next((section for section in sections if section.path == parent), None):
            self._add_line(own, self._pair(path[-1:], value, self._indent(own.start), True))
        elif isinstance(path[-1], int) and not isinstance(value, Mapping):
            raise JostleError(f"{self._file}: {path[-2]}: got {show(value)}, but needs {with_tables('a table')}.")
        else:
            self._add_sections(
                sections[-1], *((path, value) if isinstance(value, Mapping) else (parent, {path[-1]: value}))
            )

    def _add_line(self, section: Section, line: str) -> None:
        if section.path:
            at = self._line_end(section.end)
            self._splice(at, at, f"\n{self._indent(section.start)}{line}")
        elif self.data:
            self._splice(self._opening_end(), self._opening_end(), f"{line}\n\n")
        else:
            self.reset(f"{self.text.rstrip()}\n\n{line}\n".lstrip("\n"))

    def _add_after(self, last: Entry, keys: KeyPath, value: Any, outline: Outline) -> None:
        text, indent = self.text, self._indent(last.start)
        item = self._pair(keys, value, indent, not last.inline)
        after, line_end = outline.skip(last.end), self._line_end(last.end)
        if not last.inline:
            self._splice(line_end, line_end, f"\n{indent}{item}")
        elif not self._starts_line(last.start):
            self._splice(last.end, last.end, f", {item}")
        elif text[after] == "," and after < line_end < outline.skip(after + 1):
            self._splice(line_end, line_end, f"\n{indent}{item},")
        elif after > line_end and text[after] != ",":
            self._splice(last.end, line_end, f",{text[last.end : line_end]}\n{indent}{item}")
        else:
            self._splice(last.end, last.end, f",\n{indent}{item}")

    def _add_sections(self, after: Section, path: KeyPath, value: Any) -> None:
        name = ".".join(_key(part) for part in path if isinstance(part, str))
        header = f"[[{name}]]" if is_list(value) or isinstance(path[-1], int) else f"[{name}]"
        blocks = "\n\n".join(
            "\n".join([header, *(self._pair((key,), entry, "", True) for key, entry in table.items())])
            for table in (value if is_list(value) else [value])
        )
        if after.end:
            at = self._line_end(after.end)
            self._splice(at, at, f"\n\n{blocks}" if at < len(self.text) else f"\n\n{blocks}\n")
        else:
            self._add_line(after, blocks)

    def _remove_sections(self, sections: list[Section]) -> None:
        text = self.text
        for section in reversed(sections):
            start, opening = text.rfind("\n", 0, section.start) + 1, self._opening_end()
            while start > opening and text[(above := text.rfind("\n", 0, start - 1) + 1) : start].lstrip()[:1] == "#":
                start = above
            rest = text[self._line_end(section.end) :].lstrip("\n")
            text = text[:start] + rest if rest else text[:start].rstrip("\n") + "\n" * bool(start)
        self.reset(text)

    def _remove_entry(self, entry: Entry, outline: Outline) -> None:
        text, start = self.text, entry.start
        after = outline.skip(entry.end)
        has_comma = entry.inline and text[after] == ","
        end = after + 1 if has_comma else entry.end
        if self._starts_line(start) and (not entry.inline or outline.skip(end) > self._line_end(end)):
            start, end = text.rfind("\n", 0, start) + 1, self._line_end(end) + 1
        elif has_comma:
            end = len(text) - len(text[end:].lstrip(" \t"))
        earlier = [e.end for e in outline.entries.values() if e.owner == entry.owner and e.value < e.end <= start]
        if entry.inline and not has_comma and earlier:
            comma = outline.skip(earlier[-1])
            between = text[comma + 1 : start]
            self._splice(comma, end, between if "\n" in between else "")
        else:
            self._splice(start, end, "")

    def _pair(self, keys: KeyPath, value: Any, indent: str, own_line: bool) -> str:
        spelt = self._spell(value, indent, own_line)
        if isinstance(keys[-1], int):
            return spelt
        if self._is_json:
            return f"{json.dumps(keys[-1], ensure_ascii=False)}: {spelt}"
        return f"{'.'.join(_key(str(key)) for key in keys)} = {spelt}"

    def _spell(self, value: Any, indent: str = "", own_line: bool = False, strict: bool = True) -> str:
        inner = indent + "  "
        if isinstance(value, Mapping):
            pairs = [
                self._pair((str(key),), entry, inner if self._is_json else indent, False)
                for key, entry in value.items()
            ]
            line = f"{{ {', '.join(pairs)} }}" if pairs else "{}"
            if self._is_json and len(line) > _WIDTH:
                return f"{{\n{inner}" + f",\n{inner}".join(pairs) + f"\n{indent}}}"
            return line
        if is_list(value):
            items = [self._spell(entry, inner, strict=strict) for entry in value]
            line = f"[{', '.join(items)}]"
            if len(line) > _WIDTH and _holds_containers(value):
                return f"[\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}]"
            return line
        if isinstance(value, str):
            if own_line and not self._is_json and "\n" in value and not re.search(r"'''|[\0-\x08\x0b-\x1f\x7f]", value):
                return f"'''\n{value}'''"
            return _quoted(value)
        if isinstance(value, float) and not isinstance(value, bool):
            spelt = str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(float(value))
            return json.dumps(value) if self._is_json and spelt[-1].isalpha() else spelt
        if (isinstance(value, int) and abs(value) < 2**63) or (value is None and self._is_json):
            return json.dumps(value)
        if strict:
            raise JostleError(f"{self._file}: {show(value)} cannot be written in a scene. Give another value.")
        return ""

    def _splice(self, start: int, end: int, new: str) -> None:
        self.reset(self.text[:start] + new + self.text[end:])

    def _opening_end(self) -> int:
        """Where the comments about the whole file end."""
        opening = _OPENING_COMMENTS.match(self.text)
        return opening.end() if opening else 0

    def _line_end(self, at: int) -> int:
        end = self.text.find("\n", at)
        return len(self.text) if end < 0 else end

    def _indent(self, at: int) -> str:
        before = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return before[: len(before) - len(before.lstrip())]

    def _starts_line(self, at: int) -> bool:
        return not self.text[self.text.rfind("\n", 0, at) + 1 : at].strip()


def _is_small_change(path: KeyPath, old: Any, new: Any) -> bool:
    """Each part that is edited costs a reading of the whole text, so a large change is written in one piece."""
    if not path or isinstance(path[-1], int):
        return True
    before, after = (side if isinstance(side, Mapping) else dict(enumerate(side)) for side in (old, new))
    return sum(before.get(key) != after.get(key) for key in before.keys() | after.keys()) <= _MOST_SINGLE_EDITS


def _holds_containers(value: Any) -> bool:
    return is_list(value) and len(value) > 0 and all(isinstance(e, Mapping) or is_list(e) for e in value)


def _holds_tables(value: Any) -> bool:
    return is_list(value) and all(isinstance(entry, Mapping) for entry in value)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _quoted(key)


def _quoted(text: str) -> str:
    return json.dumps(text.encode("utf-8", "replace").decode(), ensure_ascii=False).replace("\x7f", "\\u007f")
