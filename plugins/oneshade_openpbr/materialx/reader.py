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
from oneshade_openpbr.materialx.package import Definitions, NeedsPackage

MOST_NODES = 5000  # Each time that a graph is used, its nodes count again.
LONGEST_CHAIN = 150  # Each link takes five of Python's 1,000 frames.
SURFACES = ("open_pbr_surface", "standard_surface", "gltf_pbr", "UsdPreviewSurface")

_SHADERS = dict.fromkeys(SURFACES, "surfaceshader")
_SHADERS |= {"surfacematerial": "material", "displacement": "displacementshader"}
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
        self.definitions = definitions
        self.met_exposed = self.met_pattern = False
        self._count = 0
        self._images, self._expose = images, expose
        self._read: dict[tuple[Element, Call | None, str, str], Node] = {}

    def shader(self, owner: Shader, name: str) -> Shader | None:
        """The surface or displacement that feeds an input of a material."""
        port = owner.node.inputs.get(name)
        return self._source(port, owner.call, name.removeprefix("back")).value if port else None

    def shader_of(self, node: Element) -> Shader:
        """The material or surface that a node is, or that its graph ends in."""
        type = "material" if is_material(node) else "surfaceshader"
        found: Shader | None = self._node(node, None, "", type, 0).value
        if not found:
            raise Error(f"There is no surface for {node}.")
        return found

    def inputs(self, shader: Shader, types: dict[str, str] | None = None) -> dict[str, Node]:
        """Those that are given, if they must be among `types`. Otherwise all that the standard defines."""
        if types:
            return self._given(shader.node, shader.call, types, 0)
        definition = _definition(shader.node, "", self.definitions[-1:])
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
            found = (port.root if port["nodegraph"] and name not in scope.named else scope).find(name, port)
            if found.kind != "nodegraph":
                return self._node(found, call, port["output"], type, depth + 1)
            output = found.output(port["output"], port)
            return self._source(output, self._entered(found, call), type, depth + 1)
        if port["output"] and port.kind == "input" and not port["value"]:
            return self._source(scope.output(port["output"], port), call, type, depth + 1)
        return self._value(port, call, type)

    def _entered(self, graph: Element, call: Call | None) -> Call | None:
        """A graph that implements a definition is read as a call of it."""
        outer = None if graph.parent is graph.root else call
        definition = self._declared(graph["nodedef"])
        return Call(graph, definition, outer) if definition else outer

    def _declared(self, name: str) -> Element | None:
        """What the document, or else the standard, has under a name."""
        return next(filter(None, (each.document.named.get(name) for each in self.definitions)), None)

    def _argument(self, call: Call, name: str, type: str, depth: int) -> Node:
        """An input of a node, or else its default."""
        if name not in call.definition.inputs:
            raise unknown(f"input of {call.node}:", name, call.definition.inputs)
        given, declared = call.node.inputs.get(name), call.definition.inputs[name]
        if known := self._read.get((declared, call, "", declared["type"])):
            return _as(known, type, declared)
        port = given if given and given.is_set(bool(declared["defaultgeomprop"])) else declared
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
        value = port.numbers(SIZES[own]) * port.unit()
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
        if not (declared := self._declared(name)):
            raise NeedsPackage(f"There is no geometric property '{name[:60]}' for {user}.")
        kind, space, index = (declared[key] for key in ("geomprop", "space", "index"))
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
        """A node that has a definition. If a graph implements it, that is read in its place."""
        if node.kind in _SHADERS:
            return Node("shader", _SHADERS[node.kind], value=Shader(node, call), origin=node)
        definition = _definition(node, output, self.definitions)
        for name in node.inputs.keys() - definition.inputs.keys():
            raise unknown(f"input of {node}:", name, definition.inputs)
        result = definition.output(output, node)
        standard = Definitions.standard().document.named.get(definition.name)
        if standard and node.kind == "dot" and "in" in node.inputs:
            return self._source(node.inputs["in"], call, type, depth)
        if standard and result["type"] not in (*SIZES, *_TEXTS):
            parts = (each["nodename"] for each in node.inputs.values() if each["type"] == "BSDF")
            built = "".join(f", built from the BSDF '{each[:60]}'" for each in parts if each)
            raise Error(f"A surface must be one of {', '.join(SURFACES)}, and it uses {node}{built}.")

        self.met_pattern |= not call and definition["nodegroup"] not in _PLACING and node.kind not in _PLACING
        graphs = [each.graphs[definition.name] for each in self.definitions if definition.name in each.graphs]
        if graphs and not (standard and node.kind == "convert"):
            inner = Call(node, definition, call)
            return self._source(graphs[0].output(result.name, node), inner, result["type"], depth)
        if not standard:
            raise Error(f"There is no nodegraph that implements {node}.")
        # A document may repeat a definition, and only the standard's may reach code.
        return self._built_in(node, standard, output, self._all(Call(node, standard, call), depth))

    def _built_in(self, node: Element, definition: Element, output: str, inputs: dict[str, Node]) -> Node:
        """A node that the package writes code for."""
        result = definition.output(output, node)
        several = result.name if len(definition.outputs) > 1 else ""
        made = Node(definition["node"], result["type"], inputs, origin=node, output=several)
        if made.kind == "extract" and not 0 <= made.setting("index", 0) < SIZES[inputs["in"].type]:
            raise Error(f"The index of {node} is out of range.")
        if "file" in inputs:
            path = self._images.find(inputs["file"])
            return replace(made, value=path) if path else inputs.get("normal", inputs["default"])
        return _attribute(made) if made.kind.startswith("geompropvalue") else simplified(made)

    def _all(self, call: Call, depth: int) -> dict[str, Node]:
        found = {}
        for name, port in call.definition.inputs.items():  # A comprehension would take a frame more.
            found[name] = self._argument(call, name, port["type"], depth)
        return found

    def _given(self, node: Element, call: Call | None, types: dict[str, str], depth: int) -> dict[str, Node]:
        found = {}
        for name, port in node.inputs.items():
            if port.is_set(name.endswith(("texcoord", "normal", "tangent"))):
                if name not in types:
                    raise unknown(f"input of {node}:", name, types)
                source = self._source(port, call, types[name], depth)
                if not source.origin or source.origin.kind != "input" or source.origin.is_set():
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
        scale = file.origin.unit() if file.origin else 1
        return apply("multiply", type, Node("image", type, inputs, path, node), scale)


def is_material(node: Element) -> bool:
    return node.kind == "surfacematerial" or node["type"] == "material"


def _definition(node: Element, output: str, definitions: list[Definitions]) -> Element:
    """The definition that fits a node best. Among equals, the document's own comes first."""
    if not definitions:
        raise NeedsPackage(f"It uses {node}.")
    known = [each for some in definitions for each in some.kinds.get(node.kind.rpartition(":")[2], ())]
    if not known:
        raise Error(f"There is no definition of {node}.")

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
    scopes = port.scopes()
    while call:
        scopes[-1:-1] = call.node, call.definition
        call = call.outer

    def value(found: re.Match[str]) -> str:
        tokens = (scope.named.get(found[1]) for scope in scopes)
        return next((each["value"][:200] for each in tokens if each and each.kind == "token"), found[0])

    return re.sub(r"\[(\w+)\]", value, port["value"][:4096])
