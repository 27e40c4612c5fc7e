"""What every derivative of a shader keeps to."""

from collections.abc import Iterable

from oneshade.device.workarounds import has_users_loop
from oneshade.errors import ShaderError
from oneshade.plumbing.sources import plugins_in
from oneshade_slang import Source

LOOP_BOUNDS = (16, 64, 256, 1024)
"""The turns that a derivative makes room for in a loop of unknown length. Each is tried in turn."""

SEE_THROUGH = frozenset({"Transmits", "Solid", "Scatters", "ThinWall", "Opacity"})
"""The marks of parameters that decide what shows through a surface. Those have no gradient."""


def loop_too_long(modules: Iterable[Source]) -> ShaderError:
    """The error for a loop that passes the last of the bounds, in a shader of these modules."""
    names = sorted({name for module in filter(has_users_loop, modules) for name in plugins_in(module)})
    owner = f"the plugin {' or '.join(map(repr, names))}" if names else "a shader"
    return ShaderError(f"A loop of more than {LOOP_BOUNDS[-1]} turns in {owner} cannot be differentiated.")
