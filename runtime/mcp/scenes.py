"""Tools for what belongs to the whole scene."""

from jostle.components.schema.fields import Record
from jostle.runtime.mcp.project import Project
from jostle.runtime.mcp.tool import Tool
from jostle.runtime.scenes.checking import check
from jostle.runtime.scenes.scene import Scene
from jostle.runtime.scenes.schema import header_properties
from jostle.runtime.scenes.tables import Table, object_table

_A_PREFAB = {"type": "object", "description": "The keys of an object, as scene_objects_create takes them."}
_KEYS = {key: schema for key, schema in header_properties(_A_PREFAB).items() if key not in ("format", "objects")}


def scenes_get(project: Project, arguments: Record) -> Table:
    """Gives the scene's settings, collision groups, input actions and prefabs, and any problems in its file."""
    file = project.open()
    return {**_settings(file.scene), "problems": file.problems}


def scenes_update(project: Project, arguments: Record, keys: Table) -> Table:
    """Changes scene settings, such as physics.gravity or the collision_groups table. Tables merge, lists replace,
    and null removes a key. Each of collision_groups takes group_id, sub_group_count and disabled_pairs: the pairs of
    subgroups that pass through each other. Pairs that are not listed collide."""
    with project.edit() as (file, answer):
        file.update_scene(keys)
    return _settings(file.scene) | answer


def scenes_check(project: Project, arguments: Record) -> Table:
    """Lists every problem in the scene, its files and its Lua syntax. It runs no script."""
    problems, summary = check(project.path)
    return {"problems": problems, "summary": summary}


def _settings(scene: Scene) -> Table:
    def in_full(record: Record) -> Table:
        return {name: field.kind.write(getattr(record, name)) for name, field in record.fields.items()}

    return {
        "file": scene.file,
        "id": scene.id,
        "name": scene.name,
        "description": scene.description,
        "included": list(scene.includes),
        "physics": in_full(scene.physics),
        "window": in_full(scene.window),
        **{key: in_full(table) for key, table in scene.settings.items()},
        "collision_groups": [in_full(group) for group in scene.groups],
        "actions": {name: list(keys) for name, keys in scene.actions.items()},
        "prefabs": {name: object_table(prefab, scene.catalog) for name, prefab in scene.prefabs.items()},
        "object_count": len(scene.objects),
    }


TOOLS = (Tool(scenes_get), Tool(scenes_update, scene_keys=_KEYS, writes=True, general=True), Tool(scenes_check))
