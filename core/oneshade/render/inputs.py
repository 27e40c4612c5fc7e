"""What a pipeline is, and what it is handed for each frame."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from oneshade.device import Gpu, Workarounds
from oneshade.render.backward import GradientSums
from oneshade.render.caching import Cache
from oneshade.render.device_scene import SceneData
from oneshade.render.graph import Step, Task
from oneshade.render.history import History
from oneshade.render.options import Options
from oneshade.render.shaders import Shaders
from oneshade.scene import Camera


class FrameInputs(NamedTuple):
    """All that one frame is made from.

    With `any_view`, the frame will be replayed without Python, for other cameras and other numbers in its
    materials. So its commands must not rest on `camera`: cull nothing, give what must be drawn from back to
    front as `Sorted`, and keep nothing from one replay to the next. It is planned once for each of several
    sizes. What they share, such as a shadow map, suits `saved_size`, which is otherwise `options.size`.
    """

    gpu: Gpu
    workarounds: Workarounds
    shaders: Shaders
    cache: Cache
    options: Options
    scene: SceneData
    camera: Camera  # Placed from the scene's origin on the device, as its instances and lights are.
    history: History
    saved_size: tuple[int, int]
    any_view: bool = False
    passes: tuple[Step, ...] = ()  # The user's, and any for `velocity`. They run after the pipeline's steps.
    sums: GradientSums | None = None  # In a backward pass.

    @property
    def wanted(self) -> frozenset[str]:
        """The names of the images that the frame's outputs and passes read."""
        return frozenset(self.options.outputs).union(*[step.reads for step in self.passes])


class Pipeline(Protocol):
    """Draws one scene for one renderer. It is dropped when either moves on."""

    def steps(self, inputs: FrameInputs) -> Iterable[Step | Task]:
        """The steps that write the outputs. It is called for every frame, so leave the work to the steps.

        Those that the frame does not need are left out afterwards.
        """
