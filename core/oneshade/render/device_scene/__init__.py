"""The scene on the device: its instances, materials, lights and environment, for every pipeline."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from oneshade import registry
from oneshade.device import Gpu, Workarounds
from oneshade.errors import Error
from oneshade.render.caching import Cache, remembered
from oneshade.render.device_scene.batches import Batches, BatchSync
from oneshade.render.device_scene.instances import Instances
from oneshade.render.device_scene.lights import Lights, LightSync
from oneshade.render.device_scene.lobe_tables import LobeRequest
from oneshade.render.device_scene.maps import Textures
from oneshade.render.device_scene.materials import Materials, MaterialSync
from oneshade.render.options import Options
from oneshade.scene import DeformedMesh, Environment, Items, Material, Scene
from oneshade.scene.items import Poses
from oneshade.scene.values import Editable, Floats, Vec3
from oneshade.shading.tables import TableStore

# The origin moves in steps of so many times the scene's size, up to so many metres, or else of so many
# times the camera's distance. It then stays put in most scenes, and float32 holds 1e-5 of what is seen.
_STEP_IN_SIZES, _LONGEST_STEP, _STEP_IN_DISTANCES = 64, 4096, 8


@dataclass(frozen=True, eq=False)
class SceneData:
    """A scene as one frame sees it. Each part stays the same object until something in it changes.

    `structure` stays equal while only numbers change, which recorded commands need not know of.
    """

    instances: Instances
    materials: Materials
    lights: Lights
    _batch_sync: BatchSync = field(repr=False)

    @cached_property
    def structure(self) -> tuple[object, ...]:
        return self.instances.draw_layout, self.materials.layout, self.lights.layout

    @cached_property
    def deformed(self) -> list[DeformedMesh]:
        """The deformed meshes as their materials read them, which may be with tangents."""
        items, materials = self.instances.items, self.materials.instances
        prepared = (materials[material].needs.prepared(mesh) for mesh, material in items.deformed_pairs)
        return cast(list[DeformedMesh], list(dict.fromkeys(prepared)))

    @cached_property
    def batches(self) -> Batches:
        """The meshes as a rasteriser draws them. They are uploaded when they are first asked for."""
        return self._batch_sync.sync(self.instances, self.materials.layout, materials=self.materials)


class DeviceScene:
    """Keeps one scene up to date on the device."""

    def __init__(
        self, gpu: Gpu, workarounds: Workarounds, cache: Cache, textures: Textures, tables: TableStore
    ) -> None:
        self._cache = cache
        self._materials = MaterialSync(gpu, tables, cache)
        self._lights = LightSync(gpu, cache, tables)
        self._batches = BatchSync(gpu, workarounds, textures)

    def sync(
        self,
        scene: Scene,
        options: Options,
        eye: NDArray[np.floating],
        stand_ins: Mapping[Material, Material] | None = None,
    ) -> SceneData:
        """Upload what has changed. Positions are given from an origin near `eye`, to keep their digits.

        Gradients give `stand_ins` for some materials, and get no lobe tables, which have no derivative.
        """
        items = scene.items()
        poses, plugins = items.poses(), registry.revision()
        origin = _origin(poses.bounds, eye)
        environment = scene.environment
        if not (environment is None or isinstance(environment, Environment)):
            raise Error("scene.environment must be an osh.Environment, such as osh.Environment.load(path).")
        if not (scene.lights or environment):
            environment = self._cache.get("studio", Environment.studio)
        # While `Editable.latest` stays, no material or light was edited, and none is looked at.
        lights = self._lights.sync(list(scene.lights), environment, origin, plugins, Editable.latest)
        around = lights.layout.has_ambient or lights.layout.image is not None
        lobes = None
        if stand_ins is None and registry.pipelines.find(options.pipeline).lobe_tables:
            lobes = LobeRequest(around, items.tinted) if around or lights.sized.any() else None
        materials = [stand_ins.get(each, each) for each in items.materials] if stand_ins else items.materials
        return self._data(
            self._instances(items, poses, origin),
            self._materials.sync(
                materials, options.shading, options.specialize, lobes, plugins, Editable.latest
            ),
            lights,
        )

    @remembered
    def _instances(self, items: Items, poses: Poses, origin: Vec3) -> Instances:
        return Instances(items, poses, origin)

    @remembered
    def _data(self, instances: Instances, materials: Materials, lights: Lights) -> SceneData:
        return SceneData(instances, materials, lights, self._batches)


def _origin(bounds: Floats, eye: Floats) -> Vec3:
    """A round place near the part of the scene that is nearest to the eye: mostly, the world's origin."""
    (low, high), point = bounds.tolist(), eye.tolist()
    nearest = [min(max(x, a), b) for x, a, b in zip(point, low, high, strict=True)]
    least = max(
        min(_STEP_IN_SIZES * math.dist(low, high), _LONGEST_STEP),
        _STEP_IN_DISTANCES * math.dist(point, nearest),
    )
    step = 2.0 ** math.frexp(least)[1]
    x, y, z = (step * round(each / step) for each in nearest)
    return x, y, z
