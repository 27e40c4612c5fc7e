"""What the renderer and a pipeline know of a backward pass. A hook supplies the `Differentiator`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from numpy.typing import ArrayLike, NDArray

from oneshade.device import Buffer, Texture
from oneshade.render.device_scene import SceneData
from oneshade.render.device_scene.materials import StandIn
from oneshade.render.executor import Execution
from oneshade.render.options import Options
from oneshade.scene import Environment, Light, Material, Scene, Shading
from oneshade.shading.specialization import Specialization

Wrt = Iterable[tuple[Material | Shading | Light | Environment, str]]
"""Pairs of an owner and the name of one of its parameters."""


class Tracking(NamedTuple):
    """Which gradients one draw takes, and where it adds them. The places are the library's `SumPlaces`."""

    specialization: Specialization
    first_number: int = 0
    first_map: int = 0
    first_table: int = 0


class GradientSums(NamedTuple):
    """Where a backward pass adds up gradients. A pipeline's last step writes `buffer`, under the name "sums".

    `materials` has a `Tracking` for those of the scene's that have variables, by index. `lights` serves
    the others, and is None if they need not be drawn. Commands stay right while it is equal.
    """

    materials: Mapping[int, Tracking]
    lights: Tracking | None
    most_turns: int  # Of a loop in a derivative.
    d_radiance: Texture
    records: Texture
    buffer: Buffer

    def values(self, tracking: Tracking) -> dict[str, Any]:
        """The values of the library's `Sums`."""
        places = {name: getattr(tracking, name) for name in ("first_number", "first_map", "first_table")}
        return {"places": places, "records": self.records, "words": self.buffer}


class EnvironmentPart(NamedTuple):
    """Texels that a pipeline makes from an environment's image, at some `sizes`. The nth part has record n.

    `to_pixels` takes their gradients, each (height, width, 4), to that of the image's red, green and blue.
    """

    sizes: Sequence[tuple[int, int]]
    to_pixels: Callable[[Sequence[NDArray[Any]]], NDArray[Any]]


EnvironmentParts = Callable[[], Sequence[EnvironmentPart]]
LayOut = Callable[[SceneData, EnvironmentParts | None], GradientSums]
Planner = Callable[[Options, Mapping[Material, StandIn], LayOut | None], Execution]
"""Plans a frame with stand-ins for some materials or, given a `LayOut`, that frame's backward pass."""


class Differentiator(Protocol):
    """Answers `Renderer.backward` for one scene."""

    def gradients(
        self, plan: Planner, scene: Scene, options: Options, d_radiance: ArrayLike, wrt: Wrt
    ) -> list[NDArray[Any]]: ...
