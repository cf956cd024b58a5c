"""A map, tile set or template file as plain data. XML is put into the layout of Tiled's JSON."""

import json
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from jostle.components import JostleError

Table = dict[str, Any]
_LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "imagelayer": "imagelayer", "group": "group"}


def parse(text: str, path: str) -> Table:
    """The key "type" of the result says what kind of file it is, where the file does."""
    try:
        if not text.lstrip().startswith("<"):
            document = json.loads(text)
            return document if isinstance(document, dict) else {"type": "list"}
        if "<!ENTITY" in text:
            raise JostleError(f'"{path}" declares XML entities, which Tiled never writes. Save it from Tiled.')
        root = ElementTree.fromstring(text.lstrip())
        return _table(root) | {"type": root.tag}
    except (ElementTree.ParseError, json.JSONDecodeError) as error:
        raise JostleError(
            f'"{path}" is neither whole XML nor whole JSON ({error}). Save it again from Tiled.'
        ) from None
    except RecursionError:
        raise JostleError(f'"{path}" is nested too deeply. Use fewer groups within groups.') from None


def _table(element: Element) -> Table:
    """Attributes stay text, which the reader converts as it does JSON's values."""
    table: Table = dict(element.attrib)
    for child in element:
        tag = child.tag
        if tag == "properties":
            table[tag] = [_property(entry) for entry in child]
        elif tag == "objectgroup" and element.tag == "tile":
            table[tag] = _table(child)
        elif tag in _LAYER_TYPES:
            table.setdefault("layers", []).append(_table(child) | {"type": _LAYER_TYPES[tag]})
        elif tag in ("tileset", "object") and element.tag == "template":
            table[tag] = _table(child)
        elif tag in ("tileset", "object", "tile"):
            table.setdefault(f"{tag}s", []).append(_table(child))
        elif tag == "image":
            names = {"source": "image", "width": "imagewidth", "height": "imageheight", "trans": "transparentcolor"}
            table |= {names[name]: value for name, value in child.attrib.items() if name in names}
        elif tag == "data":
            table |= child.attrib
            if chunks := child.findall("chunk"):
                table["chunks"] = [{**chunk.attrib, "data": _cells(chunk, child)} for chunk in chunks]
            else:
                table["data"] = _cells(child, child)
        elif tag in ("polygon", "polyline"):
            pairs = (pair.split(",") for pair in child.get("points", "").split())
            table[tag] = [dict(zip("xy", pair, strict=False)) for pair in pairs]
        elif tag in ("ellipse", "capsule", "point"):
            table[tag] = True
        elif tag == "animation":
            table[tag] = [frame.attrib for frame in child]
        elif tag in ("tileoffset", "text"):
            table[tag] = {**child.attrib, "text": child.text or ""}
    return table


def _cells(element: Element, data: Element) -> str | list[str]:
    return (element.text or "") if data.get("encoding") else [tile.get("gid", "0") for tile in element]


def _property(element: Element) -> Table:
    table: Table = {"value": element.text or "", **element.attrib}
    if table.get("type") == "class":
        table["value"], table["members"] = {}, [_property(member) for member in element.iterfind("properties/*")]
    elif table.get("type") == "list":
        table["value"] = [_property(item) for item in element]
    return table
