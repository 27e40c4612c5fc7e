"""Everything that gives light, as lights.slang declares it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Gpu
from oneshade.pipeline import FrameInputs, Specialization, constants, ground_height, sky_light, upload
from oneshade_path.sky import SkyTable

_STEPS = 1 << 24  # Of the sampler's numbers.
_MOST_GROUPS = 4  # Of direct lights. Each costs a shadow ray at every bounce.


class Emitters:
    """Glowing triangles, to be picked by their power. `measured` has each record's brightness and area."""

    def __init__(self, gpu: Gpu, measured: NDArray[np.float32]) -> None:
        brightness, area = np.nan_to_num(measured.T.astype(float), posinf=0)
        records = np.flatnonzero(brightness * area > 0)
        power = (brightness * area)[records].cumsum()
        ends = np.rint(power / power[-1:] * _STEPS) / _STEPS
        odds = np.diff(ends, prepend=0)
        table = np.stack([ends - odds, odds, records, 0 * odds], 1)[odds > 0].astype(np.float32)
        self.count = len(table)
        self.levels = max(self.count - 1, 0).bit_length()
        by_record = np.zeros(len(measured) if self.count else 1, np.float32)
        by_record[records[odds > 0]] = table[:, 1]
        padded = np.pad(table, ((0, (1 << self.levels) - self.count), (0, 0)), constant_values=1)
        self.values: dict[str, Any] = {
            "emitters": upload(gpu, padded, "emitters"),
            "emitter_odds": upload(gpu, by_record.view(np.uint32), "emitter odds"),
        }


def light_block(inputs: FrameInputs, emitters: Emitters) -> tuple[Specialization, dict[str, Any]]:
    """What lights.slang needs."""
    layout, count = inputs.scene.lights.layout, len(inputs.scene.lights.kinds)
    values, levels = {"scene": layout.values, "sky": None, "ground": None, **emitters.values}, 0
    if environment := layout.image:
        table = inputs.cache.get(
            "sky table",
            lambda: SkyTable(inputs.gpu, environment.image, environment.unit),
            source=environment.image,
        )
        image = environment.texture(inputs.gpu, inputs.cache, environment.size)
        values, levels = values | {"sky": {"table": table.values, "image": image}}, table.levels
    variant = layout.specialization + constants(
        LIGHT_GROUPS=min(count, _MOST_GROUPS), MANY_LIGHTS=count > _MOST_GROUPS, SKY_LEVELS=levels
    )
    if inputs.options.ground:
        sky = sky_light(inputs, environment.image if environment else None)
        numbers = ground_height(inputs), sky.irradiance / environment.unit if environment else 0, 0
        rows = np.pad(np.vstack([numbers, sky.directions]), ((0, 0), (0, 1))).astype(np.float32)
        values["ground"] = upload(inputs.gpu, rows, "ground")
        variant += constants(HAS_GROUND=True, SKY_DIRECTIONS=len(sky.directions))
    return variant + constants(EMITTER_LEVELS=emitters.levels, HAS_EMITTERS=emitters.count > 0), values
