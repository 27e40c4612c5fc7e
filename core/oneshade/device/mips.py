"""Fills a texture's mips on the device."""

import functools
from collections.abc import Collection
from pathlib import Path

from oneshade.device.formats import Format
from oneshade.device.gpu import Gpu
from oneshade.device.launch import fill_pixels
from oneshade.device.limits import INTEGER
from oneshade.device.resources import Texture
from oneshade.device.validation import named
from oneshade.errors import Error
from oneshade_slang import Source, constants

_SHADER = Source.read(Path(__file__).with_suffix(".slang"))


def generate_mips(gpu: Gpu, texture: Texture, normals: Collection[int] = ()) -> None:
    """Make each mip of every layer the area average of the one above, in linear light.

    Layers among `normals` are normal maps, and keep their variance too.
    The texture needs `Usage.SAMPLED | Usage.ATTACHMENT`.
    """
    if texture.mips == 1:
        return
    if texture.format in INTEGER or texture.format is Format.DEPTH32F:
        raise Error(f"{named(texture)} is {texture.format}, which cannot be averaged into mips.")
    compiled, passes = functools.cache(gpu.compile), []
    for mip in range(1, texture.mips):
        odd = any(side % 2 and side > 1 for side in texture.mip_size(mip - 1))
        for layer in range(texture.layers):
            unit = constants(NORMALS=layer in normals, ODD=odd).unit(_SHADER, "vertex", "fragment")
            blocks = {"above": {"texels": texture.level(mip - 1, layer), "mip": mip - 1}}
            target = texture.level(mip, layer)
            passes.append(fill_pixels(gpu, "mips", compiled(unit), "fragment", blocks, target))
    gpu.run(passes)
