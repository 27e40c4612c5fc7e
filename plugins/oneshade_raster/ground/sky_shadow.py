"""The shadow of the light from around: the scene's silhouettes from many directions, summed on the ground."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Buffer, BufferRange, Command, Format, Gpu, Texture, Usage, dtype_of
from oneshade.pipeline import (
    Batch,
    Batches,
    Boxes,
    DrawList,
    FrameInputs,
    Resources,
    Step,
    camera_dtype,
    constant,
    ground_height,
    pack_camera,
    reflect,
    remembered,
    sky_light,
    source,
)
from oneshade.scene import Camera, Floats, Lens
from oneshade_raster.ground.patches import Patches, sky_patches
from oneshade_raster.shadows.maps import casters_among, depth_pass

_MODULE = source(__file__, "sky_shadow.slang")
_FEWEST_DIRECTIONS = 32
# Directions are halved while they would take more triangles than this. A draw costs about as much as so many.
_MOST_TRIANGLES, _TRIANGLES_PER_DRAW = 4_000_000, 500
_SMALLEST, _LARGEST, _LARGEST_MAP = 96, 384, 256
_PIXELS_PER_TEXEL = 5
_SHARPER = 3  # A sun's shadow has so many times the texels across.
_REACH = 10  # How far the shadow is followed, in the scene's height.


class SkyShadow(NamedTuple):
    """An `image` of the ground, laid out by a `grid`, and the `step` that draws it."""

    image: Texture
    grid: dict[str, Floats]
    step: Step


class _Resources(NamedTuple):
    broad: int  # As in `Patches`.
    maps: Texture
    tints: Texture | None
    scratch: Texture
    blurred: Texture
    sharp: Texture | None
    cameras: Buffer
    numbers: Buffer


class _Aim(NamedTuple):
    """Cameras and numbers that have been written for some `casters`. Each has a `version` of its own."""

    casters: list[Batch]
    own: _Resources
    grid: dict[str, Floats]
    version: object


class SkyShadowSync:
    """Draws a scene's `SkyShadow` again only when its objects move, or its environment turns."""

    def update(self, inputs: FrameInputs) -> SkyShadow | None:
        scene, layout = inputs.scene, inputs.scene.lights.layout
        indices, solid = self._casters(scene.batches.draws)
        if not (len(indices) and (layout.image or layout.has_ambient)):
            return None
        patches = self._patches(
            sky_light(inputs, layout.image.image).directions if layout.image else None,
            scene.lights.rotation,
            sky_light(inputs, None).directions if layout.has_ambient else None,
            _most_directions(scene.batches.draws.primitives, len(indices)),
        )
        origin, size = scene.instances.origin, inputs.options.size
        aim = self._aimed(inputs.gpu, scene.batches, origin, patches, ground_height(inputs), size)
        image = aim.own.sharp or aim.own.blurred
        encode = functools.partial(_draw, inputs, aim.casters, aim.own)
        # Only cut-outs and glass depend on a material's numbers.
        version = aim.version, None if solid else scene.materials
        step = Step("sky shadow", encode, (), {"sky shadow": image}, key=aim.own, version=version)
        return SkyShadow(image, aim.grid, step)

    @remembered
    def _casters(self, draws: DrawList) -> tuple[NDArray[np.intp], bool]:
        return casters_among(draws)

    @remembered
    def _patches(self, image: Floats | None, rotation: float, ambient: Floats | None, most: int) -> Patches:
        return sky_patches(image, rotation, ambient, most)

    @remembered
    def _aimed(
        self, gpu: Gpu, batches: Batches, origin: Any, patches: Patches, height: float, size: tuple[int, int]
    ) -> _Aim:
        indices = self._casters(batches.draws)[0]
        casters, boxes = [batches.draws.batches[i] for i in indices.tolist()], batches.boxes.take(indices)
        count, side = len(patches.middles), min(max(max(size) // _PIXELS_PER_TEXEL, _SMALLEST), _LARGEST)
        tinted = any(batch.material.instance.transmits for batch in casters)
        own = self._resources(count, patches.broad, side, tinted)

        numbers, grid = np.zeros((), _numbers_dtype()), _grid(boxes, height)
        for name, value in grid.items():
            numbers["grid"][name] = value
        cameras = _aim(numbers["silhouettes"][:count], patches, boxes, height, own.maps.size[0], origin)
        gpu.write(own.cameras, cameras)
        gpu.write(own.numbers, numbers)
        return _Aim(casters, own, grid, object())

    @remembered
    def _resources(self, count: int, broad: int, side: int, tinted: bool) -> _Resources:
        def image(side: int, format: Format = Format.RGBA32F, layers: int = 1) -> Texture:
            return Texture((side, side), format, Usage.SAMPLED | Usage.ATTACHMENT, layers, label="sky shadow")

        return _Resources(
            broad,
            image(min(side, _LARGEST_MAP), Format.DEPTH32F, count),
            image(min(side, _LARGEST_MAP), Format.RGBA16F, count) if tinted else None,
            image(side),
            image(side),
            image(_SHARPER * side) if broad < count else None,
            Buffer(count * LIMITS.binding_alignment, Usage.UNIFORM, label="silhouette cameras"),
            Buffer(_numbers_dtype().itemsize, Usage.UNIFORM, label="silhouettes"),
        )


def _most_directions(triangles: int, draws: int) -> int:
    most, work = constant("MOST_DIRECTIONS", _MODULE), triangles + _TRIANGLES_PER_DRAW * draws
    while most > _FEWEST_DIRECTIONS and most * work > _MOST_TRIANGLES:
        most //= 2
    return most


def _draw(
    inputs: FrameInputs, casters: list[Batch], own: _Resources, read: Resources, written: Resources
) -> Iterator[Command]:
    def run(struct: str, target: Texture, **values: Any) -> Command:
        return inputs.shaders.pixel_pass(
            "sky shadow", struct, (_MODULE,), {"numbers": own.numbers, **values}, target
        )

    for layer in range(own.maps.layers):
        camera = BufferRange(own.cameras, layer * LIMITS.binding_alignment, camera_dtype().itemsize)
        yield from depth_pass(inputs, casters, camera, layer, own.maps, own.tints)
    summed = "SumSilhouettes<true>" if own.tints else "SumSilhouettes<false>"
    maps = {"side": own.maps.size[0], "maps": own.maps, "tints": own.tints}
    yield run(summed, own.blurred, first=0, end=own.broad, given=Texture((1, 1), Format.RGBA32F), **maps)
    yield run("BlurSilhouettes", own.scratch, sums=own.blurred)
    yield run("BlurSilhouettes", own.blurred, sums=own.scratch)
    if own.sharp:
        yield run(summed, own.sharp, first=own.broad, end=own.maps.layers, given=own.blurred, **maps)


def _grid(boxes: Boxes, height: float) -> dict[str, Floats]:
    """The fields of a `GroundGrid`."""
    low, high = (boxes.centres - boxes.radii).min(0), (boxes.centres + boxes.radii).max(0)
    half, tall = (high - low)[::2] / 2, high[1] - height
    core = half + 0.1 * tall + 0.01 * half.max() + 1e-18
    centre = np.array([(low[0] + high[0]) / 2, height, (low[2] + high[2]) / 2])
    return {"centre": centre, "core": core, "stretch": np.arcsinh(2 + _REACH * tall / core)}


def _aim(
    silhouettes: NDArray[np.void], patches: Patches, boxes: Boxes, height: float, side: int, origin: Any
) -> NDArray[np.uint8]:
    """Fill in the `silhouettes`, and return their cameras, which look up from the ground."""
    toward = patches.middles
    right = np.cross(np.add(toward, (1e-9, 0, 0)), (0, 1, 0))
    right = right / np.linalg.norm(right, axis=1, keepdims=True)
    axes = np.stack([right, np.cross(right, toward), -toward], 2)
    low, high = (boxes.centres - boxes.radii).min(0), (boxes.centres + boxes.radii).max(0)
    # The outermost texels stay empty. Each map has another margin, so that their texels' steps average out.
    margins = 1 + (4 + 4 * (np.arange(len(axes)) * 0.618034 % 1)) / side
    halves = ((high - low) / 2 @ abs(axes) + 1e-3 * (high - low).max() + 1e-18) * margins[:, None]
    poses = np.tile(np.eye(4), (len(axes), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = axes, (low + high) / 2

    # From a place's x, z and 1 to where it is in each camera's box, from -1 to 1.
    ground = np.array([(1, 0, 0), (0, 0, 1), (0, height, 0) - (low + high) / 2]) @ axes / halves[:, None]
    middle = np.array([0, 0, 0.5])
    silhouettes["column"] = side * (middle + ground[..., 0] / 2)
    silhouettes["row"] = side * (middle - ground[..., 1] / 2)
    silhouettes["depth"] = middle + ground[..., 2] / 2
    silhouettes["blur"] = 2 * halves[:, 2] * patches.spreads
    silhouettes["image_share"], silhouettes["ambient_share"] = patches.shares.T

    cameras = np.zeros((len(axes), LIMITS.binding_alignment), np.uint8)
    for row, pose, (across, up, deep) in zip(cameras, poses, halves.tolist(), strict=True):
        camera = Camera(pose, Lens(1 / across, 1 / up, orthographic=True))
        packed = pack_camera(camera, (side, side), (-deep, deep), origin=origin)
        row[: packed.nbytes] = packed.view(np.uint8)
    return cameras


@functools.cache
def _numbers_dtype() -> np.dtype[np.void]:
    return dtype_of(reflect("SkyShadowNumbers", (_MODULE,)))
