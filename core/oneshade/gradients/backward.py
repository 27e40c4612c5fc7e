"""Answers `Renderer.backward`: by a backward pass, or for a few parameters by differences of frames."""

import dataclasses
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oneshade import registry
from oneshade.device import Gpu
from oneshade.errors import Error
from oneshade.gradients.sums import SumLayout
from oneshade.gradients.variables import Array, Variable, stand_ins, variables_of
from oneshade.render.backward import GradientSums, Planner, Wrt
from oneshade.render.caching import remembered
from oneshade.render.device_scene import SceneData
from oneshade.render.device_scene.revisions import Revision, revisions
from oneshade.render.options import Options
from oneshade.scene import Material, Scene, Shading
from oneshade.scene.values import frozen
from oneshade.shading.tables import TableStore


class Backward:
    """The `Differentiator` of one scene."""

    def __init__(self, gpu: Gpu, tables: TableStore) -> None:
        self._sums = SumLayout(gpu, tables)

    def gradients(
        self, plan: Planner, scene: Scene, options: Options, d_radiance: ArrayLike, wrt: Wrt
    ) -> list[Array]:
        if registry.pipelines.find(options.pipeline).backward is None:
            raise Error(
                f"The pipeline '{options.pipeline}' has no gradients. The rasteriser's cover direct and "
                "environment lighting; indirect light is out of scope."
            )
        if editors := [each.type.name for each in options.passes if each.type.writes == "radiance"]:
            names = ", ".join(editors)
            raise Error(f"Gradients do not flow through passes, and {names} changes the radiance.")
        variables = variables_of(wrt, scene, options.shading)
        weights = frozen("d_radiance", d_radiance, np.float32, (*options.size[::-1], 3))
        plain = dataclasses.replace(options, shading=None, passes=(), outputs=("radiance",), timed=False)
        replaced = scene.items().materials if options.shading else [m for v in variables for m in v.materials]
        materials = self._stand_ins(variables, revisions(replaced), options.shading)
        tracked = [each for each in variables if not each.is_numerical]

        def lay_out(data: SceneData) -> GradientSums:
            return self._sums.lay_out(tracked, data, list(scene.lights), weights)

        gradients: list[Array] | None = None if tracked else []
        while gradients is None:
            execution = plan(plain, materials, lay_out)
            gradients = self._sums.collect(execution.submit)

        def loss(variable: Variable, held: Any) -> float:
            changed = {each: variable.copy_with(materials[each], held) for each in variable.materials}
            radiance = plan(plain, materials | changed, None).submit().read().arrays["radiance"]
            return float((radiance[..., :3] * weights).sum(dtype=float))

        found = dict(zip(tracked, gradients, strict=True))
        for each in variables:
            if each.is_numerical:
                slopes = [each.difference(index, partial(loss, each)) for index in range(each.parameter.size)]
                found[each] = np.array(slopes).squeeze()
        return [found[each] for each in variables]

    @remembered
    def _stand_ins(
        self, variables: list[Variable], replaced: list[Revision[Material]], shading: Shading | None
    ) -> dict[Material, Material]:
        """The materials to draw in place of some. They have the renderer's mode, if any, as their own."""
        apart = stand_ins(variables)
        return {each: apart.get(each) or each.copy(shading=shading) for each, _ in replaced}
