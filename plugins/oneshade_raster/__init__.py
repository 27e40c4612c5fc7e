"""The raster pipelines."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from oneshade.hooks import PassType, PipelineType, hookimpl

if TYPE_CHECKING:
    from oneshade.device import Gpu
    from oneshade.pipeline import FrameInputs, Pass, Pipeline, Step

_CHANNELS = (
    "base_color", "roughness", "metallic", "normal", "tangent", "occlusion", "emission", "depth", "material"
)  # fmt: skip


@hookimpl
def oneshade_pipelines() -> list[PipelineType]:
    kinds = [
        ("auto", None, "Forward or deferred, to suit the scene"),
        ("forward", False, "Shades surfaces as it draws them"),
        ("deferred", True, "Draws a G-buffer, then shades each visible surface once"),
    ]
    return [
        PipelineType(name, partial(_rasterizer, deferred), summary, lobe_tables=True, backward=_backward)
        for name, deferred, summary in kinds
    ]


@hookimpl
def oneshade_passes() -> list[PassType]:
    return [
        PassType(
            "gbuffer",
            "deferred/view.slang",
            summary="Shows one channel of the deferred pipeline's G-buffer",
            presets={"channel": {name: {"number": number} for number, name in enumerate(_CHANNELS)}},
            writes="color",
            step=_gbuffer_view,
        )
    ]


def _rasterizer(deferred: bool | None, gpu: Gpu) -> Pipeline:
    from oneshade_raster.pipeline import Rasterizer

    return Rasterizer(deferred)


def _backward(gpu: Gpu) -> Pipeline:
    from oneshade_raster.backward.pipeline import BackwardRasterizer

    return BackwardRasterizer()


def _gbuffer_view(inputs: FrameInputs, view: Pass) -> Step:
    from oneshade_raster.deferred.gbuffer import view_step

    return view_step(inputs, view)
