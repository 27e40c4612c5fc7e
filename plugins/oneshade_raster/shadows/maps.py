"""Shadow maps on the device. Each is drawn again only when what it shows has changed."""

import functools
import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import (
    LIMITS,
    Attachment,
    Buffer,
    BufferRange,
    ColorTarget,
    Command,
    DepthState,
    Format,
    Gpu,
    RenderPass,
    Texture,
    Usage,
    dtype_of,
)
from oneshade.errors import Error
from oneshade.pipeline import (
    Batch,
    Batches,
    DrawList,
    FrameInputs,
    MeshPass,
    Resources,
    SceneData,
    Step,
    camera_dtype,
    constants,
    ground_height,
    in_view,
    pack_camera,
    reflect,
    remembered,
    source,
)
from oneshade.scene import Camera, Floats
from oneshade_raster.shadows.views import Sight, View, Window, finer_windows, pixel_size, view_of

_SMALLEST, _LARGEST = 512, 4096
_TEXELS_PER_PIXEL = 1.6
_FULL_SIZE_MAPS = 4  # More than these share the memory that these would take.


class _Layer(NamedTuple):
    """One layer of the maps: what is drawn into it, and through which of the `cameras`."""

    number: int
    casters: list[Batch]
    camera: BufferRange
    version: Hashable


class ShadowMaps:
    """A scene's shadow maps. Shadow N is that of direct light N."""

    def __init__(self) -> None:
        self._views: dict[object, View] = {}
        self._windows: dict[object, tuple[list[_Layer], Any]] = {}
        self._values: dict[str, Any] = {}

    def update(self, inputs: FrameInputs, count: int) -> tuple[dict[str, Any], list[Step]]:
        """The values of a `ShadowMaps` in Slang for the first `count` lights, and the steps that draw it."""
        ground = ground_height(inputs) if inputs.options.ground else math.inf
        layers = self._layers(inputs.gpu, inputs.scene, inputs.camera, inputs.options.size, count, ground)
        return self._values, [self._step(inputs, layer) for layer in layers]

    def _step(self, inputs: FrameInputs, layer: _Layer) -> Step:
        maps, tints = self._values["maps"], self._values["tints"]

        def encode(read: Resources, written: Resources) -> Iterator[Command]:
            return depth_pass(inputs, layer.casters, layer.camera, layer.number, maps, tints)

        name = f"shadow map {layer.number}"
        writes = {name: maps} | ({f"shadow tint {layer.number}": tints} if tints else {})
        return Step(name, encode, (), writes, key=layer.casters, version=layer.version)

    @remembered
    def _layers(
        self, gpu: Gpu, scene: SceneData, camera: Camera, size: tuple[int, int], count: int, ground: float
    ) -> list[_Layer]:
        """Aim the maps, and write the numbers that shaders find them by."""
        lights, batches, instances = scene.lights, scene.batches, scene.instances
        numbers = np.zeros((), _numbers_dtype())
        if lights.casters > (most := len(numbers["shadows"])):
            raise Error(f"{lights.casters} lights have shadows=True, and at most {most} can.")
        windows = numbers["windows"].reshape(most, -1)
        views = self._fitted(lights.bounds[:count], batches, ground)
        side = _side(size, views)
        # Windows that follow the camera come last, so that the others keep their layers.
        maps = [(index, view.window) for index, view in enumerate(views)]
        if any(view.parallel for view in views):
            sight = Sight(camera, size, instances.boxes.take(instances.poses.visible))
            maps += [
                (index, window)
                for index, view in enumerate(views)
                if view.parallel and view.drawn.any()
                for window in finer_windows(view, sight, side, windows.shape[1] - 1)
            ]
        tinted = any(each.transmits for each in scene.materials.instances)
        self._allocate(side, sum(views[index].faces for index, _ in maps), tinted)

        # Only cut-outs depend on a material's numbers.
        materials = None if self._casters(batches.draws)[1] else scene.materials
        known, self._windows, layers = self._windows, {}, list[_Layer]()
        for index, window in maps:
            view, scale = views[index], side / 2 / window.half
            key = view, window, materials, len(layers)
            own, depth_map = self._windows[key] = known.get(key) or self._aim(gpu, scene, *key)
            corner = side / 2 - window.x * scale, side / 2 - window.y * scale
            unused = np.count_nonzero(windows["scale"][index])
            _fill(windows[index, unused], corner=corner, scale=scale, layer=len(layers))
            _fill(numbers["shadows"][index], origin=view.origin, right=view.axes[0], down=view.axes[1])
            _fill(numbers["shadows"][index], cube=view.cube, nearest=view.nearest, depth_map=depth_map)
            layers += own
        _fill(numbers, side=side, slack=_slack(camera, size, instances.bounds))
        gpu.write(self._values["numbers"], numbers)
        return layers

    @remembered
    def _casters(self, draws: DrawList) -> tuple[NDArray[np.intp], bool]:
        return casters_among(draws)

    def _fitted(self, lights: NDArray[np.void], batches: Batches, ground: float) -> list[View]:
        known, keys = self._views, [(light.tobytes(), batches, ground) for light in lights]
        boxes = batches.boxes.take(self._casters(batches.draws)[0])
        self._views = {
            key: known.get(key) or view_of(light, boxes, ground)
            for key, light in zip(keys, lights, strict=True)
        }
        return [self._views[key] for key in keys]

    def _allocate(self, side: int, layers: int, tinted: bool) -> None:
        maps = self._values.get("maps")
        if not (
            maps and maps.size[0] == side and layers <= maps.layers and tinted == bool(self._values["tints"])
        ):
            usage = Usage.SAMPLED | Usage.ATTACHMENT
            self._windows = {}
            self._values = {
                "numbers": Buffer(_numbers_dtype().itemsize, Usage.UNIFORM, label="shadows"),
                "maps": Texture((side, side), Format.DEPTH32F, usage, layers, label="shadow maps"),
                "tints": Texture((side, side), Format.RGBA16F, usage, layers, label="shadow tints")
                if tinted
                else None,
                "cameras": Buffer(layers * LIMITS.binding_alignment, Usage.UNIFORM, label="shadow cameras"),
            }

    def _aim(
        self, gpu: Gpu, scene: SceneData, view: View, window: Window, materials: object, first: int
    ) -> tuple[list[_Layer], Any]:
        """A window's layers, and the `depth_map` of their cameras."""
        size, cameras, layers = self._values["maps"].size, self._values["cameras"], []
        for number, camera in enumerate(view.cameras(window), first):
            packed = pack_camera(camera, size, view.planes, origin=scene.instances.origin)
            place = BufferRange(cameras, number * LIMITS.binding_alignment, camera_dtype().itemsize)
            gpu.write(cameras, packed, place.offset)
            casters = self._seen(scene.batches, view, camera, size)
            # An empty layer stays as it is, wherever it looks.
            layers.append(_Layer(number, casters, place, (view, window, materials) if casters else "empty"))
        return layers, packed["depth_map"][0]

    def _seen(self, batches: Batches, view: View, camera: Camera, size: tuple[int, int]) -> list[Batch]:
        casters = self._casters(batches.draws)[0]
        chosen = casters[view.drawn & in_view(batches.boxes, camera, size)[casters]]
        return [batches.draws.batches[index] for index in chosen.tolist()]


def casters_among(draws: DrawList) -> tuple[NDArray[np.intp], bool]:
    """The batches that can cast a shadow, and whether all of those are solid."""
    indices = np.flatnonzero([batch.geometry.topology == "triangles" for batch in draws.batches])
    return indices, all(_is_solid(draws.batches[index]) for index in indices.tolist())


def _is_solid(batch: Batch) -> bool:
    """Whether its material stops light everywhere."""
    return batch.material.instance.alpha_mode == "opaque" and not batch.material.instance.transmits


def depth_pass(
    inputs: FrameInputs,
    batches: Sequence[Batch],
    camera: BufferRange,
    layer: int,
    maps: Texture,
    tints: Texture | None = None,
) -> Iterator[Command]:
    """Draw one layer. Both sides of a triangle cast a shadow, as they do in the path tracer."""
    blocks = {"objects": {"camera": camera}}
    solid = MeshPass(inputs, source(__file__, "solid.slang"), blocks=blocks, materials=False, cull="none")
    cut_out = {
        transmits: MeshPass(
            inputs, source(__file__, "cut_out.slang"), (), constants(TRANSMITS=transmits), blocks, cull="none"
        )
        for transmits in (False, True)
    }
    draws = [
        (solid if _is_solid(each) else cut_out[each.material.instance.transmits]).draw(each)
        for each in batches
    ]
    yield RenderPass("shadow", (), tuple(draws), Attachment(maps.level(0, layer)))
    if tints:
        sums, depth = (ColorTarget(tints.format, "add"),), DepthState(write=False)
        tint = MeshPass(inputs, source(__file__, "tint.slang"), sums, blocks=blocks, depth=depth, cull="none")
        glass = tint.draws([batch for batch in batches if batch.material.instance.transmits])
        yield RenderPass(
            "shadow", (Attachment(tints.level(0, layer)),), glass, Attachment(maps.level(0, layer), None)
        )


def _slack(camera: Camera, size: tuple[int, int], bounds: Floats) -> tuple[float, ...]:
    """Drivers round corners to a sixteenth of a pixel, and float32 rounds large coordinates."""
    back, eye = camera.pose[:3, 2:].T
    pixel = pixel_size(camera, size) / 8
    rounding = 4e-7 * max(abs(bounds).max(), abs(eye).max())
    if camera.lens.orthographic:
        return 0, 0, 0, pixel + rounding
    return *(-pixel * back), pixel * (eye @ back) + rounding


def _side(frame: tuple[int, int], views: Sequence[View]) -> int:
    maps = sum(_FULL_SIZE_MAPS if view.parallel else view.faces for view in views)
    side = min(_TEXELS_PER_PIXEL * max(frame), _LARGEST) * min(math.sqrt(_FULL_SIZE_MAPS / maps), 1)
    return max(64 * round(side / 64), _SMALLEST)


def _fill(record: Any, **fields: Any) -> None:
    for name, value in fields.items():
        record[name] = value


@functools.cache
def _numbers_dtype() -> np.dtype[np.void]:
    return dtype_of(reflect("ShadowNumbers", (source(__file__, "shadows.slang"),)))
