"""The outputs that a frame can have, and how those that surfaces write are dealt to shaders."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from oneshade import registry
from oneshade.device import LIMITS, Format
from oneshade.hooks import MaterialType
from oneshade.shading.specialization import Specialization, alias, constants, own_method


class Output(NamedTuple):
    """An output's `channels` in a `Frame`. One that surfaces write has a `format` and an `IOutput`."""

    channels: int
    format: Format | None = None
    struct: str = ""


OUTPUTS = {
    "color": Output(4),
    "radiance": Output(3),
    "depth": Output(1, Format.R32F, "DepthOutput"),
    "normal": Output(3, Format.RGBA32F, "NormalOutput"),
    "albedo": Output(3, Format.RGBA16F, "AlbedoOutput"),
    "roughness": Output(1, Format.R32F, "RoughnessOutput"),
    "metallic": Output(1, Format.R32F, "MetallicOutput"),
    "object_id": Output(1, Format.R32U),
    "velocity": Output(2),
}
_OWN = Output(4, Format.RGBA32F, "OwnOutput")
_SLOTS = 3
_MODULE = ["oneshade.scene.outputs"]


class OutputGroup(NamedTuple):
    """Outputs that one shader writes, and the `specialization` that has the library's outputs.slang do so.

    `formats` is in the order of the slots, and then has `object_id` if that is one of them.
    """

    formats: dict[str, Format]
    specialization: Specialization
    own: bool = False  # One of them is a material's own.


def material_outputs() -> dict[str, list[MaterialType]]:
    """The materials that write each output of their own."""
    found: dict[str, list[MaterialType]] = {}
    for name in registry.materials:
        for material in registry.materials.offers(name):
            for output in material.outputs:
                found.setdefault(output, []).append(material)
    return found


def output_groups(wanted: frozenset[str]) -> tuple[OutputGroup, ...]:
    """Those of the `wanted` images that surfaces write, in as many groups as a device's limits need."""
    return _groups(wanted, registry.revision())


@functools.lru_cache(maxsize=64)
def _groups(wanted: frozenset[str], plugins: int) -> tuple[OutputGroup, ...]:
    written = [name for name, output in OUTPUTS.items() if output.format and name in wanted]
    groups: list[list[str]] = []
    for name in (*sorted(material_outputs().keys() & wanted - OUTPUTS.keys()), *written):
        if group := next((group for group in groups if _fit([*group, name])), None):
            group.append(name)
        else:
            groups.append([name])
    return tuple(map(_group, groups))


def _fit(names: Iterable[str]) -> bool:
    outputs = [OUTPUTS.get(name, _OWN) for name in names]
    size = sum(output.format.texel_bytes for output in outputs if output.format)
    slots = sum(bool(output.struct) for output in outputs)
    return size <= LIMITS.color_bytes_per_sample and slots <= _SLOTS and outputs.count(_OWN) <= 1


def _group(names: list[str]) -> OutputGroup:
    outputs = {name: OUTPUTS.get(name, _OWN) for name in names}
    variant = constants(WRITES_OBJECT_ID="object_id" in names)
    for slot, (name, output) in enumerate(outputs.items()):
        if output.struct:
            variant += constants(**{f"WRITES_OUTPUT{slot}": True})
            variant += alias(f"Output{slot} : IOutput", output.struct, imports=_MODULE)
        if output is _OWN:
            materials = material_outputs()[name]
            modules = [module for material in materials for module in material.modules()]
            variant += own_method("Methods", name, [material.slang_name for material in materials])
            variant += alias("OwnMethod : IOwnMethod", "Methods", modules) + constants(WRITES_OWN=True)
    formats = {name: output.format for name, output in outputs.items() if output.format}
    return OutputGroup(formats, variant, _OWN in outputs.values())
