"""The protocol's side: tools listed and called over standard input and output."""

import base64
import json
import os
import sys
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from jostle.components import JostleError
from jostle.components.schema.field_types import TEXT, show, suggest
from jostle.runtime.mcp import objects, runs, scenes, scripts
from jostle.runtime.mcp.project import Project
from jostle.runtime.mcp.tool import Tool

TOOLS: dict[str, Tool] = {tool.name: tool for module in (scenes, objects, scripts, runs) for tool in module.TOOLS}
_INSTRUCTIONS = (
    "Edits and runs one scene of a Jostle physics game. Metres, kilograms, seconds and degrees; +Y is up and forward "
    "is -Z. Paths are relative to the game's folder. Each edit is checked and then saved; a refused one changes "
    "nothing. Each run starts the saved scene afresh. When a contact is recorded but nothing moved, read the run's "
    "script_errors first. scripts_api lists all that Lua can call."
)


def serve(path: Path) -> None:
    # For good, and not only while the SDK serves: native libraries flush what they printed as the process ends.
    sys.stdout.flush()
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    server = build_server(path)

    async def run() -> None:
        async with stdio_server(stdout=anyio.wrap_file(wire)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with wire:
        anyio.run(run)


def build_server(path: Path) -> Server[Any]:
    project = Project(path)
    # Games share esper's module state, and an edit must not land in the middle of a run.
    one_at_a_time = anyio.Lock()

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool) for tool in TOOLS.values()])

    async def call_tool(context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        async with one_at_a_time:
            return await call(project, request.name, request.arguments or {})

    options: dict[str, Any] = {"on_list_tools": list_tools, "on_call_tool": call_tool}
    return Server("jostle", version=version("jostle"), instructions=_INSTRUCTIONS, **options)


async def call(project: Project, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
    if name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool {show(TEXT.read(name))}. {suggest(name, TOOLS)}")
    try:
        result = await TOOLS[name].call(project, arguments)
        picture = result.pop("png", None)
        content: list[types.ContentBlock] = [types.TextContent(text=json.dumps(result, ensure_ascii=False))]
    except JostleError as error:
        return _refusal(str(error))
    except Exception as error:
        traceback.print_exc()
        return _refusal(f"Jostle failed inside {name}, which is a bug: {error!r}")
    if picture is not None:
        content.append(types.ImageContent(data=base64.b64encode(picture).decode(), mime_type="image/png"))
    return types.CallToolResult(content=content, structured_content=result)


def _refusal(message: str) -> types.CallToolResult:
    printable = message[:20_000].encode("utf-8", "replace").decode()
    return types.CallToolResult(content=[types.TextContent(text=printable)], is_error=True)


def _listed(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=not tool.writes, open_world_hint=False)
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema(), annotations=hints)
