"""Slang for a graph, from the package's generator.

The generator sees a new document, whose names are ours and whose nodes are the standard's. So no text of the
user's can become code. What the standard leaves to an application, such as geometry, is a line of ours.
"""

import re
from typing import Any, NamedTuple

from oneshade.errors import Error
from oneshade.scene import Texture
from oneshade_openpbr.materialx import package
from oneshade_openpbr.materialx.images import Images
from oneshade_openpbr.materialx.nodes import SIZES, Node, constant
from oneshade_openpbr.materialx.surfaces import BITANGENT, NORMAL, TANGENT

MOST_OCTAVES = 32
_PLACES = ("here", "across", "down")
_TYPES = {name: f"float{name[-1]}" for name in SIZES if name[:-1] in ("color", "vector")}
_TYPES |= {"boolean": "bool", "integer": "int", "float": "float"}
_TYPES |= {"matrix33": "float3x3", "matrix44": "float4x4"}
_SHADER = re.compile(r'(#define M_FLOAT_EPS.*)\[shader\("fragment"\)\].*float4 result;(.*)result = ', re.S)
_CLOCK = {"time": "0.0", "frame": "1.0"}
_VERTEX_COLORS = ("color", "displayColor", "Cd", "COLOR_0")
_VECTORS = {"position": "{point}.position", "viewdirection": "-{point}.to_eye", "normal": "{point}.normal"}
_VECTORS |= {"tangent": "{axes}.tangent", "bitangent": "{axes}.bitangent"}
_TRANSFORMS = {
    "transformpoint": "mul(frame.to_{space}, float4({value}, 1))",
    "transformvector": "mul(frame.to_{space}, float4({value}, 0))",
    "transformnormal": "frame.normal_to_{space}({value})",
}
_NORMALMAP = {"in": constant((0.5, 0.5, 1), "vector3"), "scale": constant(1, "vector2")}
_NORMALMAP |= {"normal": NORMAL, "tangent": TANGENT, "bitangent": BITANGENT}


class Port(NamedTuple):
    """An output in the new document."""

    node: str
    type: str
    output: str = ""


class Generator:
    """Collects the nodes that some results need, and the `fields` of a material that their code reads."""

    def __init__(self, images: Images) -> None:
        self.fields: dict[str, str] = {}  # Each one's declaration.
        self.parameters: dict[str, Node] = {}
        self.textures: dict[str, tuple[Node, Texture]] = {}
        self.attributes: dict[str, str] = {}
        self._images = images
        self._names: dict[object, str] = {}
        self._ports: dict[tuple[Node, str], Port] = {}
        self._results: list[Port] = []
        self._document = package.materialx().createDocument()
        self._document.setDataLibrary(package.library())

    def result(self, node: Node) -> str:
        """The variable that will hold a node's value."""
        self._results.append(self._line(node.type, "{0}", self._port(node, "here")))
        return f"{self._results[-1].node}_out"

    def field(self, declaration: str) -> str:
        """Declare a field, and return its name."""
        self.fields[name := declaration.split()[-1]] = declaration
        return name

    def code(self) -> tuple[str, str]:
        """The functions that the graph calls, and the statements that evaluate it."""
        mx, shaders, slang = map(package.materialx, ("", "GenShader", "GenSlang"))
        output = self._document.addOutput("result", "float")
        output.setNodeName(self._line("float", "0.0", *self._results).node)
        generator = slang.SlangShaderGenerator.create()
        context = shaders.GenContext(generator)
        context.registerSourceCodeSearchPath(package.search_path())
        context.getOptions().shaderInterfaceType = shaders.SHADER_INTERFACE_REDUCED
        try:
            text = generator.generate("pattern", output, context).getSourceCode("pixel")
        except (LookupError, RuntimeError, mx.Exception) as error:
            raise Error(f"MaterialX can write no Slang for its graph: {error}") from error
        parts = _SHADER.search(text)
        assert parts, "The package's generator lays out its shader in a way that is not known here."
        return parts[1], parts[2]

    def _port(self, node: Node, place: str) -> Port:
        """A node's value at one of the three points of a `Neighborhood`."""
        if (node, place) not in self._ports:
            self._ports[node, place] = self._own(node, place) or self._standard(node, place)
        return self._ports[node, place]

    def _standard(self, node: Node, place: str) -> Port:
        ports, defaults = {}, _NORMALMAP if node.kind == "normalmap" else {}
        for name, each in {**defaults, **node.inputs}.items():
            if each.type == "filename":
                ports[name] = self._line("filename", self._texture(node))
            elif name in ("octaves", "index"):
                most = MOST_OCTAVES if name == "octaves" else SIZES[node.inputs["in"].type] - 1
                ports[name] = self._line("integer", f"clamp({{0}}, 0, {most})", self._port(each, place))
            elif each.type != "string":
                ports[name] = self._port(each, place)
        made = self._node(node.kind, "multioutput" if node.output else node.type, ports)
        definition = made.getNodeDef()
        if not definition or not definition.getImplementation("genslang"):
            raise Error(f"MaterialX has no Slang for {node}.")
        return Port(made.getName(), node.type, node.output)

    def _own(self, node: Node, place: str) -> Port | None:
        kind, type, inputs = node.kind, node.type, node.inputs
        if kind == "constant":
            return self._line(type, f"{_TYPES[type]}({', '.join(map(repr, node.value.tolist()))})")
        if kind == "parameter":
            name = self._name("p", node.origin, type)
            self.parameters[name] = node
            marks = "[Color(0, 0, 0)]" if type == "color3" else "[Param(0, 0, 1)]"
            self.field(f"{marks} {_floats(type)} {name}")
            is_whole = type in ("integer", "boolean")
            return self._line(type, f"{_TYPES[type]}(round({name}))" if is_whole else name)
        if kind == "convert":
            size = SIZES[inputs["in"].type]
            four = "{0}" if size == 1 else f"float4({{0}}{['', ', 1', ', 0, 1'][4 - size]}){_swizzle(type)}"
            return self._line(type, f"{_TYPES[type]}({four})", self._port(inputs["in"], place))
        if kind == "image":
            read = f"texture({self._texture(node)}, {{0}}){_swizzle(type)}"
            return self._line(type, f"{_TYPES[type]}({read})", self._port(inputs["texcoord"], place))
        if kind == "heighttonormal":
            ports = [self._port(inputs[name], each) for each in _PLACES for name in ("texcoord", "in")]
            code = "height_to_normal(float3({0}, {1}), float3({2}, {3}), float3({4}, {5}), {6})"
            return self._line(type, code, *ports, self._port(inputs["scale"], place))
        if kind == "displaced":
            heights = [self._port(inputs["height"], each) for each in _PLACES]
            code = f"displaced({self._near(0)}, float3({{0}}, {{1}}, {{2}}), {{3}})"
            return self._line(type, code, *heights, self._port(inputs["normal"], place))
        if kind in _TRANSFORMS:
            start, end = (_space(node, name) for name in ("fromspace", "tospace"))
            code = self._moved(kind, "{0}", end) if start and end and start != end else "{0}"
            return self._line(type, code, self._port(inputs["in"], place))
        if kind in ("geomcolor", "geompropvalue"):
            return self._attribute(node, place)
        expression = _CLOCK.get(kind) or self._geometry(node, place)
        return self._line(type, expression) if expression else None

    def _geometry(self, node: Node, place: str) -> str | None:
        if node.kind not in ("texcoord", *_VECTORS):
            return None
        uv_set = int(node.setting("index", [0])[0]) if node.kind == "texcoord" else 0
        if not 0 <= uv_set < 256:
            raise Error(f"The index of {node} is out of range.")
        point = f"{self._near(uv_set)}.{place}"
        if node.kind == "texcoord":
            return f"flipped({point}.uv)"
        is_axis, in_world = node.kind.endswith("tangent"), _space(node, "space") == "world"
        world = _VECTORS[node.kind].format(point=point, axes=is_axis and self.field("TangentSpace axes"))
        if in_world or node.kind == "position":
            return world if in_world else f"{point}.object_position"
        transform = "transformnormal" if node.kind == "normal" else "transformvector"
        return f"unit({self._moved(transform, world, 'object')})"

    def _attribute(self, node: Node, place: str) -> Port:
        name = node.setting("geomprop", "color")
        name = "vertex_color" if name in _VERTEX_COLORS else name
        field, floats = self._name("a", name, SIZES[node.type]), f"vector<float, {SIZES[node.type]}>"
        self.attributes[self.field(f"[MeshAttribute(1e30)] {_floats(node.type)} {field}")] = name
        code = f"{_TYPES[node.type]}(attribute_or({floats}({field}), {floats}({{0}})){_swizzle(node.type)})"
        default = node.inputs.get("default", constant(1, node.type))
        return self._line(node.type, code, self._port(default, place))

    def _near(self, uv_set: int) -> str:
        return self.field(f"[UvSet({uv_set})] Neighborhood near{uv_set}")

    def _moved(self, kind: str, value: str, space: str) -> str:
        self.field("ObjectFrame frame")
        return _TRANSFORMS[kind].format(space=space, value=value)

    def _texture(self, node: Node) -> str:
        texture = self._images.texture(node)
        name = self._name("i", texture)
        self.textures.setdefault(name, (node, texture))
        return self.field(f"MapImage {name}")

    def _name(self, prefix: str, *key: object) -> str:
        return self._names.setdefault((prefix, *key), f"{prefix}{len(self._names)}")

    def _line(self, type: str, code: str, *inputs: Port) -> Port:
        """A node of our own. Its `code` is an expression, with `{0}` and so on for its inputs."""
        kind = self._name("line", type, code, *(each.type for each in inputs))
        ports = {f"x{number}": each for number, each in enumerate(inputs)}
        if not self._document.getChild(kind):
            definition = self._document.addNodeDef(kind, type, kind)
            for name, port in ports.items():
                definition.addInput(name, port.type)
            implementation = self._document.addImplementation(f"{kind}_slang")
            implementation.setNodeDefString(kind)
            implementation.setAttribute("sourcecode", code.format(*(f"{{{{{name}}}}}" for name in ports)))
        return Port(self._node(kind, type, ports).getName(), type)

    def _node(self, kind: str, type: str, inputs: dict[str, Port]) -> Any:
        """Equal nodes are one."""
        name = self._name("n", kind, type, *inputs.items())
        if not (made := self._document.getChild(name)):
            made = self._document.addNode(kind, name, type)
            for key, port in inputs.items():
                connection = made.addInput(key, port.type)
                connection.setNodeName(port.node)
                if port.output:
                    connection.setOutputString(port.output)
        return made


def _space(node: Node, name: str) -> str:
    """A model is one object, so their spaces are the same."""
    return {"world": "world", "": ""}.get(node.setting(name, ""), "object")


def _floats(type: str) -> str:
    return _TYPES[type] if SIZES[type] > 1 else "float"


def _swizzle(type: str) -> str:
    return "." + "xyzw"[: SIZES[type]]
