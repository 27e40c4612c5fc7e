"""Follows a document's connections, through its graphs and the nodes that graphs define, to plain nodes."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oneshade.errors import Error, unknown
from oneshade_openpbr.materialx.color_spaces import to_linear
from oneshade_openpbr.materialx.document import Element
from oneshade_openpbr.materialx.images import Images
from oneshade_openpbr.materialx.nodes import SIZES, Node, apply, constant, converted, simplified, text
from oneshade_openpbr.materialx.package import Definitions

MOST_NODES = 5000  # Each time that a graph is used, its nodes count again.
LONGEST_CHAIN = 150  # Each link takes five of Python's 1,000 frames.
SURFACES = ("open_pbr_surface", "standard_surface", "gltf_pbr", "UsdPreviewSurface")

_SHADERS = dict.fromkeys(SURFACES, "surfaceshader")
_SHADERS |= {"surfacematerial": "material", "displacement": "displacementshader"}
_UNITS = {"nanometer": 1e-9, "micron": 1e-6, "micrometer": 1e-6, "millimeter": 1e-3, "centimeter": 0.01}
_UNITS |= {"meter": 1, "kilometer": 1e3, "inch": 0.0254, "foot": 0.3048, "yard": 0.9144, "mile": 1609.344}
_UNITS |= {"degree": 1, "radian": 180 / np.pi}
_WORDS = {"true": "1", "false": "0", "": "0"}
_TEXTS = ("string", "filename")
_GEOMETRY = ("position", "normal", "tangent", "bitangent", "texcoord", "geomcolor", "viewdirection")
_PLACING = ("texture2d", "geometric", "channel", "place2d", "UsdTransform2d")  # Groups and kinds of node.
_UV_SET = re.compile(r"(?:st|uv|uvmap|texcoord)_?(\d?)|map1", re.IGNORECASE)

# The nodes that are read without the package, with the types of their inputs. "" is the node's own.
_IMAGE = {"file": "filename", "default": "", "texcoord": "vector2", "frameoffset": "integer"}
_IMAGE |= dict.fromkeys(("filtertype", "uaddressmode", "vaddressmode"), "string")
_IMAGE |= dict.fromkeys(("layer", "framerange", "frameendaction"), "string")
_TILING = dict.fromkeys(("uvtiling", "uvoffset", "realworldimagesize", "realworldtilesize"), "vector2")
_AXES = dict.fromkeys(("normal", "tangent", "bitangent"), "vector3")
_BASIC = {
    "constant": {"value": ""},
    "dot": {"in": "", "note": "string"},
    "image": _IMAGE,
    "tiledimage": _IMAGE | _TILING,
    "texcoord": {"index": "integer"},
    "normalmap": {"in": "vector3", "scale": "vector2", "space": "string"} | _AXES,
}


class Call(NamedTuple):
    """A node whose graph is being read, in the `outer` one that it lies in."""

    node: Element
    definition: Element
    outer: Call | None


class Shader(NamedTuple):
    """A material, surface or displacement node, whose inputs are read on demand."""

    node: Element
    call: Call | None = None


class Reader:
    """Reads one document. Without `definitions`, it knows only basic nodes.

    With `expose`, the inputs of the document's graphs become parameters, and otherwise constants.
    It notes whether it has `met_exposed` inputs, and whether it has `met_pattern` nodes that do more than
    place images and pick channels.
    """

    def __init__(self, images: Images, definitions: list[Definitions], expose: bool = False) -> None:
        self.has_definitions = bool(definitions)
        self.met_exposed = self.met_pattern = False
        self._count = 0
        self._images, self._definitions, self._expose = images, definitions, expose
        self._read: dict[tuple[Element, Call | None, str, str], Node] = {}

    def shader(self, owner: Shader, name: str) -> Shader | None:
        """The surface or displacement that feeds an input of a material."""
        port = owner.node.inputs.get(name)
        return self._source(port, owner.call, name.removeprefix("back")).value if port else None

    def shader_of(self, node: Element) -> Shader:
        """The material or surface that a node is, or that its graph ends in."""
        is_material = node.kind == "surfacematerial" or node["type"] == "material"
        found: Shader = self._node(node, None, "", "material" if is_material else "surfaceshader", 0).value
        if not found:
            raise Error(f"There is no surface for {node}.")
        return found

    def inputs(self, shader: Shader, types: dict[str, str] | None = None) -> dict[str, Node]:
        """Those that are given, if they must be among `types`. Otherwise all that the standard defines."""
        if types:
            return self._given(shader.node, shader.call, types, 0)
        definition = _definition(shader.node, "", self._definitions[-1:])
        for name in sorted(shader.node.inputs.keys() - definition.inputs.keys())[:20]:
            self._images.warn(f"MaterialX defines no input '{name[:60]}', so {shader.node} goes without.")
        return self._all(Call(shader.node, definition, shader.call), 0)

    def expanded(self, definition: str, inputs: dict[str, Node]) -> dict[str, Node]:
        """The outputs of one of the standard's graphs, by name."""
        standard = Definitions.standard()
        call = Call(Element(definition, {}), standard.document.named[definition], None)
        for name, port in call.definition.inputs.items():
            self._read[port, call, "", port["type"]] = inputs[name]
        outputs = standard.graphs[definition].outputs
        return {name: self._source(port, call, port["type"]) for name, port in outputs.items()}

    def _source(self, port: Element, call: Call | None, type: str, depth: int = 0) -> Node:
        """What feeds a port, as the `type` that is wanted there."""
        if depth > LONGEST_CHAIN:
            raise Error(f"More than {LONGEST_CHAIN} connections lead to {port}, or they form a loop.")
        if port["channels"]:
            raise Error(f"MaterialX 1.39 has no swizzles, and {port} has one.")
        assert port.parent
        scope = port.parent if port.kind == "output" else port.parent.parent or port.parent
        if name := port["interfacename"]:
            if call and scope.kind == "nodegraph" and (scope["nodedef"] or name not in scope.inputs):
                return self._argument(call, name, type, depth + 1)
            return self._source(scope.find(name, port), call, type, depth + 1)
        if name := port["nodename"] or port["nodegraph"]:
            root = [*scope.scopes()][-1]
            found = (root if port["nodegraph"] and name not in scope.named else scope).find(name, port)
            if found.kind != "nodegraph":
                return self._node(found, call, port["output"], type, depth + 1)
            declared = (each.document.named.get(found["nodedef"]) for each in self._definitions)
            definition, outer = next(filter(None, declared), None), None if found.parent is root else call
            inner = Call(found, definition, outer) if definition else outer
            return self._source(_output(found, port["output"], port), inner, type, depth + 1)
        if port["output"] and port.kind == "input" and not port["value"]:
            return self._source(_output(scope, port["output"], port), call, type, depth + 1)
        return self._value(port, call, type)

    def _argument(self, call: Call, name: str, type: str, depth: int) -> Node:
        """An input of a node, or else its default."""
        if name not in call.definition.inputs:
            raise unknown(f"input of {call.node}:", name, call.definition.inputs)
        given, declared = call.node.inputs.get(name), call.definition.inputs[name]
        if known := self._read.get((declared, call, "", declared["type"])):
            return _as(known, type, declared)
        port = given if given and _is_set(given, bool(declared["defaultgeomprop"])) else declared
        found = self._source(port, call.outer if port is given else None, declared["type"], depth)
        is_own = declared.parent and declared.parent.name not in Definitions.standard().document.named
        if is_own and not call.outer and not port.is_connected:
            found = self._exposed(found, declared)
        self._read[declared, call, "", declared["type"]] = found
        return _as(found, type, declared)

    def _value(self, port: Element, call: Call | None, type: str) -> Node:
        if type in _TEXTS:
            return Node("constant", type, value=_with_tokens(port, call), origin=port)
        if type.endswith("shader"):
            return Node("shader", type)
        if type not in SIZES:
            raise Error(f"A {type[:60]} is not supported, and {port} is one.")
        if (name := port["defaultgeomprop"]) and not port["value"]:
            return self._geometry(name, port, type)
        is_exposed = port.kind == "input" and port.parent and port.parent.kind in ("nodegraph", "materialx")
        own = port["type"] if is_exposed and self._expose and port["type"] in SIZES else type
        value = _numbers(port, SIZES[own]) * _unit(port)
        if own.startswith("color"):
            value = to_linear(value, port.inherited("colorspace")).round(9)
        found = constant(value, own, port)
        return _as(self._exposed(found, port), type, port) if is_exposed else found

    def _exposed(self, node: Node, port: Element) -> Node:
        """A constant as the parameter that `port` declares."""
        if not node.is_constant or SIZES.get(node.type, 9) > 4:
            return node
        self.met_exposed = True
        return replace(node, kind="parameter", origin=port) if self._expose else node

    def _geometry(self, name: str, user: Element, type: str) -> Node:
        declared = [each.document.named[name] for each in self._definitions if name in each.document.named]
        if not declared:
            raise Error(f"There is no geometric property '{name[:60]}' for {user}.")
        kind, space, index = (declared[0][key] for key in ("geomprop", "space", "index"))
        if kind not in _GEOMETRY:
            return _attribute(Node("geompropvalue", type, {"geomprop": text(kind)}))
        uv_set = constant(int(index[:3]) if index.isdecimal() else 0, "integer")
        inputs = {"space": text(space or "object"), "index": uv_set}
        return _as(Node(kind, "vector2" if kind == "texcoord" else "vector3", inputs), type, user)

    def _node(self, node: Element, call: Call | None, output: str, type: str, depth: int) -> Node:
        if (key := (node, call, output, type)) not in self._read:
            self._count += 1
            if self._count > MOST_NODES:
                raise Error(f"A material may have at most {MOST_NODES} nodes, with those inside its graphs.")
            if node.kind in _BASIC and type in (*SIZES, *_TEXTS):
                found = self._basic(node, call, type, depth)
            else:
                found = self._defined(node, call, output, type, depth)
            if found.depth > LONGEST_CHAIN:
                raise Error(f"More than {LONGEST_CHAIN} connections lead to {node}.")
            self._read[key] = _as(found, type, node)
        return self._read[key]

    def _defined(self, node: Element, call: Call | None, output: str, type: str, depth: int) -> Node:
        if node.kind in _SHADERS:
            return Node("shader", _SHADERS[node.kind], value=Shader(node, call), origin=node)
        inner = Call(node, definition := _definition(node, output, self._definitions), call)
        for name in node.inputs.keys() - definition.inputs.keys():
            raise unknown(f"input of {node}:", name, definition.inputs)
        result = _output(definition, output, node)
        is_standard = Definitions.standard().document.named.get(definition.name)
        if is_standard and node.kind == "dot" and "in" in node.inputs:
            return self._source(node.inputs["in"], call, type, depth)
        if is_standard and result["type"] not in (*SIZES, *_TEXTS):
            parts = (each["nodename"] for each in node.inputs.values() if each["type"] == "BSDF")
            built = "".join(f", built from the BSDF '{each[:60]}'" for each in parts if each)
            raise Error(f"A surface must be one of {', '.join(SURFACES)}, and it uses {node}{built}.")
        self.met_pattern |= not call and definition["nodegroup"] not in _PLACING and node.kind not in _PLACING
        graphs = (each.graphs.get(definition.name) for each in self._definitions)
        if (graph := next(filter(None, graphs), None)) and not (is_standard and node.kind == "convert"):
            return self._source(_output(graph, result.name, node), inner, result["type"], depth)
        if not is_standard:
            raise Error(f"There is no nodegraph that implements {node}.")
        if is_standard is not definition:  # The document repeats it, and only the standard's may reach code.
            inner, result = Call(node, is_standard, call), _output(is_standard, output, node)
        several = result.name if len(is_standard.outputs) > 1 else ""
        made = Node(is_standard["node"], result["type"], self._all(inner, depth), origin=node, output=several)
        if made.kind == "extract" and not 0 <= made.setting("index", 0) < SIZES[made.inputs["in"].type]:
            raise Error(f"The index of {node} is out of range.")
        if "file" in made.inputs:
            path = self._images.find(made.inputs["file"])
            return replace(made, value=path) if path else made.inputs.get("normal", made.inputs["default"])
        return _attribute(made) if made.kind.startswith("geompropvalue") else simplified(made)

    def _all(self, call: Call, depth: int) -> dict[str, Node]:
        found = {}
        for name, port in call.definition.inputs.items():
            found[name] = self._argument(call, name, port["type"], depth)
        return found

    def _given(self, node: Element, call: Call | None, types: dict[str, str], depth: int) -> dict[str, Node]:
        found = {}
        for name, port in node.inputs.items():
            if _is_set(port, name.endswith(("texcoord", "normal", "tangent"))):
                if name not in types:
                    raise unknown(f"input of {node}:", name, types)
                source = self._source(port, call, types[name], depth)
                if not source.origin or source.origin.kind != "input" or _is_set(source.origin):
                    found[name] = source
        return found

    def _basic(self, node: Element, call: Call | None, type: str, depth: int) -> Node:
        types = {name: each or type for name, each in _BASIC[node.kind].items()}
        inputs = self._given(node, call, types, depth)
        if node.kind in ("constant", "dot"):
            empty = constant(0, type) if type in SIZES else Node("constant", type, value="")
            return inputs.get("value", inputs.get("in", empty))
        if node.kind == "texcoord":
            return Node("texcoord", "vector2", inputs, origin=node)
        if node.kind == "normalmap":
            made = Node("normalmap", "vector3", inputs, origin=node)
            if made.setting("space", "tangent") != "tangent":
                raise Error(f"A normal map must be in tangent space, and {node} is not.")
            return made
        if SIZES.get(type, 9) > 4:
            raise Error(f"A {type} is needed, and {node} gives none.")
        if "layer" in inputs and inputs["layer"].value:
            raise Error(f"Only an image's first layer can be read, and {node} asks for another.")
        default, file = inputs.setdefault("default", constant(0, type)), inputs.get("file")
        if not file or not (path := self._images.find(file)):
            return default
        inputs["texcoord"] = _tiled(inputs, node)
        scale = _unit(file.origin) if file.origin else 1
        return apply("multiply", type, Node("image", type, inputs, path, node), scale)


def _definition(node: Element, output: str, definitions: list[Definitions]) -> Element:
    """The definition that fits a node best. Among equals, the document's own comes first."""
    known = [each for some in definitions for each in some.kinds.get(node.kind.rpartition(":")[2], ())]
    if not known:
        raise Error(f"There is no definition of {node}." if definitions else f"It uses {node}.")

    def fit(each: Element) -> tuple[int, ...]:
        ports = [(port, each.inputs[name]) for name, port in node.inputs.items() if name in each.inputs]
        return (
            each.name == node["nodedef"].rpartition(":")[2],
            [port["type"] for port in each.outputs.values()] == [node["type"]] or output in each.outputs,
            node["version"] in ("", each["version"]),
            sum(1 + (given["type"] == declared["type"]) for given, declared in ports),
            each["isdefaultversion"] == "true",
        )

    return max(known, key=fit)


def _as(node: Node, type: str, origin: Element) -> Node:
    """Numbers are converted, as tools are careless of their types."""
    if node.type in _TEXTS and type in _TEXTS:
        return replace(node, type=type)
    if node.type != type and max(SIZES.get(node.type, 9), SIZES.get(type, 9)) > 4:
        raise Error(f"A {type[:60]} is needed, and {origin} gives a {node.type[:60]}.")
    return converted(node, type)


def _is_set(port: Element, is_geometry: bool = False) -> bool:
    """As in the package, only a connection replaces a default that is from the geometry."""
    has_value = port["value"] and not is_geometry
    return port.is_connected or bool(has_value or port["output"] or port["defaultgeomprop"])


def _output(graph: Element, name: str, user: Element) -> Element:
    if name not in graph.outputs and (len(graph.outputs) != 1 or (name and graph.kind != "nodedef")):
        named = f"There is nothing called '{name[:60]}'. " if name else ""
        raise Error(f"{named}Name one of the {len(graph.outputs)} outputs of {graph}, for {user}.")
    return graph.outputs.get(name) or next(iter(graph.outputs.values()))


def _tiled(inputs: dict[str, Node], node: Element) -> Node:
    """An image's coordinates, after any inputs of a tiledimage."""
    if "realworldimagesize" in inputs and np.any(inputs["realworldimagesize"].value == 0):
        raise Error(f"The realworldimagesize of {node} is 0.")
    coordinates = inputs.get("texcoord", Node("texcoord", "vector2"))
    for name, kind in zip(_TILING, ("multiply", "subtract", "divide", "multiply"), strict=True):
        if name in inputs:
            coordinates = apply(kind, "vector2", coordinates, inputs.pop(name))
    return coordinates


def _attribute(node: Node) -> Node:
    """A geometric property. Each tool has its own names for the UV sets."""
    name, default = node.setting("geomprop", ""), node.inputs.get("default")
    if node.type in _TEXTS and default:
        return default
    if node.type.startswith("vector") and (found := _UV_SET.fullmatch(name)):
        index = constant(int(found[1] or 0), "integer")
        return Node("texcoord", "vector2", {"index": index}, origin=node.origin)
    return node


def _with_tokens(port: Element, call: Call | None) -> str:
    """A port's text, with each `[token]` replaced by the nearest that has its name."""
    scopes = [*port.scopes()]
    while call:
        scopes[-1:-1] = call.node, call.definition
        call = call.outer

    def value(found: re.Match[str]) -> str:
        tokens = (scope.named.get(found[1]) for scope in scopes)
        return next((each["value"][:200] for each in tokens if each and each.kind == "token"), found[0])

    return re.sub(r"\[(\w+)\]", value, port["value"][:4096])


def _unit(port: Element) -> float:
    """How many metres or degrees a port's unit is."""
    if not (name := port["unit"]) or name in _UNITS:
        return _UNITS.get(name, 1)
    for unitdef in [*port.scopes()][-1].all("unitdef"):
        if name in unitdef.named:
            return float(_numbers(unitdef.named[name], 1, "scale")[0])
    raise unknown("unit", name, _UNITS)


def _numbers(port: Element, count: int, attribute: str = "value") -> np.typing.NDArray[np.float64]:
    """A port's value. One number stands for all."""
    given = port[attribute]
    try:
        numbers = np.array(_WORDS.get(given.lower(), given).replace(",", " ").split(), float)
        if np.isnan(numbers).any():
            raise ValueError
        return np.array(np.broadcast_to(numbers.clip(-1e30, 1e30), count))
    except ValueError:
        wanted = "a number" if count == 1 else f"{count} numbers with commas between"
        raise Error(f"The {attribute} of {port} must be {wanted}, not {given[:60]!r}.") from None
