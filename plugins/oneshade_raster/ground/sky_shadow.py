"""The shadow of the light from around: the scene's silhouettes from many directions, summed on the ground."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Buffer, Command, Format, Gpu, Texture, Usage, dtype_of
from oneshade.pipeline import (
    Batch,
    Batches,
    Boxes,
    FrameInputs,
    Resources,
    Step,
    constant,
    ground_height,
    pack_camera,
    reflect,
    remembered,
    sky_light,
    source,
)
from oneshade.scene import Camera, Floats, Lens, transform
from oneshade_raster.shadows.maps import DepthLayers

_MODULE = source(__file__, "sky_shadow.slang")
_FEWEST_DIRECTIONS = 32
# Directions are halved while they would take more triangles than this. A draw costs about as much as so many.
_MOST_TRIANGLES, _TRIANGLES_PER_DRAW = 4_000_000, 500
_SMALLEST, _LARGEST, _LARGEST_MAP = 96, 384, 256
_PIXELS_PER_TEXEL = 5
_SHARPER = 3  # A sun's shadow has so many times the texels across.
_REACH = 10  # How far the shadow is followed, in the scene's height.
_SHARP = 0.015  # A patch that spreads over fewer radians is part of a sun or a lamp.
_MOST_SHARP = 12


class SkyShadow(NamedTuple):
    """An `image` of the ground, laid out by a `grid`, and the `step` that draws it."""

    image: Texture
    grid: dict[str, Floats]
    step: Step


@dataclass(frozen=True, eq=False)
class _Patches:
    """Patches of sky that each get a silhouette. The first `broad` cast shadows to blur, the rest sharp."""

    middles: Floats
    spreads: Floats  # In radians.
    shares: Floats  # Of the irradiance from the environment's image, and of that from the rest.
    broad: int


class _Resources(NamedTuple):
    broad: int  # As in `_Patches`.
    depths: DepthLayers
    scratch: Texture
    blurred: Texture
    sharp: Texture | None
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
        draws = scene.batches.draws
        if not (len(draws.casters) and (layout.image or layout.has_ambient)):
            return None
        patches = self._patches(
            sky_light(inputs, layout.image.image).directions if layout.image else None,
            scene.lights.rotation,
            sky_light(inputs, None).directions if layout.has_ambient else None,
            _most_directions(draws.primitives, len(draws.casters)),
        )
        origin, size = scene.instances.origin, inputs.saved_size
        aim = self._aimed(inputs.gpu, scene.batches, origin, patches, ground_height(inputs), size)
        image = aim.own.sharp or aim.own.blurred
        encode = functools.partial(_draw, inputs, aim.casters, aim.own)
        # Only cut-outs and glass depend on a material's numbers.
        version = aim.version, None if draws.casters_stop_light else scene.materials
        step = Step("sky shadow", encode, (), {"sky shadow": image}, key=aim.own, version=version)
        return SkyShadow(image, aim.grid, step)

    @remembered
    def _patches(self, image: Floats | None, rotation: float, ambient: Floats | None, most: int) -> _Patches:
        """An image's and an even `SkyLight`'s `directions`, as up to `most` patches, a power of two."""
        skies: dict[tuple[int, int], Floats] = {}
        if image is not None:
            skies[1, 0] = image @ transform(rotation=(0, rotation, 0))[:3, :3].T
        if ambient is not None:
            skies[0, 1] = ambient
        each = most // len(skies)
        directions = np.concatenate([sky.reshape(each, -1, 3) for sky in skies.values()])
        middles, spreads = directions.mean(1), np.sqrt(directions.var(1).sum(1))
        middles /= np.linalg.norm(middles, axis=1, keepdims=True)
        shares = np.repeat(list(skies), each, 0) / each

        # A sun gives most of the light, and a few of its patches can stand for all.
        broad, sharp = np.flatnonzero(spreads >= _SHARP), np.flatnonzero(spreads < _SHARP)
        kept = min(len(sharp), _MOST_SHARP)
        shares[sharp] *= len(sharp) / max(kept, 1)
        evenly = ((np.arange(kept) + 0.5) * len(sharp) / max(kept, 1)).astype(int)
        order = np.concatenate([broad, sharp[evenly]])
        return _Patches(middles[order], spreads[order], shares[order], len(broad))

    @remembered
    def _aimed(
        self, gpu: Gpu, batches: Batches, origin: Any, patches: _Patches, height: float, size: tuple[int, int]
    ) -> _Aim:
        indices = batches.draws.casters
        casters, boxes = [batches.draws.batches[i] for i in indices.tolist()], batches.boxes.take(indices)
        count, side = len(patches.middles), min(max(max(size) // _PIXELS_PER_TEXEL, _SMALLEST), _LARGEST)
        tinted = any(batch.material.instance.transmits for batch in casters)
        own = self._resources(count, patches.broad, side, tinted)

        numbers, grid = np.zeros((), _numbers_dtype()), _grid(boxes, height)
        for name, value in grid.items():
            numbers["grid"][name] = value
        silhouettes, depths = numbers["silhouettes"][:count], own.depths
        gpu.write(depths.cameras, _aim(silhouettes, patches, boxes, height, depths.maps.size[0], origin))
        gpu.write(own.numbers, numbers)
        return _Aim(casters, own, grid, object())

    @remembered
    def _resources(self, count: int, broad: int, side: int, tinted: bool) -> _Resources:
        def image(side: int) -> Texture:
            return Texture((side, side), Format.RGBA32F, Usage.SAMPLED | Usage.ATTACHMENT, label="sky shadow")

        depths = DepthLayers(min(side, _LARGEST_MAP), count, tinted, "silhouette")
        sharp = image(_SHARPER * side) if broad < count else None
        numbers = Buffer(_numbers_dtype().itemsize, Usage.UNIFORM, label="silhouettes")
        return _Resources(broad, depths, image(side), image(side), sharp, numbers)


def _most_directions(triangles: int, draws: int) -> int:
    most, work = constant("MOST_DIRECTIONS", _MODULE), triangles + _TRIANGLES_PER_DRAW * draws
    while most > _FEWEST_DIRECTIONS and most * work > _MOST_TRIANGLES:
        most //= 2
    return most


def _draw(
    inputs: FrameInputs, casters: list[Batch], own: _Resources, read: Resources, written: Resources
) -> Iterator[Command]:
    def run(struct: str, target: Texture, **values: Any) -> Command:
        values["numbers"] = own.numbers
        return inputs.shaders.pixel_pass("sky shadow", struct, (_MODULE,), values, target)

    depths, count = own.depths, own.depths.maps.layers
    for layer in range(count):
        yield from depths.draw(inputs, casters, layer)
    summed = "SumSilhouettes<true>" if depths.tints else "SumSilhouettes<false>"
    maps = {"side": depths.maps.size[0], "maps": depths.maps, "tints": depths.tints}
    yield run(summed, own.blurred, first=0, end=own.broad, given=Texture((1, 1), Format.RGBA32F), **maps)
    yield run("BlurSilhouettes", own.scratch, sums=own.blurred)
    yield run("BlurSilhouettes", own.blurred, sums=own.scratch)
    if own.sharp:
        yield run(summed, own.sharp, first=own.broad, end=count, given=own.blurred, **maps)


def _grid(boxes: Boxes, height: float) -> dict[str, Floats]:
    """The fields of a `GroundGrid`."""
    low, high = (boxes.centres - boxes.radii).min(0), (boxes.centres + boxes.radii).max(0)
    half, tall = (high - low)[::2] / 2, high[1] - height
    core = half + 0.1 * tall + 0.01 * half.max() + 1e-18
    centre = np.array([(low[0] + high[0]) / 2, height, (low[2] + high[2]) / 2])
    return {"centre": centre, "core": core, "stretch": np.arcsinh(2 + _REACH * tall / core)}


def _aim(
    silhouettes: NDArray[np.void], patches: _Patches, boxes: Boxes, height: float, side: int, origin: Any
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
