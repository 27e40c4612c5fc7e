"""Rendering as a PyTorch function. It needs the extra `oneshade[torch]`, and nothing else imports it."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from oneshade.errors import Error
from oneshade.gradients.variables import Variable, as_wrt, variables_of
from oneshade.render import Renderer
from oneshade.scene import Camera, Material, Scene, Shading


def render(
    renderer: Renderer,
    scene: Scene,
    values: Mapping[tuple[Any, str], torch.Tensor],
    camera: Camera | None = None,
) -> torch.Tensor:
    """Set each `(owner, name)` to its tensor, and return the radiance, through which gradients flow back.

    The renderer's outputs must include `radiance`. All else in the scene must stay as it is until then.
    """
    for (owner, name), tensor in values.items():
        if not isinstance(tensor, torch.Tensor):
            raise Error(f"The value of {name} must be a tensor, not a {type(tensor).__name__}.")
        if isinstance(owner, Material) and getattr(owner, name, 0) is None:  # A map that it has not had yet.
            setattr(owner, name, _array(tensor))
    variables = variables_of(values, scene, Shading.of(renderer.shading or scene.options.get("shading")))
    radiance: torch.Tensor = _Render.apply(renderer, scene, camera, variables, *values.values())
    return radiance


class _Render(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(
        context: Any,
        renderer: Renderer,
        scene: Scene,
        camera: Any,
        variables: Sequence[Variable],
        *tensors: Any,
    ) -> Any:
        for variable, tensor in zip(variables, tensors, strict=True):
            variable.set(_array(tensor))
        context.frame = renderer, scene, camera, {each: each.held() for each in variables}
        context.save_for_backward(*tensors)
        return tensors[0].new_tensor(renderer.render(scene, camera).radiance)

    @staticmethod
    def backward(context: Any, d_radiance: Any) -> Any:
        renderer, scene, camera, drawn = context.frame
        latest = {variable: variable.held() for variable in drawn}  # A later frame may have set others.
        try:
            for variable, held in drawn.items():
                variable.hold(held)
            gradients = renderer.backward(scene, _array(d_radiance), as_wrt(drawn), camera)
        finally:
            for variable, held in latest.items():
                variable.hold(held)
        triples = zip(drawn, context.saved_tensors, gradients, strict=True)
        tensors = [
            tensor.new_tensor(each / variable.stretch(_array(tensor))).reshape(tensor.shape)
            for variable, tensor, each in triples
        ]
        return None, None, None, None, *tensors


def _array(tensor: Any) -> Any:
    return tensor.detach().cpu().double().numpy()
