"""A surface that graphs feed, as a material type of its own."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.hooks import MaterialType
from oneshade.scene import Material, Relief
from oneshade.shading import Parameter, material_model
from oneshade_openpbr.materialx.generator import Generator
from oneshade_openpbr.materialx.images import Images
from oneshade_openpbr.materialx.nodes import Node

_TEMPLATE = Path(__file__).with_name("pattern.template")
# Beside the plugins and not in one, so that its code is guarded as a user's is, and can import theirs.
_FOLDER = Path(__file__).parents[2]
_RESERVED = {*dir(Material), *Material.__annotations__, *Relief._fields, "opacity", "alpha_cutoff"}
_RESERVED |= {"file", "material", "root", "textures"}
_FARTHEST = 1e30


def patterned(
    base: str, values: dict[str, Any], computed: dict[str, Node], images: Images
) -> tuple[MaterialType, dict[str, Any]]:
    """A type whose graphs multiply some parameters of the type `base`, as maps do, and the values for it."""
    own, generator = material_model(base).parameters, Generator(images)
    lines = [_assignment(own[name], generator, generator.result(node)) for name, node in computed.items()]
    generator.field("Point point")  # It marks the material as one that varies over a surface.
    functions, body = generator.code()
    source = Template(_TEMPLATE.read_text()).substitute(
        is_openpbr=int(base == "openpbr"),
        functions=functions,
        fields="\n".join(f"{each};" for each in generator.fields.values()),
        body="\n".join([body, *lines]),
    )

    taken = _RESERVED | {name for name in own if not own[name].numeric}
    details = {field: _exposed(node, taken) for field, node in generator.parameters.items()}
    given = {each["name"]: each["default"] for each in details.values()}
    for field, (node, texture) in generator.textures.items():
        details[field] = _named(node.inputs["file"], taken)
        given[details[field]["name"]] = texture
    # A graph's input keeps its name, and the surface's parameter makes way.
    displaced = {name for name in own if name.removesuffix("_map") in given}
    details |= {name: {"name": f"surface_{name}"} for name in sorted(displaced)}
    for name, value in (values | {name: 1 for name in computed if own[name].numeric}).items():
        given[f"surface_{name}" if name in displaced else name] = value

    type = replace(
        registry.materials.find(base),
        name=f"materialx_{_digest(source, details, generator.attributes)}",
        source=source,
        struct="Pattern",
        setup="run",
        summary=f"MaterialX graphs on {base}.",
        parameters=details,
        mesh_attributes=generator.attributes,
        origin=(str(_FOLDER / f"MaterialX graph {_digest(source)}"), 1),
    )
    return type, given


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def _assignment(parameter: Parameter, generator: Generator, result: str) -> str:
    field = f"surface.{parameter.path}"
    if parameter.name == "opacity":
        return f"transparency = 1 - bounded({result}, 0, 1);"
    if parameter.numeric:
        high = _FARTHEST if parameter.name == "emissive" else parameter.high
        return f"{field} = bounded({field} * {result}, {parameter.low}, {high});"
    if "Tangent" not in parameter.marks:
        return f"{field} = Map(float4(bounded({result}, 0, 1)), true);"
    helper = "normal_map" if "Normals" in parameter.marks else "tangent_map"
    return f"{field} = {helper}({generator.field('TangentSpace axes')}, {result});"


def _named(node: Node, taken: set[str]) -> dict[str, Any]:
    """A free name for the input that a node comes from, with its label and its folder."""
    port = node.origin
    assert port and port.parent
    is_interface = port.parent.kind in ("nodegraph", "nodedef", "materialx")
    name = port.name if is_interface else port.parent.name
    options = [name, f"{port.parent.name}_{port.name}", *(f"{name}_{n}" for n in range(2, len(taken) + 3))]
    words = (
        re.sub(r"^(?![A-Za-z])", "input_", re.sub(r"\W", "_", each[-100:], flags=re.A)) for each in options
    )
    taken.add(name := next(each for each in words if each not in taken and not each.startswith("surface_")))
    return {"name": name, "label": port["uiname"][:100], "layer": port["uifolder"][:100] or "Graph"}


def _exposed(node: Node, taken: set[str]) -> dict[str, Any]:
    """The details of a parameter. Its range always holds its value."""
    low, high = (0, 1) if node.type == "boolean" else (-_FARTHEST * (node.type != "color3"), _FARTHEST)
    low, high = _range(node, "ui", low, high)
    reach = max(1.0, 2 * float(np.abs(node.value).max())) if node.type != "color3" else 1.0
    soft = _range(
        node,
        "uisoft",
        low if low > -_FARTHEST else -reach * (node.value.min() < 0),
        high if high < _FARTHEST else reach,
    )
    return _named(node, taken) | {
        "default": tuple(node.value.tolist()) if len(node.value) > 1 else node.value.item(),
        "low": low,
        "high": high,
        "soft_range": (max(soft[0], low), min(soft[1], high)),
        "control": {"integer": "integer", "boolean": "toggle"}.get(node.type, "slider"),
    }


def _range(node: Node, prefix: str, low: float, high: float) -> tuple[float, float]:
    assert node.origin
    lows, highs = (
        [
            float(each)
            for each in re.findall(r"-?\d*\.?\d+(?:[eE][-+]?\d\d?)?", node.origin[prefix + end][:100])
        ]
        for end in ("min", "max")
    )
    values = node.value.tolist()
    return max(min(*values, *lows or [low]), -_FARTHEST), min(max(*values, *highs or [high]), _FARTHEST)
