"""The Slang that is added to export/function.slang: a BRDF as a function of plain numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade_slang import Source

FUNCTION, ENTRY = "exported_brdf", "keep_alive"


class Argument(NamedTuple):
    """A float or vector. `place` is its index in the flattened rows, or where in `Given` each number goes."""

    name: str
    place: int | tuple[str, ...]
    default: tuple[float, ...]
    remark: str


def exported_brdf(arguments: Sequence[Argument], numbers: NDArray[np.float32]) -> Source:
    """`FUNCTION(arguments..., v, l)`. The `numbers` that no argument stands for are literals."""
    words, lines = [str(number) for number in numbers.flat], ["Given given = {}"]
    parameters = passed = ""
    for index, (_, place, default, _) in enumerate(arguments):
        size, axes = len(default), "xyzw"[: len(default)]
        components = [f"argument{index}.{axis}" for axis in axes]
        if isinstance(place, tuple):
            lines += [f"given.{part} = {each}" for part, each in zip(place, components, strict=True)]
        else:
            words[place : place + size] = components
        parameters += f"float{size if size > 1 else ''} argument{index}, "
        passed += f"a.{axes}, "
    lines += [f"given.rows[{row}] = float4({', '.join(words[4 * row :][:4])})" for row in range(len(numbers))]
    body = "".join(f"    {line};\n" for line in [*lines, "return given.scattered(v, l)"])
    return Source(
        f"float3 {FUNCTION}({parameters}float3 v, float3 l)\n{{\n{body}}}\n"
        f'[shader("fragment")] float4 {ENTRY}(float4 a : TEXCOORD0) : SV_Target\n'
        f"{{\n    return float4({FUNCTION}({passed}a.xyz, a.wzy), 1);\n}}\n",
        "<exported function>",
    )
