"""TOML and JSON text into plain tables."""

import json
import re
import tomllib
from collections import Counter
from typing import Any

from jostle.components import JostleError
from jostle.components.limits import MAX_NESTING, MAX_OBJECTS


class SceneError(JostleError):
    """Every problem that was found, each with its place."""

    def __init__(self, problems: list[str], scene: Any) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems
        self.scene = scene
        """As much of the scene as could be read."""


def holds_json(text: str, file: str) -> bool:
    suffix = file.rpartition(".")[2].lower()
    return suffix == "json" or (suffix != "toml" and text.lstrip().startswith("{"))


def parse(text: str, file: str, language: str | None = None) -> Any:
    is_json = language == "JSON" or holds_json(text, file)
    # Parsing this many takes most of a minute, so they are counted first.
    if not is_json and text.count("[[objects]]") > MAX_OBJECTS:
        raise JostleError(f"{file}: has more than {MAX_OBJECTS:,} objects. Split it into several scenes.")
    if not is_json and re.search(r"(?m)^[ \t\[]*(?:[\w\"'-]+[ \t]*\.[ \t]*){200}", text):
        raise JostleError(f"{file}: is nested more than {MAX_NESTING} levels deep. Flatten it.")
    try:
        return json.loads(text, object_pairs_hook=_without_repeats) if is_json else tomllib.loads(text)
    except RecursionError:
        raise JostleError(f"{file}: is nested more than {MAX_NESTING} levels deep. Flatten it.") from None
    except json.JSONDecodeError as error:
        raise JostleError(_syntax_problem(file, text, error.lineno, error.colno, error.msg, "JSON")) from None
    except tomllib.TOMLDecodeError as error:
        message, _, place = str(error).rpartition(" (at ")
        line, column = map(int, re.findall(r"\d+", place) or (text.count("\n") + 1, 1))
        raise JostleError(_syntax_problem(file, text, line, column, message, "TOML")) from None
    except ValueError as error:
        raise JostleError(f"{file}: {str(error).split(';')[0]}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f'the key "{key}" is given twice in one JSON object. Remove one')
    return table


def _syntax_problem(file: str, text: str, line: int, column: int, message: str, language: str) -> str:
    lines = text.split("\n")
    source = lines[min(line, len(lines)) - 1]
    before = "\n".join([*lines[max(line - 2, 0) : line - 1], source[: column - 1]]).rstrip()
    remedy = f"Mend the {language} there."
    if not text.strip():
        remedy = "The file is empty."
    elif source.startswith("```"):
        remedy = "Remove the ``` lines around the text."
    elif re.search("[\u201c\u201d\u2018\u2019]", source):
        remedy = 'Use straight quotes ("), not curly ones.'
    elif re.search("[\u00a0\u200b\ufeff]", source):
        remedy = "The line holds an invisible character, such as a non-breaking space. Type it again."
    elif "\\" in source and ("scape" in message or "hex" in message):
        remedy = "Write a path with / or with doubled backslashes."
    elif language == "JSON" and source[column - 1 :].startswith(("//", "/*", "#")):
        remedy = "JSON has no comments. Remove it, or use TOML."
    elif language == "JSON" and (before.endswith(",") or "trailing comma" in message):
        remedy = "Remove the comma after the last entry, and put every key in double quotes."
    elif language == "TOML" and source.count("{") > source.count("}"):
        remedy = "A { table } must close on the line where it opens."
    elif language == "TOML" and message == "Invalid value":
        remedy = "Put text in quotes, write true and false in lower case, and write 0.5, not .5."
    excerpt = source[max(0, column - 60) : column + 60].strip()
    return f"{file}, line {line}, column {column}: {message}, in `{excerpt}`. {remedy}"
