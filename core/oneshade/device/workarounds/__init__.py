"""What is done for one driver's sake. Every other adapter, and so all hardware, takes the plain path.

The shaders' half is the library's workarounds.slang. `benchmarks/workarounds.py` measures each gain.
"""

from oneshade.device.workarounds.loop_guard import has_users_loop, loop_error
from oneshade.device.workarounds.mending import mended
from oneshade.device.workarounds.switches import Workarounds

__all__ = ["Workarounds", "has_users_loop", "loop_error", "mended"]
