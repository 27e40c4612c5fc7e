"""Shadow maps on the device. Each is drawn again only when what it shows has changed."""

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


class DepthLayers:
    """Square `maps` of depth, each drawn through one of the `cameras`, and the `tints` of any glass."""

    def __init__(self, side: int, count: int, tinted: bool, label: str) -> None:
        size, usage = (side, side), Usage.SAMPLED | Usage.ATTACHMENT
        self.maps = Texture(size, Format.DEPTH32F, usage, count, label=f"{label} maps")
        self.tints = Texture(size, Format.RGBA16F, usage, count, label=f"{label} tints") if tinted else None
        self.cameras = Buffer(count * LIMITS.binding_alignment, Usage.UNIFORM, label=f"{label} cameras")

    def draw(self, inputs: FrameInputs, batches: Sequence[Batch], layer: int) -> Iterator[Command]:
        """Both sides of a triangle cast a shadow, as they do in the path tracer."""
        camera = BufferRange(self.cameras, layer * LIMITS.binding_alignment, camera_dtype().itemsize)

        def meshes(shader: str, **state: Any) -> MeshPass:
            blocks = {"objects": {"camera": camera}}
            return MeshPass(inputs, source(__file__, shader), blocks=blocks, cull="none", **state)

        solid, depth = meshes("solid.slang", materials=False), self.maps.level(0, layer)
        cut = [meshes("cut_out.slang", specialization=constants(TRANSMITS=on)) for on in (False, True)]
        draws = [(solid if b.stops_light else cut[b.material.instance.transmits]).draw(b) for b in batches]
        yield RenderPass("shadow", (), tuple(draws), Attachment(depth))
        if self.tints:
            sums, target = (ColorTarget(self.tints.format, "add"),), Attachment(self.tints.level(0, layer))
            tint = meshes("tint.slang", targets=sums, depth=DepthState(write=False))
            glass = tint.draws([batch for batch in batches if batch.material.instance.transmits])
            yield RenderPass("shadow", (target,), glass, Attachment(depth, None))


class _Layer(NamedTuple):
    """One layer of the maps, and what is drawn into it."""

    number: int
    casters: list[Batch]
    version: Hashable


class ShadowMaps:
    """A scene's shadow maps. Shadow N is that of direct light N."""

    def __init__(self) -> None:
        self._dtype = dtype_of(reflect("ShadowNumbers", (source(__file__, "shadows.slang"),)))
        self._numbers = Buffer(self._dtype.itemsize, Usage.UNIFORM, label="shadows")
        self._views: dict[object, View] = {}
        self._windows: dict[object, tuple[list[_Layer], Any]] = {}
        self._depths: DepthLayers | None = None

    def update(self, inputs: FrameInputs, count: int) -> tuple[dict[str, Any], list[Step]]:
        """The values of a `ShadowMaps` in Slang for the first `count` lights, and the steps that draw it."""
        ground = ground_height(inputs) if inputs.options.ground else math.inf
        size = inputs.saved_size
        depths, layers = self._layers(inputs.gpu, inputs.scene, inputs.camera, size, count, ground)
        values = {"numbers": self._numbers, "maps": depths.maps, "tints": depths.tints}
        return values, [_step(inputs, depths, layer) for layer in layers]

    @remembered
    def _layers(
        self, gpu: Gpu, scene: SceneData, camera: Camera, size: tuple[int, int], count: int, ground: float
    ) -> tuple[DepthLayers, list[_Layer]]:
        """Aim the maps, and write the numbers that shaders find them by."""
        lights, batches, instances = scene.lights, scene.batches, scene.instances
        numbers = np.zeros((), self._dtype)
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
        depths = self._allocate(side, sum(views[index].faces for index, _ in maps), tinted)

        # Only cut-outs depend on a material's numbers.
        materials = None if batches.draws.casters_stop_light else scene.materials
        known, self._windows, layers = self._windows, {}, list[_Layer]()
        for index, window in maps:
            view, scale = views[index], side / 2 / window.half
            key = depths, view, window, materials, len(layers)
            own, depth_map = self._windows[key] = known.get(key) or _aim(gpu, scene, *key)
            corner = side / 2 - window.x * scale, side / 2 - window.y * scale
            unused = np.count_nonzero(windows["scale"][index])
            _fill(windows[index, unused], corner=corner, scale=scale, layer=len(layers))
            _fill(numbers["shadows"][index], origin=view.origin, right=view.axes[0], down=view.axes[1])
            _fill(numbers["shadows"][index], cube=view.cube, nearest=view.nearest, depth_map=depth_map)
            layers += own
        _fill(numbers, side=side, slack=_slack(camera, size, instances.bounds))
        gpu.write(self._numbers, numbers)
        return depths, layers

    def _fitted(self, lights: NDArray[np.void], batches: Batches, ground: float) -> list[View]:
        known, keys = self._views, [(light.tobytes(), batches, ground) for light in lights]
        boxes = batches.boxes.take(batches.draws.casters)
        self._views = {
            key: known.get(key) or view_of(light, boxes, ground)
            for key, light in zip(keys, lights, strict=True)
        }
        return [self._views[key] for key in keys]

    def _allocate(self, side: int, count: int, tinted: bool) -> DepthLayers:
        held = self._depths
        if not held or (held.maps.size[0], bool(held.tints)) != (side, tinted) or held.maps.layers < count:
            held = self._depths = DepthLayers(side, count, tinted, "shadow")
        return held


def _aim(
    gpu: Gpu, scene: SceneData, depths: DepthLayers, view: View, window: Window, materials: object, first: int
) -> tuple[list[_Layer], Any]:
    """A window's layers, and the `depth_map` of their cameras."""
    size, draws, layers = depths.maps.size, scene.batches.draws, []
    for number, camera in enumerate(view.cameras(window), first):
        packed = pack_camera(camera, size, view.planes, origin=scene.instances.origin)
        gpu.write(depths.cameras, packed, number * LIMITS.binding_alignment)
        seen = view.drawn & in_view(scene.batches.boxes, camera, size)[draws.casters]
        casters = [draws.batches[index] for index in draws.casters[seen].tolist()]
        # An empty layer stays as it is, wherever it looks.
        layers.append(_Layer(number, casters, (view, window, materials) if casters else "empty"))
    return layers, packed["depth_map"][0]


def _step(inputs: FrameInputs, depths: DepthLayers, layer: _Layer) -> Step:
    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        return depths.draw(inputs, layer.casters, layer.number)

    name = f"shadow map {layer.number}"
    writes = {name: depths.maps} | ({f"shadow tint {layer.number}": depths.tints} if depths.tints else {})
    return Step(name, encode, (), writes, key=layer.casters, version=layer.version)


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
