"""The scene on the device: its instances, materials, lights and environment, for every pipeline."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from oneshade import registry
from oneshade.device import Gpu
from oneshade.errors import Error
from oneshade.render.caching import Cache, remembered
from oneshade.render.device_scene.batches import Batches, BatchSync
from oneshade.render.device_scene.instances import DrawLayout, Instances
from oneshade.render.device_scene.lights import Lights, LightSync
from oneshade.render.device_scene.lobe_tables import LobeRequest
from oneshade.render.device_scene.maps import Textures
from oneshade.render.device_scene.materials import Materials, MaterialSync, StandIn
from oneshade.render.device_scene.meshes import MeshGroup, MeshSync, Uploads
from oneshade.render.device_scene.pooled_maps import PooledMaps, PoolSync
from oneshade.render.device_scene.revisions import Revision, RevisionList, revisions
from oneshade.render.options import Options
from oneshade.scene import DeformedMesh, Environment, Items, Light, Material, Scene
from oneshade.scene.items import Poses
from oneshade.scene.values import Floats, Vec3
from oneshade.shading.tables import TableStore

# The origin moves in steps of so many times the scene's size, up to so many metres, or else of so many
# times the camera's distance. It then stays put in most scenes, and float32 holds 1e-5 of what is seen.
_STEP_IN_SIZES, _LONGEST_STEP, _STEP_IN_DISTANCES = 64, 4096, 8


@dataclass(frozen=True, eq=False)
class SceneData:
    """A scene as one frame sees it. Each part stays the same object until something in it changes.

    `meshes`, `batches` and `pooled_maps` are views, which cost nothing until a pipeline asks for them.
    `structure` stays equal while only numbers change, which recorded commands need not know of.
    """

    instances: Instances
    materials: Materials
    lights: Lights
    _views: "_Views" = field(repr=False)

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
    def meshes(self) -> list[MeshGroup]:
        """The buffers of the visible meshes."""
        return self._views.meshes.sync(self.instances, self.materials.layout)

    @cached_property
    def batches(self) -> Batches:
        """The draws of `meshes`, each with its material's maps."""
        return self._views.batches.sync(self.instances, self.meshes, self.materials.layout)

    @cached_property
    def pooled_maps(self) -> PooledMaps:
        """All the materials' maps, for a shader that may meet any of them."""
        return self._views.pools.sync(self.materials.layout)


class Stores:
    """What the scenes of one device share. A mesh or an image stays uploaded while anything draws with it."""

    def __init__(self, gpu: Gpu, tables: TableStore) -> None:
        self.gpu, self.tables = gpu, tables
        self.cache, self.textures, self.meshes = Cache(), Textures(gpu), Uploads()


class _Views:
    """All that follows from one list of materials: the scene's own, or one with stand-ins."""

    def __init__(self, stores: Stores) -> None:
        self.revisions = RevisionList[Material]()
        self.materials = MaterialSync(stores.gpu, stores.tables, stores.cache)
        self.meshes, self.pools = MeshSync(stores.gpu, stores.meshes), PoolSync(stores.gpu)
        self.batches = BatchSync(stores.gpu, stores.textures)


class DeviceScene:
    """Keeps one scene up to date on the device, for as long as plugins stay as they are."""

    def __init__(self, stores: Stores) -> None:
        self._cache = stores.cache
        self._light_revisions = RevisionList[Light]()
        self._lights = LightSync(stores.gpu, stores.cache, stores.tables)
        self._own, self._stood_in = _Views(stores), _Views(stores)
        self._draw_layout: DrawLayout | None = None
        self._latest: dict[_Views, SceneData] = {}

    def sync(
        self,
        scene: Scene,
        options: Options,
        eye: NDArray[np.floating],
        stand_ins: Mapping[Material, StandIn] | None = None,
    ) -> SceneData:
        """Upload what has changed. Positions are given from an origin near `eye`, to keep their digits.

        Gradients give `stand_ins` for some materials.
        """
        items = scene.items()
        poses = items.poses()
        instances = self._instances(items, poses, _origin(poses.bounds, eye))

        environment = scene.environment
        if not (environment is None or isinstance(environment, Environment)):
            raise Error("scene.environment must be an osh.Environment, such as osh.Environment.load(path).")
        if not (scene.lights or environment):
            environment = self._cache.get("studio", Environment.studio)
        sky = Revision(environment, environment.revision) if environment else None
        lights = self._lights.sync(self._light_revisions.of(list(scene.lights)), sky, instances.origin)

        views, drawn, likes, lobes = self._own, items.materials, [], None
        if stand_ins is not None:
            pairs = [stand_ins.get(each) or StandIn(each, each) for each in drawn]
            views, drawn = self._stood_in, [each.material for each in pairs]
            likes = revisions([each.like for each in pairs])
        if registry.pipelines.find(options.pipeline).lobe_tables:
            around = lights.layout.has_ambient or lights.layout.image is not None
            if around or lights.sized.any():
                lobes = LobeRequest(around, items.tinted, registry.revision())
        materials = views.materials.sync(
            views.revisions.of(drawn), options.shading, options.specialize, lobes, likes
        )

        data = self._latest.get(views)
        if not data or (data.instances, data.materials, data.lights) != (instances, materials, lights):
            data = self._latest[views] = SceneData(instances, materials, lights, views)
        return data

    @remembered
    def _instances(self, items: Items, poses: Poses, origin: Vec3) -> Instances:
        if not (self._draw_layout and self._draw_layout.fits(items, poses)):
            self._draw_layout = DrawLayout(items, poses.visible, poses.mirrored)
        return Instances(items, poses, origin, self._draw_layout)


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
