"""A scene and the files that it includes, as one list of layers of which the later win."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jostle.components import FieldError, JostleError
from jostle.components.limits import MAX_INCLUDES, MAX_NESTING
from jostle.components.notation import is_json_file, json_notation, with_tables
from jostle.components.schema.field_types import FilePath, OneOrList, fold, read_within, show
from jostle.runtime.scenes.documents import parse
from jostle.systems.base.files import GameFolder, beside

INCLUDES = OneOrList(FilePath(".toml", ".json"))


class Layer(NamedTuple):
    file: str
    document: dict[str, Any]


def layers_of(document: Any, file: str, folder: GameFolder, problems: list[str]) -> list[Layer]:
    """Each file once, after those that it includes. The scene's own is the last."""
    layers: list[Layer] = []
    seen: set[Path] = set()

    def visit(document: Any, file: str, chain: dict[Path, str]) -> None:
        if not isinstance(document, dict):
            with json_notation(is_json_file(file)):
                wanted = with_tables('a scene is a table with keys such as "objects"')
                raise JostleError(f"{file}: got {show(document)}, but {wanted}.")
        for path in _named_in(document, file):
            if len(chain) > MAX_NESTING or len(seen) > MAX_INCLUDES:
                raise JostleError(
                    f"{file}: include: a scene takes at most {MAX_INCLUDES} files, {MAX_NESTING} deep. Merge some."
                )
            try:
                real = folder.locate(path)
                if real in chain:
                    loop = " -> ".join([*list(chain.values())[list(chain).index(real) :], path])
                    raise JostleError(f"a file cannot include itself: {loop}. Break the cycle.")
                if real in seen:
                    continue
                seen.add(real)
                text = folder.read_text(path)
            except JostleError as error:
                problems.append(f"{file}: include: {error}")
            else:
                visit(parse(text, path), path, {**chain, real: path})
        layers.append(Layer(file, document))

    visit(document, file, {folder.root / file: file})
    return layers


def includers_of(file: str, folder: GameFolder) -> list[str]:
    """The game's scenes that include a file, at any depth, and that nothing includes in turn."""
    includers: dict[Path, list[str]] = {}
    for name, document in _documents_with_includes(folder):
        for path in _named_in(document, name):
            includers.setdefault((folder.root / path).resolve(), []).append(name)
    found = [file]
    for name in found:
        found += [other for other in includers.get(folder.locate(name), ()) if other not in found]
    return sorted(name for name in found[1:] if folder.locate(name) not in includers)


def _documents_with_includes(folder: GameFolder) -> Iterator[tuple[str, Mapping[str, Any]]]:
    # Outside a game, the folder may be any place at all, such as the user's home.
    pattern = "**/*" if folder.exists("main.toml") else "*"
    for path in sorted(found for suffix in (".toml", ".json") for found in folder.root.glob(pattern + suffix)):
        name = path.relative_to(folder.root).as_posix()
        try:
            text = "" if "/." in f"/{name}" else GameFolder(folder.root).read_text(name)
            if "include" in text.lower() and isinstance(document := parse(text, name), dict):
                yield name, document
        except JostleError:
            continue


def _named_in(document: Mapping[str, Any], file: str) -> list[str]:
    """Reading the file's other keys reports a bad value of this one."""
    given = next((value for key, value in document.items() if fold(str(key)) == "include"), ())
    try:
        return [beside(file, path) for path in read_within(INCLUDES, given)]
    except FieldError:
        return []
