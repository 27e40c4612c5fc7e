"""A `.slang` file as a plugin: each struct is offered under its snake_case name, by its interface."""

import re
from pathlib import Path
from typing import Any

import oneshade_slang as slang
from oneshade import hooks
from oneshade.errors import Error, ShaderError
from oneshade.plumbing.sources import locate

_ROLES = ("distribution", "masking", "fresnel", "multiscatter", "diffuse", "coupling", "tonemap")
# A struct is offered as the first of these that it implements.
_OFFERS: dict[str, tuple[type[hooks.SlangType], dict[str, str]]] = {
    "IMaterial": (hooks.MaterialType, {}),
    **dict.fromkeys(("IBrdf", "IScattering"), (hooks.ShadingType, {})),
    **{f"I{role.title()}": (hooks.TermType, {"role": role}) for role in _ROLES},
    **dict.fromkeys(("ILight", "IAmbientLight"), (hooks.LightType, {})),
    "IDeformer": (hooks.DeformerType, {}),
    **dict.fromkeys(("IPixelPass", "IComputePass"), (hooks.PassType, {})),
}
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def offers_of(path: Path, **options: Any) -> list[hooks.SlangType]:
    try:
        outline = slang.outline(locate(path, (str(path), 1), **options), tuple(_OFFERS))
    except slang.CompileError as error:
        raise ShaderError(f"Plugin {path} does not compile.\n{error}") from None
    if offers := [_offer(struct, path) for struct in outline.structs if struct.interfaces]:
        return offers
    raise Error(
        f"Plugin {path} offers nothing. It needs a struct that is not generic, as in "
        f"`struct Velvet : IBrdf`, with one of these interfaces: {', '.join(_OFFERS)}."
    )


def _offer(struct: slang.StructOutline, path: Path) -> hooks.SlangType:
    kind, fixed = _OFFERS[struct.interfaces[0]]
    options: dict[str, Any] = dict(fixed)
    if {"IBrdf", "IScattering"} & {*struct.interfaces}:
        options["physical"] = not {"lit", "finish"} & {*struct.members}
        if kind is hooks.MaterialType:
            options["shading"] = None
    if kind is hooks.PassType and "color" in struct.members:  # It can run only after tone mapping.
        options["writes"] = "color"
    name = _WORD_START.sub("_", struct.name.rpartition(".")[2]).lower()
    return kind(
        name, path, struct=struct.name, summary=f"From {path.name}.", origin=(str(path), 1), **options
    )
