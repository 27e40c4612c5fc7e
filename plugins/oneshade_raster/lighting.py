"""All the light in a scene, as lighting.slang takes it."""

import math
from typing import Any, NamedTuple

from oneshade.device import Draw, Gpu, Texture
from oneshade.pipeline import (
    Cache,
    FrameInputs,
    Shaders,
    Specialization,
    Step,
    Task,
    constants,
    remembered,
    source,
)
from oneshade_raster.ambient.prefilter import ATLAS_WIDTH, Atlas
from oneshade_raster.direct import DirectLighting, DirectSync
from oneshade_raster.shadows.maps import ShadowMaps
from oneshade_raster.targets import Targets

CARRIED_LIGHT_ROWS = 2  # Of each fixed light. They hold all of a point or a directional one.


class Lighting(NamedTuple):
    """What a pass that shades needs: it `reads` what `steps` write, and gives `values` to a `Lighting`."""

    specialization: Specialization
    values: dict[str, Any]
    fixed_lights: int
    sky: Texture | None
    steps: tuple[Step | Task, ...] = ()

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple([name for step in self.steps for name in step.writes])

    @property
    def key(self) -> object:
        """Equal while recorded draws stay right."""
        return self.specialization, self.values, self.sky

    def sky_draws(self, targets: Targets) -> tuple[Draw, ...]:
        """The environment, if it is the background."""
        inputs = targets.inputs
        if inputs.options.background != "environment":
            return ()
        variant = inputs.scene.lights.layout.specialization + targets.specialization
        unit = variant.unit(source(__file__, "ambient/sky.slang"), "vertex", "fragment")
        return (targets.backdrop("sky", unit, sky=self.sky_values(inputs)),)

    def sky_values(self, inputs: FrameInputs) -> dict[str, Any]:
        """Those of sky.slang's block."""
        sky = {"image": self.sky, "size": self.sky.size if self.sky else (1, 1)}
        return {"camera": inputs.shaders.camera, "lights": self.values["lights"], **sky}


class LightingSync:
    """Keeps a scene's `Lighting` up to date."""

    def __init__(self) -> None:
        self._direct = DirectSync()

    def update(self, inputs: FrameInputs) -> Lighting:
        layout = inputs.scene.lights.layout
        direct, lobe_tables = self._direct.update(inputs), inputs.scene.materials.layout.lobe_tables
        casters = max(inputs.scene.lights.casters, direct.fixed * inputs.options.ground)
        maps = self._shadow_maps(casters > 0)
        shadows, shadow_steps = maps.update(inputs, casters) if maps else (None, [])
        lighting = self._lighting(
            inputs.gpu, inputs.shaders, inputs.cache, layout, direct, shadows, sky_size(inputs), lobe_tables
        )
        return lighting._replace(steps=(*lighting.steps, *shadow_steps)) if shadow_steps else lighting

    @remembered
    def _shadow_maps(self, needed: bool) -> ShadowMaps | None:
        return ShadowMaps() if needed else None

    @remembered
    def _lighting(
        self,
        gpu: Gpu,
        shaders: Shaders,
        cache: Cache,
        layout: Any,
        direct: DirectLighting,
        shadows: Any,
        backdrop: tuple[int, int] | None,
        lobe_tables: Texture | None,
    ) -> Lighting:
        atlas = layout.image and Atlas.of(gpu, cache, layout.image)
        values = {
            "lights": layout.values,
            "direct": direct.values | {"shadows": shadows},
            "atlas": atlas and atlas.values,
            "lobe_tables": lobe_tables,
        }
        own = constants(
            ATLAS_WIDTH=ATLAS_WIDTH, CARRIED_LIGHT_ROWS=CARRIED_LIGHT_ROWS, HAS_AMBIENT=layout.has_ambient
        )
        if atlas and lobe_tables:
            own += constants(KEY_LIGHTS=atlas.find_key_lights(gpu, cache, layout.image))
        own += constants(HAS_TINTS=bool(shadows and shadows["tints"]))
        sky = layout.image.texture(gpu, cache, backdrop) if backdrop else None
        steps = (atlas.task(gpu, shaders, layout.image),) if atlas else ()
        return Lighting(layout.specialization + direct.specialization + own, values, direct.fixed, sky, steps)


def sky_size(inputs: FrameInputs) -> tuple[int, int] | None:
    """That of the background's image, if any, halved for as long as its texels stay smaller than pixels."""
    if not (image := inputs.scene.lights.layout.image) or inputs.options.background != "environment":
        return None
    lens = inputs.camera.lens
    per_radian = max(lens.scale_x, lens.scale_y) * inputs.saved_size[1] / 2
    wanted = math.inf if lens.orthographic else 2 * math.pi * per_radian
    return _halved(image.size[0], wanted), _halved(image.size[1], wanted / 2)


def _halved(side: int, wanted: float) -> int:
    while side >= max(2 * wanted, 2):
        side //= 2
    return side
