"""A surface that graphs feed, as a material type of its own."""

import hashlib
import itertools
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
_FAR = 1e30  # Stands for no limit.
_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][-+]?\d\d?)?")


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
    taken |= own.keys()
    # A graph's input keeps its name, and the surface's parameter makes way.
    renamed = {name: _free([f"surface_{name}"], taken) for name in own if name.removesuffix("_map") in given}
    details |= {name: {"name": new} for name, new in renamed.items()}
    for name, value in (values | {name: 1 for name in computed if own[name].numeric}).items():
        given[renamed.get(name, name)] = value
    for field, (node, texture) in generator.textures.items():
        details[field] = _named(node.inputs["file"], taken)
        given[details[field]["name"]] = texture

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
        high = _FAR if parameter.name == "emissive" else parameter.ceiling
        return f"{field} = bounded({field} * {result}, {parameter.low}, {high});"
    if "Tangent" not in parameter.marks:
        return f"{field} = Map(float4(bounded({result}, 0, 1)), true);"
    helper = "normal_map" if "Normals" in parameter.marks else "tangent_map"
    return f"{field} = {helper}({generator.field('TangentSpace axes')}, {result});"


def _free(wishes: list[str], taken: set[str]) -> str:
    """Take the first name that is free, as an identifier."""
    names = [re.sub(r"\W", "_", each[-100:], flags=re.ASCII) for each in wishes]
    names = [each if each[:1].isalpha() else f"input_{each}" for each in names]
    numbered = (f"{names[0]}_{number}" for number in itertools.count(2))
    taken.add(name := next(each for each in itertools.chain(names, numbered) if each not in taken))
    return name


def _named(node: Node, taken: set[str]) -> dict[str, Any]:
    """A name for the input that a node comes from, with its label and its folder."""
    port = node.origin
    assert port and port.parent
    is_interface = port.parent.kind in ("nodegraph", "nodedef", "materialx")
    name = _free([port.name if is_interface else port.parent.name, f"{port.parent.name}_{port.name}"], taken)
    return {"name": name, "label": port["uiname"][:100], "layer": port["uifolder"][:100] or "Graph"}


def _exposed(node: Node, taken: set[str]) -> dict[str, Any]:
    """The details of a parameter."""
    value, is_color = node.value, node.type == "color3"
    low, high = _range(node, "ui", *{"boolean": (0, 1), "color3": (0, _FAR)}.get(node.type, (-_FAR, _FAR)))
    reach = 1.0 if is_color else max(1.0, 2 * float(np.abs(value).max()))
    least = low if low > -_FAR else -reach if value.min() < 0 else 0.0
    soft_low, soft_high = _range(node, "uisoft", least, high if high < _FAR else reach)
    return _named(node, taken) | {
        "default": tuple(value.tolist()) if len(value) > 1 else value.item(),
        "low": low,
        "high": high,
        "soft_range": (max(soft_low, low), min(soft_high, high)),
        "control": {"integer": "integer", "boolean": "toggle"}.get(node.type, "slider"),
    }


def _range(node: Node, prefix: str, low: float, high: float) -> tuple[float, float]:
    """The range that a parameter's port gives, or else this one, widened to hold its value."""
    assert node.origin
    lows, highs = ([*map(float, _NUMBER.findall(node.origin[prefix + end][:100]))] for end in ("min", "max"))
    values = node.value.tolist()
    return max(min(*values, *lows or [low]), -_FAR), min(max(*values, *highs or [high]), _FAR)
