"""The steps that lay the ground's shadow over the background."""

from collections.abc import Iterator

from oneshade.device import Buffer, Draw, Format, Texture, Usage, pack
from oneshade.pipeline import (
    FrameInputs,
    Resources,
    Step,
    constants,
    ground_height,
    reflect,
    sky_light,
    source,
)
from oneshade_raster.ground.sky_shadow import SkyShadowSync
from oneshade_raster.lighting import Lighting
from oneshade_raster.targets import Targets


class Ground:
    """Draws the ground's shadow. Everything is above it, so it goes just where no opaque surface is."""

    def __init__(self) -> None:
        self._sky = SkyShadowSync()
        self._struct = reflect("GroundNumbers", (source(__file__, "sky_shadow.slang"),))
        self._numbers = Buffer(self._struct.size, Usage.UNIFORM, label="ground")

    def steps(self, inputs: FrameInputs, lighting: Lighting, targets: Targets) -> Iterator[Step]:
        """The steps that draw over `z` and the images of `targets`, which must be ones that blend."""
        sky, lights = self._sky.update(inputs), inputs.scene.lights
        image = lights.layout.image
        numbers = {
            "grid": sky.grid if sky else {"centre": (0, ground_height(inputs), 0), "core": 0, "stretch": 0},
            "sky_irradiance": sky_light(inputs, image.image).irradiance / image.unit if image else 0,
        }
        inputs.gpu.write(self._numbers, pack(self._struct, numbers))

        def draws(read: Resources) -> list[Draw]:
            variant = lighting.specialization + targets.specialization + inputs.workarounds.specialization
            variant += constants(TRANSMITS=False, FIXED_CAST=True, HAS_SKY_SHADOW=bool(sky))
            unit = variant.unit(source(__file__, "ground.slang"), "vertex", "fragment")
            shadow = sky.image if sky else Texture((1, 1), Format.RGBA32F)
            own = {"camera": inputs.shaders.camera, "numbers": self._numbers, "sky_shadow": shadow}
            return [targets.backdrop("ground", unit, "over", ground=own, lighting=lighting.values)]

        if sky:
            yield sky.step
        reads = (*lighting.reads, *(sky.step.writes if sky else ()))
        yield targets.step_over("ground", draws, reads, key=(lighting.key, sky and sky.image))
