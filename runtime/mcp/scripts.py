"""Tools for Lua files."""

from jostle.components import JostleError
from jostle.components.limits import MAX_SCENE_BYTES
from jostle.components.schema.field_types import TEXT, FilePath
from jostle.components.schema.fields import Record, setting
from jostle.runtime.mcp.project import Project
from jostle.runtime.mcp.tool import Tool
from jostle.runtime.scenes.schema import LUA_ANNOTATIONS
from jostle.runtime.scenes.tables import Table
from jostle.systems.base.files import write_atomically
from jostle.systems.scripting.runtime import syntax_problem


class ReadScript(Record):
    path: str = setting(FilePath(".lua", ".script"), "A .lua or .script file, relative to the game's folder.")


class WriteScript(ReadScript):
    source: str = setting(TEXT, "The whole of the file.")


def scripts_read(project: Project, arguments: ReadScript) -> Table:
    """Gives the source of a Lua file."""
    return {"path": arguments.path, "source": project.folder.read_text(arguments.path)}


def scripts_write(project: Project, arguments: WriteScript) -> Table:
    """Creates or replaces a Lua file. A syntax error is refused. To run it on an object, give its path as that
    object's `script`. Callbacks are global functions: init(), update(dt), onCollisionEnter(other),
    onTriggerEnter(other) and more. Contacts arrive only after gameObject.registerForCollisions()."""
    path, data = project.writable(arguments.path), arguments.source.encode()
    if len(data) > MAX_SCENE_BYTES:
        raise JostleError(f"source: is more than {MAX_SCENE_BYTES >> 20} MB. Split it into modules.")
    if problem := syntax_problem(arguments.source.removeprefix("\ufeff")):
        raise JostleError(f"{arguments.path}, line {problem[0]}: {problem[1]}. Nothing was written.")
    write_atomically(path, data)
    return {"path": arguments.path, "lines": len(arguments.source.splitlines())}


def scripts_api(project: Project, arguments: Record) -> Table:
    """Gives every Lua function that scripts can call, with its types and a line about it."""
    return {"annotations": LUA_ANNOTATIONS.read_text("utf-8")}


TOOLS = (Tool(scripts_read, ReadScript), Tool(scripts_write, WriteScript, writes=True), Tool(scripts_api))
