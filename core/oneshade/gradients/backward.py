"""Answers `Renderer.backward`: by a backward pass, or for a few parameters by differences of frames."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from oneshade import registry
from oneshade.device import Gpu
from oneshade.errors import Error
from oneshade.gradients.sums import SumLayout
from oneshade.gradients.variables import Array, Variable, stand_ins, variables_of
from oneshade.render.backward import EnvironmentParts, GradientSums, Planner, Wrt
from oneshade.render.caching import remembered
from oneshade.render.device_scene import SceneData
from oneshade.render.device_scene.materials import StandIn
from oneshade.render.device_scene.revisions import Revision, revisions
from oneshade.render.options import Options
from oneshade.scene import Material, Scene, Shading
from oneshade.scene.values import frozen
from oneshade.shading.tables import TableStore

_MOST_DIFFERENCES = 64  # Of a table's numbers. Each takes two frames.
_PLAIN_CHANGE = 0.01  # A share of a pixel's radiance that stands well clear of float16's rounding.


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
        drawn, apart = self._stand_ins(variables, revisions(replaced), options.shading)

        def lay_out(data: SceneData, parts: EnvironmentParts | None) -> GradientSums:
            tracked = [each for each in variables if not _takes_differences(each, data, options)]
            return self._sums.lay_out(tracked, data, list(scene.lights), weights, parts)

        found = None
        while found is None:
            found = self._sums.collect(plan(plain, apart, lay_out).submit)

        def frame(variable: Variable, value: Array, like: Array) -> Array:
            """Both of a pair get one shape of lobe table, since a change of shape is a jump."""
            changed = dict(drawn)
            for each in variable.materials:
                copies = (variable.copy_with(drawn[each].like, variable.wrapped(x)) for x in (value, like))
                changed[each] = StandIn(*copies)
            return plan(plain, changed, None).submit().read().arrays["radiance"][..., :3].astype(float)

        def difference(variable: Variable, index: int) -> float:
            for behind, ahead in variable.ends(index):
                before, after = frame(variable, behind, ahead), frame(variable, ahead, ahead)
                if np.array_equal(before, after) or not np.allclose(before, after, _PLAIN_CHANGE, 0):
                    break
            return float(((after - before) * weights).sum() / (ahead - behind).sum())

        for each in [each for each in variables if each not in found]:
            slopes = [difference(each, index) for index in range(each.get().size)]
            found[each] = np.reshape(slopes, each.get().shape)
        return [found[each] for each in variables]

    @remembered
    def _stand_ins(
        self, variables: list[Variable], replaced: list[Revision[Material]], shading: Shading | None
    ) -> tuple[dict[Material, StandIn], dict[Material, StandIn]]:
        """Materials with the renderer's mode, if any, as their own; then with variables set apart too."""
        drawn = {each: each.copy(shading=shading) if shading else each for each, _ in replaced}
        tracked = [each for each in variables if not (each.is_numerical or each.switches_lobes)]
        plain = {each: StandIn(like, like) for each, like in drawn.items()}
        return plain, plain | {each: StandIn(own, drawn[each]) for each, own in stand_ins(tracked).items()}


def _takes_differences(variable: Variable, scene: SceneData, options: Options) -> bool:
    """Whether a variable reaches the picture through something that is made before surfaces are shaded."""
    owned = zip(scene.instances.items.materials, scene.materials.instances, strict=True)
    instances = [instance for material, instance in owned if material in variable.materials]
    kind = variable.parameter.kind
    if (scene.lights.casters or options.ground) and any(each.transmits for each in instances):
        why = "its material lets light through, and tints shadows"
    elif kind != "map" and any(each.has_lobe_table for each in instances):  # Such a table follows maps.
        why = "light from all around reaches its material through a lobe table. Use lamps alone"
    elif variable.parameter.numeric and any(p.is_image for each in instances for p in each.parameters):
        why = "it may move where its material reads an image"
    elif variable.is_numerical:
        why = "the albedo of its term is integrated from it"
    else:
        return variable.switches_lobes
    if kind == "map" or variable.get().size > _MOST_DIFFERENCES:
        raise Error(f"{variable.name} has no gradient here, as only a few numbers can: {why}.")
    return True
