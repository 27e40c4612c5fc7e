"""An image at ever smaller sizes, for wide blurs."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from oneshade.device import Command, Sampler, TextureView
from oneshade.device.limits import FILTERABLE
from oneshade.render.inputs import FrameInputs
from oneshade.shading.specialization import source


def halving_passes(inputs: FrameInputs, name: str, levels: Sequence[TextureView]) -> Iterator[Command]:
    """Fill each of `levels` after the first from the one before, which is about twice its size."""
    for above, below in itertools.pairwise(levels):
        (wide, high), (width, height) = (view.texture.mip_size(view.mip) for view in (above, below))
        struct, values = "Halve", dict[str, Any](ratio=(wide / width, high / height), above=above)
        if above.texture.format in FILTERABLE:
            bilinear = inputs.cache.get("bilinear", lambda: Sampler(mip=None))
            struct, values = "HalveFiltered", values | {"size": (wide, high), "bilinear": bilinear}
        yield inputs.shaders.pixel_pass(name, struct, (source(__file__, "pyramid.slang"),), values, below)
